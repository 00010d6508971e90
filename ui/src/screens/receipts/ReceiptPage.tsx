import { Download } from "lucide-react";
import { Link } from "wouter";
import type { ReceiptView } from "../../api/bindings";
import { buttonClass } from "../../components/Button";
import { CauseSummary } from "../../components/Cause";
import { Commands } from "../../components/Code";
import { DialogButton } from "../../components/DialogButton";
import { ExternalLink } from "../../components/ExternalLink";
import { Bullets, Facts, Page, Section } from "../../components/Page";
import { Words } from "../../components/Prose";
import { Statements } from "../../components/Statements";
import { Notice } from "../../components/States";
import { VerificationResults } from "../../components/VerificationResults";
import { causeHeading } from "../../lib/diagnosis";
import { dateTime, dbtCommand } from "../../lib/format";
import { stepsOf } from "../../lib/requests";
import { routes } from "../../lib/routes";
import { signersOf } from "../../lib/signers";
import { CAUSE, HANDOFF_ACTION } from "../../lib/words";
import { ExportDialog } from "./ExportDialog";
import { VerdictNotice } from "./VerdictNotice";

const mono = (text: string | null) =>
  text && (
    <span className="font-mono text-xs whitespace-pre-line">
      <Words text={text} />
    </span>
  );

export function ReceiptPage({
  view: { receipt, verdict, folder, audit_commands },
}: {
  view: ReceiptView;
}) {
  const { approvals, autonomy, run, task } = receipt;
  const hasDiff = receipt.diff !== "";
  const handoffs = receipt.handoff.map(
    ({ name, action, confirmed }) =>
      `${name}: ${HANDOFF_ACTION[action].toLowerCase()}${confirmed ? `, confirmed by ${confirmed.by}` : ""}`,
  );
  return (
    <Page
      parent={{ title: "Receipts", href: routes.receipts() }}
      title={receipt.title}
      actions={
        <>
          <Link href={routes.review(receipt.id)} className={buttonClass("quiet")}>
            {hasDiff ? "View the diff" : "View the proposal"}
          </Link>
          <DialogButton
            icon={Download}
            dialog={(close) => <ExportDialog proposal={receipt.id} onClose={close} />}
          >
            Export…
          </DialogButton>
        </>
      }
    >
      <VerdictNotice verdict={verdict} />
      {autonomy && (
        <Notice tone="accent" title={`It ran under ${autonomy}, and nobody signed the fix itself`}>
          {signersOf(receipt)} had raised “{CAUSE[receipt.cause.kind]}” fixes to that level. The
          signatures here are of the level, and not of {hasDiff ? "the diff" : "the rerun"}.
        </Notice>
      )}
      {task && (
        <Section title="Outcome">
          <p className="text-base font-medium wrap-anywhere">{task.outcome}</p>
        </Section>
      )}
      <Section title={causeHeading(receipt.cause)}>
        <CauseSummary cause={receipt.cause} />
      </Section>
      {/* A task’s steps are instructions, and Countersign vouches only for its outcome. */}
      <Section title={task ? "What was planned" : "What was done"}>
        <Bullets items={stepsOf(receipt)} />
        <div className="mt-3 card p-4">
          <Facts
            facts={[
              [task?.goal.kind === "deployed" ? "Filed by" : "Written by", receipt.author.name],
              [
                autonomy ? "Level signed by" : "Signed by",
                approvals.map(({ by, at, fingerprint }, index) => (
                  <p key={index} className="not-first:mt-1.5">
                    {by.name}, {dateTime(at)}
                    <span className="block text-muted">{mono(fingerprint)}</span>
                  </p>
                )),
              ],
              ["Files changed", !hasDiff && (task ? "None" : "None: it was only a rerun.")],
              ["Commit", mono(run.commit)],
              task
                ? [
                    `Run on ${task.connection}`,
                    task.statements.length > 0 && <Statements statements={task.statements} />,
                  ]
                : ["Rerun", <Commands commands={receipt.rerun.commands.map(dbtCommand)} />],
              ["Target", receipt.rerun.binding?.target],
              ["Tests not run", receipt.rerun.binding?.skipped_tests.join(", ")],
              [
                "Run by",
                run.is_by_ci &&
                  "The team’s own CI. Countersign built nothing, and verified the result.",
              ],
              [
                "Run through",
                run.via && (
                  <span className="flex gap-3">
                    <span className="shrink-0">{run.via}</span>
                    {run.link && (
                      <span className="-my-0.5 min-w-0">
                        <ExternalLink url={run.link} />
                      </span>
                    )}
                  </span>
                ),
              ],
              [
                "BI refresh",
                handoffs.length > 0 && handoffs.map((line) => <p key={line}>{line}</p>),
              ],
              [
                "To take it back",
                task?.undo.length ? (
                  <Statements statements={task.undo} />
                ) : (
                  hasDiff && receipt.undo.summary
                ),
              ],
              ["Issued", dateTime(receipt.issued_at)],
            ]}
          />
        </div>
      </Section>
      <Section title="Verification" detail={dateTime(receipt.verification.at)}>
        <VerificationResults verification={receipt.verification} />
      </Section>
      <Section title="For an auditor" detail="These check it without Countersign">
        <p className="wrap-anywhere text-muted">
          Run them in {mono(folder)}, or in an exported copy.
        </p>
        <Commands commands={audit_commands} />
      </Section>
    </Page>
  );
}
