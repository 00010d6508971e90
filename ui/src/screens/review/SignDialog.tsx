import { useState } from "react";
import type { Review, SignedFile, SignedPayload, SignedTask, Target } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Commands } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { FormDialog } from "../../components/Modal";
import { Bullets, Facts } from "../../components/Page";
import { Prose, Words } from "../../components/Prose";
import { Statements } from "../../components/Statements";
import { Caveats, Notice } from "../../components/States";
import { useSigningKey } from "../../components/useSigningKey";
import { count, dateTime, dbtCommand, listed } from "../../lib/format";
import { isRequest, nounOf, stepsOf } from "../../lib/requests";
import { className, DRAFTER } from "../../lib/words";
import { useWorkspace } from "../../lib/workspace";
import { audienceOf, effectOf } from "./impact";
import { provenanceOf } from "./provenance";
import { removalsOf, rowsRemoved } from "./removal";
import { RemovalNotice } from "./RemovalNotice";
import { RerunSteps } from "./RerunPlan";
import { Replaces } from "./SinceRevision";

export function SignDialog({ review, onClose }: { review: Review; onClose: () => void }) {
  // What is signed is what was on screen when the dialog opened, whatever is read again behind it.
  const [{ proposal, terms, workspace, commands, since }] = useState(review);
  const { me, is_demo } = useWorkspace();
  const approve = useAction("approve", { onDone: onClose });
  const key = useSigningKey(approve.error ?? review.refusal);
  if (!terms) return null;
  const { binding, full_refresh } = proposal.rerun;
  const noun = terms.undoes ? "undo" : nounOf(proposal);
  const steps = stepsOf(proposal);
  const { task } = terms;
  const hasFiles = terms.files.length > 0;
  const domains = proposal.quorums.map(
    ({ domain, needed, signed }) => `${domain} (${signed.length} of ${needed} signed)`,
  );
  const openThreads = review.threads.filter(({ resolved_by }) => !resolved_by).length;
  const removals = removalsOf(proposal);
  const removed = removals.length > 0 && rowsRemoved(removals);
  const sign = me && !key.request.key_file ? `Sign as ${me.name}` : "Sign";
  return (
    <FormDialog
      title={removed ? `Sign to delete ${removed}` : `Sign this ${noun}`}
      description="Your signature allows exactly this, once. If a single character changes, it no longer counts."
      width="wide"
      submit={removed ? `${sign} to delete ${removed}` : sign}
      danger={Boolean(removed)}
      action={approve}
      readFirst
      pinned={
        key.isAsking && <div className="-mx-5 flex gap-3 border-t px-5 pt-3">{key.fields}</div>
      }
      secondary={!is_demo && key.toggle}
      onClose={onClose}
      onSubmit={() =>
        approve.mutate({ proposal: proposal.id, digest: proposal.digest, ...key.request })
      }
    >
      <RemovalNotice proposal={proposal} />
      {openThreads > 0 && (
        <Notice tone="warn">{`${count(openThreads, "thread")} on its diff ${openThreads === 1 ? "is" : "are"} not resolved.`}</Notice>
      )}
      {since?.reason && <Replaces since={since} isOpen />}
      <Facts
        facts={[
          ["Afterwards", task && <strong className="font-semibold">{task.outcome}</strong>],
          [
            isRequest(proposal) ? "The reason" : "The problem",
            <Prose text={proposal.cause.summary} />,
          ],
          [`The ${noun}`, steps.length > 0 && <Bullets items={steps} />],
          ["The effect", proposal.rehearsal && effectOf(proposal.rehearsal)],
          binding
            ? ["The tables", <RerunSteps binding={binding} />]
            : ["Rebuilt in full", full_refresh.join(", ")],
          [task ? "Downstream" : "Who sees it", audienceOf(proposal.blast_radius)],
        ]}
      />
      {proposal.drafted_by && (
        <Notice tone="warn" title={DRAFTER[proposal.drafted_by]}>
          {provenanceOf(proposal)}
        </Notice>
      )}
      <Caveats items={proposal.cautions} />
      <div className="border-t pt-4">
        <Facts
          facts={[
            hasFiles
              ? [
                  `Change ${count(terms.files.length, "file")}`,
                  <Lines lines={terms.files.map(fileLine)} />,
                ]
              : [
                  "Change no file",
                  !task &&
                    (removed
                      ? "There is nothing to merge."
                      : "It is only a rerun, with nothing to merge or undo."),
                ],
            task
              ? [
                  hasFiles ? "Then run" : "Run",
                  <Signed connection={task.connection} statements={task.statements} />,
                ]
              : [hasFiles ? "Then run" : "Run", <Commands commands={commands} />],
            ["On the target", terms.run?.target],
            ["It touches", terms.assets.map(({ name }) => name).join(", ")],
            [domains.length === 1 ? "Domain" : "Domains", listed(domains)],
            [`Class of ${nounOf(proposal)}`, className(terms.class)],
            ["It takes back", terms.undoes],
            [
              "To take it back",
              task?.undo.length ? (
                <Signed connection={task.connection} statements={task.undo} />
              ) : removed ? (
                "The deleted rows cannot be put back."
              ) : (
                hasFiles && proposal.undo?.summary
              ),
            ],
            [
              proposal.task?.goal.kind === "deployed" ? "Filed by" : "Written by",
              listed([terms.author, ...terms.coauthors].map(({ name }) => name)),
            ],
            ["Valid until", dateTime(terms.expires_at)],
            ["Digest", <Lines lines={[proposal.digest]} />],
          ]}
        />
      </div>
      <Disclosure label="Every key and hash that the signature covers">
        <Hashes terms={terms} workspace={workspace} />
      </Disclosure>
      {is_demo && (
        <p className="text-xs text-muted">
          The demo signs with a throwaway key, which no real workspace accepts.
        </p>
      )}
    </FormDialog>
  );
}

