import { useState } from "react";
import type { Team } from "../../../api/bindings";
import { Button } from "../../../components/Button";
import { PlainDialog } from "../../../components/Modal";
import { listed } from "../../../lib/format";
import { adminNames, myName } from "../../../lib/rights";
import { RecoverDialog } from "./RecoverDialog";

export function LostKeyDialog({ team, onClose }: { team: Team; onClose: () => void }) {
  const [isRecovering, setRecovering] = useState(false);
  if (isRecovering) return <RecoverDialog team={team} onClose={onClose} />;
  const admins = adminNames(team).filter((name) => name !== myName(team));
  const canRecover = team.people.recovery_key !== null;
  return (
    <PlainDialog
      title="If you lost your key"
      description="Nobody can give it back, but you can get a new one. Your old receipts still verify."
      buttons={
        <>
          <Button onClick={onClose}>Close</Button>
          {canRecover && <Button onClick={() => setRecovering(true)}>Use the recovery key…</Button>}
        </>
      }
      onClose={onClose}
    >
      <div>
        <h3 className="font-medium">While another admin can sign</h3>
        <p className="text-muted">
          Ask {listed(admins, "or") || "that admin"} to revoke the lost key. Then make a new one
          here, ask to join under the same name, and have them add you to your domains.
        </p>
      </div>
      <div>
        <h3 className="font-medium">When no admin can</h3>
        <p className="text-muted">
          {canRecover
            ? "Fetch the recovery key from wherever your team keeps it. It makes you an admin with a new key."
            : "Only a recovery key helps, and this workspace has none. Without it, people and domains can no longer change, and the team must start a new store."}
        </p>
      </div>
    </PlainDialog>
  );
}
