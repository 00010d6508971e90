import { useState } from "react";
import type { Asset, FileChange, Proposal } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { useProposing } from "../../api/useProposing";
import { SelectField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Loaded, None } from "../../components/States";
import { useSaved } from "../../lib/useSaved";
import { nameFromId } from "../../lib/words";
import { modelsToEdit } from "./advice";
import { editsOf } from "./edits";
import { FileEditor } from "./FileEditor";

/** dbt's manifest drops the line end that a file closes with. */
function fileOf({ path, definition }: Asset): FileChange | null {
  if (!path || !definition) return null;
  const text = `${definition.code.trimEnd()}\n`;
  return { path, before: text, after: text };
}

/** For advice, which has no diff to start from. */
export function WriteDialog({ proposal, onClose }: { proposal: Proposal; onClose: () => void }) {
  const models = modelsToEdit(proposal);
  const [model, setModel] = useState(models[0] ?? "");
  // Advice is written afresh at each diagnosis, so the draft goes by the incident.
  const [opened, setOpened] = useSaved<Record<string, FileChange>>(
    `opened ${proposal.incident}`,
    {},
  );
  const [typed, setTyped] = useSaved<Record<string, string | undefined>>(
    `written ${proposal.incident}`,
    {},
  );
  const read = useRead("asset", { asset: model });
  const revise = useProposing("revise", () => {
    setOpened({});
    setTyped({});
  });
  const files = editsOf(Object.values(opened), typed);
  const isEdited = (id: string) => files.some(({ path }) => path === opened[id]?.path);
  return (
    <FormDialog
      title="Write a fix"
      description="Your edit is rehearsed like any other fix. You become its author, so another owner must sign it."
      width="wide"
      submit="Rehearse the edit"
      action={revise}
      keepsDraft
      disabled={files.length === 0}
      onClose={onClose}
      onSubmit={() => revise.mutate({ proposal: proposal.id, files })}
    >
      <SelectField
        label="Model"
        options={models.map((id) => [id, `${nameFromId(id)}${isEdited(id) ? " (edited)" : ""}`])}
        value={model}
        onChange={setModel}
      />
      <Loaded read={read}>
        {({ asset }) => {
          const file = fileOf(asset);
          if (!file) return <None>The manifest does not hold this model’s code.</None>;
          return (
            <FileEditor
              path={file.path}
              original={file.after ?? ""}
              typed={typed[file.path]}
              onChange={(text) => {
                setOpened({ ...opened, [model]: file });
                setTyped({ ...typed, [file.path]: text });
              }}
            />
          );
        }}
      </Loaded>
    </FormDialog>
  );
}
