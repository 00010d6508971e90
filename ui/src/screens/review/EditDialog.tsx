import { useState } from "react";
import type { Proposal } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { SelectField, TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { nounOf } from "../../lib/requests";
import { editsOf } from "./edits";

export function EditDialog({ proposal, onClose }: { proposal: Proposal; onClose: () => void }) {
  const editable = proposal.changes.filter(({ after }) => after !== null);
  const [path, setPath] = useState(editable[0]?.path ?? "");
  const [typed, setTyped] = useState<Record<string, string>>({});
  const revise = useProposing("revise");
  const files = editsOf(editable, typed);
  const isEdited = (path: string) => files.some((file) => file.path === path);
  return (
    <FormDialog
      title={`Edit the ${nounOf(proposal)}`}
      description="Your edit is rehearsed as a new revision. You become its author, so another owner must sign it."
      width="wide"
      submit="Rehearse the edit"
      action={revise}
      disabled={files.length === 0}
      onClose={onClose}
      onSubmit={() => revise.mutate({ proposal: proposal.id, files })}
    >
      <SelectField
        label="File"
        options={editable.map(({ path }) => [path, isEdited(path) ? `${path} (edited)` : path])}
        value={path}
        onChange={setPath}
      />
      <TextArea
        key={path}
        label={`As it would be after the ${nounOf(proposal)}`}
        code
        rows={20}
        value={typed[path] ?? editable.find((file) => file.path === path)?.after ?? ""}
        onChange={(text) => setTyped({ ...typed, [path]: text })}
      />
    </FormDialog>
  );
}