/** Every statement in full: nothing that is signed is folded away, or scrolls by itself. */
function Signed({ connection, statements }: Pick<SignedTask, "connection" | "statements">) {
  if (statements.length === 0) return "No statement.";
  return (
    <div className="space-y-1">
      <p>
        {count(statements.length, "statement")} on{" "}
        <strong className="font-semibold">{connection}</strong>, run by an owner and never by
        Countersign:
      </p>
      <Statements whole statements={statements} />
    </div>
  );
}

function fileLine({ path, before, after }: SignedFile): string {
  return `${path}${before === null ? " (new)" : after === null ? " (deleted)" : ""}`;
}

/** With all that a domain could select it by. */
function assetLine({ name, path, group, tags }: Target): string {
  const marks = [path, group && `group:${group}`, ...tags.map((tag) => `tag:${tag}`)];
  return [name, ...marks.filter(Boolean)].join(" ");
}

function Lines({ lines }: { lines: string[] }) {
  return (
    <p className="font-mono text-xs leading-5 whitespace-pre-wrap">
      <Words text={lines.join("\n")} />
    </p>
  );
}

function Hashes({ terms, workspace }: { terms: SignedPayload; workspace: string | null }) {
  const files = terms.files.flatMap(({ path, before, after }) => [
    path,
    `  before  ${before ?? "none"}`,
    `  after   ${after ?? "none"}`,
  ]);
  return (
    <div className="rounded-md border bg-sunken px-3 py-2 wrap-anywhere">
      <Lines
        lines={[
          `workspace ${workspace ?? "none"}`,
          `incident  ${terms.incident}`,
          `proposal  ${terms.proposal}`,
          `author    ${terms.author.public_key ?? terms.author.name}`,
          ...terms.coauthors.map(({ name, public_key }) => `coauthor  ${public_key ?? name}`),
          `class     ${terms.class}`,
          ...terms.assets.map((asset) => `asset     ${assetLine(asset)}`),
          `diff      ${terms.diff_sha256}`,
          ...files,
          ...(terms.task ? [`goal      ${terms.task.goal_sha256}`] : []),
          ...(terms.run
            ? [`code      ${terms.run.code_sha256}`, `plan      ${terms.run.plan_sha256}`]
            : []),
          `undo diff ${terms.undo.diff_sha256}`,
          ...terms.undo.rerun.map((args) => `undo run  ${dbtCommand(args)}`),
        ]}
      />
    </div>
  );
}
