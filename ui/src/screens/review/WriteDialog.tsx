import { useState } from "react";
import type { Asset, FileChange, Proposal } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { useProposing } from "../../api/useProposing";
import { SelectField, TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Loaded, None } from "../../components/States";
import { nameFromId } from "../../lib/words";
import { modelsToEdit } from "./advice";
import { editsOf } from "./edits";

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
  const [opened, setOpened] = useState<Record<string, FileChange>>({});
  const [typed, setTyped] = useState<Record<string, string>>({});
  const read = useRead("asset", { asset: model });
  const revise = useProposing("revise");
  const files = editsOf(Object.values(opened), typed);
  const isEdited = (id: string) => files.some(({ path }) => path === opened[id]?.path);
  return (
    <FormDialog
      title="Write a fix"
      description="Your edit is rehearsed like any other fix. You become its author, so another owner must sign it."
      width="wide"
      submit="Rehearse the edit"
      action={revise}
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
            <TextArea
              key={file.path}
              label={file.path}
              help="It starts from the code in dbt’s manifest, and replaces the whole file."
              code
              rows={20}
              value={typed[file.path] ?? file.after ?? ""}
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
