import { Button, CopyButton } from "../../../components/Button";
import { PlainDialog } from "../../../components/Modal";
import { useWorkspace } from "../../../lib/workspace";
import { invitation } from "../../welcome/invitation";
import { MoveStoreDialog } from "../workspace/MoveStoreDialog";

/** Nobody can join a store that only this computer sees, so that is moved first. */
export function InviteDialog({ onClose }: { onClose: () => void }) {
  const { name, store_url, me } = useWorkspace();
  if (!store_url) return <MoveStoreDialog toInvite onClose={onClose} />;
  const text = invitation(name, store_url, me?.name ?? "");
  return (
    <PlainDialog
      title="Invite an owner"
      description="Send them this, and the password separately. Their request then appears in your Inbox."
      width="medium"
      buttons={
        <>
          <Button onClick={onClose}>Close</Button>
          <CopyButton text={text} label="Copy the invitation" small={false} />
        </>
      }
      onClose={onClose}
    >
      <p className="rounded-md border bg-sunken px-3 py-2 wrap-anywhere whitespace-pre-line">
        {text}
      </p>
    </PlainDialog>
  );
}
