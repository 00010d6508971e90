import { useState } from "react";
import { useAction } from "../../../api/hooks";
import { PathField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";

export function ProjectDialog({ onClose }: { onClose: () => void }) {
  const [path, setPath] = useState("");
  const choose = useAction("choose_project", { job: "Reading your project", onDone: onClose });
  return (
    <FormDialog
      title="Choose the dbt project"
      description="A manifest alone is enough for the catalog and the checks."
      width="medium"
      submit="Read it"
      action={choose}
      onClose={onClose}
      onSubmit={() => choose.mutate({ path })}
    >
      <PathField
        label="Folder"
        help="It holds dbt_project.yml or manifest.json."
        name="project"
        kind="folder"
        required
        value={path}
        onChange={setPath}
      />
    </FormDialog>
  );
}
