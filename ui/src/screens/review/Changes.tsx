import { Pencil } from "lucide-react";
import type { Review } from "../../api/bindings";
import { CopyButton } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Section } from "../../components/Page";
import { None } from "../../components/States";
import { count, listed } from "../../lib/format";

import { EditDialog } from "./EditDialog";
import { FileDiff } from "../../components/FileDiff";
import { removalsOf } from "./removal";
import { SinceRevision } from "./SinceRevision";

type Props = { review: Review; canEdit: boolean };

/** The diff, after what has changed since the previous revision. */
export function Changes({ review: { proposal, files, since }, canEdit }: Props) {
  const authors = [proposal.author, ...proposal.coauthors].map(({ name }) => name);
  return (
    <>
      {since && <SinceRevision since={since} />}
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
          detail={`${count(files.length, "file")}, proposed by ${listed(authors)}`}
          action={
            <>
              <CopyButton text={proposal.diff} label="Copy diff" />
              {canEdit && (
                <DialogButton
                  small
                  icon={Pencil}
                  dialog={(close) => <EditDialog proposal={proposal} onClose={close} />}
                >
                  Edit…
                </DialogButton>
              )}
            </>
          }
        >
          {files.map((file) => (
            <FileDiff key={file.path} file={file} />
          ))}
        </Section>
      )}
    </>
  );
}
