import { Pencil } from "lucide-react";
import type { Review } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { CopyButton } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Section } from "../../components/Page";
import { None } from "../../components/States";
import { count, listed } from "../../lib/format";
import { useEditDraft } from "./EditDialog";
import { editsOf } from "./edits";
import { ReviewedFile } from "./ReviewedFile";
import { OutdatedThreads } from "./Threads";
import type { LastLook } from "./useLastLook";

import { EditDialog } from "./EditDialog";
import { removalsOf } from "./removal";
import { SinceRevision } from "./SinceRevision";

type Props = { review: Review; canEdit: boolean; lastLook: LastLook | null };

/** The diff, after what has changed since this person's last look, or else since the previous revision. */
export function Changes({ review, canEdit, lastLook }: Props) {
  const { proposal, files } = review;
  const seen =
    lastLook &&
    lastLook.proposal !== proposal.id &&
    Date.parse(lastLook.created_at) <= Date.parse(proposal.created_at)
      ? lastLook.proposal
      : null;
  const sinceSeen = useRead(
    "compare_revisions",
    { from: seen ?? "", to: proposal.id },
    { enabled: seen !== null },
  ).data;
  const since = sinceSeen ?? review.since;
  const [draft] = useEditDraft(proposal);
  const authors = [proposal.author, ...proposal.coauthors].map(({ name }) => name);
  const goal = proposal.task?.goal;
  const origin =
    goal?.kind === "deployed" ? `from ${goal.change.branch}` : `proposed by ${listed(authors)}`;
  return (
    <>
      {since && (
        <SinceRevision
          since={since}
          title={sinceSeen ? "Since your last look" : "Since the previous revision"}
        />
      )}
      {proposal.diff === null && proposal.stage.milestones.includes("rerun") && (
        <Section title="Changes">
          <None>
            {removalsOf(proposal).length > 0
              ? "No file changes, so there is no diff and nothing to merge. The rerun deletes the rows."
              : "No file changes. It is only a rerun, so there is nothing to merge or undo."}
          </None>
        </Section>
      )}
      {proposal.diff !== null && (
        <Section
          title={since ? "All changes" : "Changes"}
          detail={`${count(files.length, "file")}, ${origin}`}
          action={
            <>
              <CopyButton text={proposal.diff} label="Copy diff" />
              {canEdit && (
                <DialogButton
                  small
                  icon={Pencil}
                  dialog={(close) => <EditDialog proposal={proposal} onClose={close} />}
                >
                  {editsOf(proposal.changes, draft).length > 0 ? "Go on editing…" : "Edit…"}
                </DialogButton>
              )}
            </>
          }
        >
          {files.map((file) => (
            <ReviewedFile key={file.path} review={review} file={file} seenAt={lastLook?.at} />
          ))}
        </Section>
      )}
      <OutdatedThreads review={review} seenAt={lastLook?.at} />
    </>
  );
}
