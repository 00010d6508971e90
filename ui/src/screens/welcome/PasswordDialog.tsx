import { useAction } from "../../api/hooks";
import { FormDialog } from "../../components/Modal";
import { useStorePassword } from "../../components/useStorePassword";

type Props = { path?: string; onClose: () => void };

/** The answer to `password_needed`. Without a `path`, it is for the workspace that failed to open. */
export function PasswordDialog({ path, onClose }: Props) {
  const join = useAction("join_store", { job: "Opening the team’s store" });
  const password = useStorePassword(join);
  return (
    <FormDialog
      title="Enter the store’s password"
      description="This workspace is in your team’s PostgreSQL store, and this computer has no password that it accepts."
      submit="Open"
      action={password.action}
      secondary={password.toggle}
      onClose={onClose}
      onSubmit={() => join.mutate({ path, ...password.request })}
    >
      {password.field}
    </FormDialog>
  );
}
