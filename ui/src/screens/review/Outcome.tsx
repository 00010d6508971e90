// What came of a proposal: why it was sent back, or how its run ended.

import type { Proposal } from "../../api/bindings";
import { Code } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { Notice } from "../../components/States";
import { VerificationResults } from "../../components/VerificationResults";
import { dateTime } from "../../lib/format";
import { CAUSE } from "../../lib/words";

export function Outcome({ proposal }: { proposal: Proposal }) {
  const { status, rejection, run, verification, autonomy, task } = proposal;
  return (
    <>
      {status === "changes_requested" && (
        <Notice tone="warn" title="What should change">
          {rejection ?? "No reason was given."}
        </Notice>
      )}
      {status === "superseded" && rejection && (
        <Notice tone="warn" title="Why it was withdrawn">
          {rejection}
        </Notice>
      )}
      {autonomy && (status === "failed" || status === "rolled_back") && (
        <Rollback proposal={proposal} />
      )}
      {!task && run?.finished_at && !run.succeeded && !run.is_by_ci && (
        <Section title="The rerun failed" detail={`The end of ${run.via ?? "dbt"}’s output`}>
          <Code code={run.log} />
        </Section>
      )}
      {verification && (
        <Section
          title="Verification"
          detail={task ? dateTime(verification.at) : "Read from the warehouse after the rerun"}
        >
          <VerificationResults verification={verification} />
        </Section>
      )}
    </>
  );
}

function Rollback({ proposal: { autonomy, cause, rollback, diff } }: { proposal: Proposal }) {
  const hasFailed = Boolean(rollback?.finished_at) && !rollback?.succeeded;
  const ending = !rollback
    ? diff === null
      ? ""
      : ", and has not been taken back"
    : !rollback.finished_at
      ? ", and is being taken back"
      : hasFailed
        ? ", and so did taking it back"
        : ", and was taken back";
  return (
    <div className="space-y-2">
      <Notice tone={hasFailed ? "bad" : "warn"} title={`It failed under ${autonomy}${ending}`}>
        “{CAUSE[cause.kind]}” fixes dropped to L2, where each one needs a signature.
        {hasFailed && " The tables may be only partly rebuilt, so have someone look at them now."}
      </Notice>
      {rollback?.log &&
        (hasFailed ? (
          <Code code={rollback.log} />
        ) : (
          <Disclosure label={`${rollback.via ?? "dbt"}’s output from the rollback`}>
            <Code code={rollback.log} />
          </Disclosure>
        ))}
    </div>
  );
}
