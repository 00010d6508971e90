import { useState } from "react";
import type { ComponentProps } from "react";
import { useAction } from "../../../api/hooks";
import { useIsRunning } from "../../../api/jobs";
import { Button } from "../../../components/Button";
import { DialogButton } from "../../../components/DialogButton";
import { PathField } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { useWorkspace } from "../../../lib/workspace";

const COMPILING = "Compiling with dbt";

type FieldProps = {
  value: string;
  onChange: (path: string) => void;
  required?: boolean;
  remark?: string;
};

export function DbtField(props: FieldProps) {
  return (
    <PathField
      label="Where dbt is"
      help="The file called dbt, in the bin or Scripts folder of its Python environment."
      placeholder="Such as ~/.venvs/dbt/bin/dbt"
      name="dbt"
      kind="file"
      {...props}
    />
  );
}

function ChooseDbtDialog({ onClose }: { onClose: () => void }) {
  const [path, setPath] = useState(useWorkspace().dbt_program ?? "");
  const choose = useAction("choose_dbt", { onDone: onClose });
  return (
    <FormDialog
      title="Choose dbt"
      description="It compiles, rehearses and reruns your project. The choice stays on this computer."
      submit="Use this dbt"
      action={choose}
      onClose={onClose}
      onSubmit={() => choose.mutate({ path })}
    >
      <DbtField required value={path} onChange={setPath} />
    </FormDialog>
  );
}

export function ChooseDbtButton(props: ComponentProps<typeof Button>) {
  return (
    <DialogButton {...props} dialog={(close) => <ChooseDbtDialog onClose={close} />}>
      Choose dbt…
    </DialogButton>
  );
}

export function CompileButton(props: ComponentProps<typeof Button>) {
  const compile = useAction("compile", { job: COMPILING, alerts: true });
  return (
    <Button {...props} busy={useIsRunning(COMPILING)} onClick={() => compile.mutate({})}>
      Compile
    </Button>
  );
}
