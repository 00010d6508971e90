import { useState } from "react";
import type { Proposal } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { Select } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { useVoidingOf } from "../../components/useVoiding";
import { nounOf } from "../../lib/requests";
import { useSaved } from "../../lib/useSaved";
import { editsOf } from "./edits";
import { FileEditor } from "./FileEditor";

export function EditDialog({ proposal, onClose }: { proposal: Proposal; onClose: () => void }) {
  const editable = proposal.changes.filter(({ after }) => after !== null);
  const [typed, setTyped] = useEditDraft(proposal);
  const files = editsOf(editable, typed);
  const [path, setPath] = useState(files[0]?.path ?? editable[0]?.path ?? "");
  const revise = useProposing("revise", () => setTyped({}));
  const voiding = useVoidingOf([proposal.incident]);
  const isEdited = (path: string) => files.some((file) => file.path === path);
  return (
    <FormDialog
      title={`Edit the ${nounOf(proposal)}`}
      description="Your edit is rehearsed as a new revision. You become its author, so another owner must sign it."
      width="wide"
      submit="Rehearse the edit"
      action={revise}
      keepsDraft
      disabled={files.length === 0 || voiding.isUnanswered}
      pinned={voiding.question}
      onClose={onClose}
      onSubmit={() => revise.mutate({ proposal: proposal.id, files })}
    >
      <Select
        label="File"
        options={editable.map(({ path }) => [path, isEdited(path) ? `${path} (edited)` : path])}
        value={path}
        onChange={setPath}
      />
      <FileEditor
        path={path}
        original={editable.find((file) => file.path === path)?.after ?? ""}
        typed={typed[path]}
        onChange={(text) => setTyped({ ...typed, [path]: text })}
      />
    </FormDialog>
  );
}

/** The text of each file that has been typed in, by its path. */
export function useEditDraft({ digest }: Proposal) {
  return useSaved<Record<string, string | undefined>>(`edit ${digest}`, {});
}
