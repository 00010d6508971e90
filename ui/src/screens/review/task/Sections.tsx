// What Review shows of a task, in place of a rehearsal and a rerun.

import { Link } from "wouter";
import type { Proposal, Task } from "../../../api/bindings";
import { Section } from "../../../components/Page";
import { Statements } from "../../../components/Statements";
import { Time } from "../../../components/Time";
import { VerificationResults } from "../../../components/VerificationResults";
import { count, dateTime } from "../../../lib/format";
import { requestKindOf } from "../../../lib/requests";
import { routes } from "../../../lib/routes";

const isUnderWay = ({ stage }: Proposal) => stage.at !== null && !stage.is_stuck;

type Props = { proposal: Proposal; task: Task };

export function TaskHeadline({ proposal, task: { outcome, goal } }: Props) {
  const kind = requestKindOf(proposal);
  const home = "migration" in goal ? routes.migrations(goal.migration) : kind?.home;
  const heading = proposal.verification?.passed
    ? "What Countersign verified"
    : isUnderWay(proposal)
      ? "What holds once this is done"
      : "What it was meant to do";
  return (
    <section aria-label="Outcome" className="space-y-1 card p-4">
      <div className="flex gap-4 text-muted">
        <p className="mr-auto">{heading}</p>
        {proposal.undoes && (
          <Link href={routes.review(proposal.undoes)} className="link">
            Takes back {proposal.undoes}
          </Link>
        )}
        {home && (
          <Link href={home} className="link">
            View in {"migration" in goal ? "Migrations" : kind?.name}
          </Link>
        )}
      </div>
      <h2 className="text-lg font-semibold wrap-anywhere">{outcome}</h2>
      {/* The signed sentence gives the moment in UTC. */}
      {goal.kind === "granted" && (
        <p className="text-muted">In your time, that is until {dateTime(goal.grant.until)}.</p>
      )}
    </section>
  );
}

export function TaskStatements({ proposal, task: { statements, connection, goal } }: Props) {
  if (statements.length === 0) return null;
  const duty = goal.kind === "moved" ? "runs them, and loads the data" : "runs them";
  return (
    <Section
      title="Statements"
      detail={`${count(statements.length, "statement")} on ${connection}`}
    >
      <Statements statements={statements} />
      {!proposal.run && (
        <p className="text-xs text-muted">
          {proposal.status === "approved"
            ? `Countersign only reads the warehouse, so someone with the right to change it ${duty}.`
            : `Do not run these unsigned. Countersign only reads the warehouse, so after the signature someone with the right to change it ${duty}.`}
        </p>
      )}
    </Section>
  );
}

/** How the warehouse stands to the task, until there is a verification to show. */
export function Look({ proposal }: { proposal: Proposal }) {
  const look = proposal.last_look;
  if (!look?.checks.length || proposal.verification || !isUnderWay(proposal)) return null;
  return (
    <Section
      title="How things stand"
      detail={
        <>
          Seen <Time at={look.at} />. Each of these must hold before there is a receipt
        </>
      }
    >
      <VerificationResults early verification={look} />
    </Section>
  );
}
