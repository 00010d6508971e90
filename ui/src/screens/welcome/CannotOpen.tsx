import type { EngineError } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Button } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { ErrorNotice } from "../../components/States";
import { RestoreDialog } from "../settings/workspace/RestoreDialog";
import { PasswordDialog } from "./PasswordDialog";

type Props = { error: EngineError; path?: string; retry: () => void };

export function CannotOpen({ error, path, retry }: Props) {
  const close = useAction("close");
  if (error.code === "password_needed") {
    return <PasswordDialog path={path} onClose={() => close.mutate({})} />;
  }
  return (
    <main className="mx-auto w-140 space-y-4 pt-[16vh]">
      <h1 className="text-base font-semibold">This workspace cannot be opened</h1>
      <ErrorNotice error={close.error ?? error} />
      <div className="flex gap-2">
        <Button variant="primary" onClick={() => retry()}>
          Try again
        </Button>
        <Button onClick={() => close.mutate({})}>Open another folder</Button>
        {error.code === "store" && (
          <DialogButton dialog={(done) => <RestoreDialog onClose={done} />}>
            Restore a backup…
          </DialogButton>
        )}
      </div>
    </main>
  );
}
