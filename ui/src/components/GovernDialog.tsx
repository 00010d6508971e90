import type { ComponentProps, ReactNode } from "react";
import type { PolicyChange } from "../api/bindings";
import { useAction } from "../api/hooks";
import { FormDialog } from "./Modal";
import { useSigningKey } from "./useSigningKey";

type Form = ComponentProps<typeof FormDialog>;
type Props = Omit<Form, "action" | "onSubmit" | "secondary" | "children"> & {
  change: PolicyChange;
  children?: ReactNode;
};

/** Signs one change to people, domains or autonomy. */
export function GovernDialog({ change, children, ...form }: Props) {
  const govern = useAction("govern", { onDone: form.onClose });
  const key = useSigningKey(govern.error);
  return (
    <FormDialog
      {...form}
      action={govern}
      secondary={key.toggle}
      onSubmit={() => govern.mutate({ change, ...key.request })}
    >
      {children}
      {key.fields}
    </FormDialog>
  );
}
