import { useState } from "react";
import { useAction } from "../../../api/hooks";
import { Code } from "../../../components/Code";
import { DoneDialog } from "../../../components/DoneDialog";
import { PathField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";

export function BackUpDialog({ onClose }: { onClose: () => void }) {
  const [path, setPath] = useState("");
  const [name] = useState(() => `countersign-${new Date().toISOString().slice(0, 10)}.backup`);
  const backUp = useAction("back_up", { job: "Writing the backup" });
  if (backUp.data) {
    return (
      <DoneDialog title="The backup is written" onClose={onClose}>
        <Code code={backUp.data.path} />
      </DoneDialog>
    );
  }
  return (
    <FormDialog
      title="Back up the store"
      description="Others can go on working meanwhile."
      submit="Back up"
      action={backUp}
      onClose={onClose}
      onSubmit={() => backUp.mutate({ path: path.trim() })}
    >
      <PathField
        label="New file"
        help="Keep it on another machine than the store."
        kind="file"
        saveAs={name}
        required
        value={path}
        onChange={setPath}
      />
    </FormDialog>
  );
}
