import { useAction } from "../../../api/hooks";
import { FormDialog } from "../../../components/Modal";
import { Notice } from "../../../components/States";
import { useSigningKey } from "../../../components/useSigningKey";
import { useNewKey } from "./useNewKey";

export function RotateDialog({ onClose }: { onClose: () => void }) {
  const rotate = useAction("rotate_key", { onDone: onClose });
  const current = useSigningKey(rotate.error);
  const next = useNewKey();
  return (
    <FormDialog
      title="Rotate your key"
      description="Your current key signs for a new one, and then signs nothing more. You keep your role and your domains, and what you have signed still counts."
      submit="Sign and rotate"
      action={rotate}
      disabled={!next.isReady}
      secondary={current.toggle}
      onClose={onClose}
      onSubmit={() =>
        rotate.mutate({
          ...current.request,
          new_key_file: next.file,
          new_passphrase: next.passphrase,
        })
      }
    >
      <Notice tone="neutral">
        If someone else may have your key, revoke it instead. That also voids its approvals of fixes
        that have not run.
      </Notice>
      {next.fields}
      <fieldset className="min-w-0 space-y-3 border-t pt-2 not-has-[input]:hidden">
        <legend className="pr-2 text-xs text-muted">Your current key</legend>
        {current.fields}
      </fieldset>
    </FormDialog>
  );
}
