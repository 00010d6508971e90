import { KeyRound } from "lucide-react";
import type { Team } from "../../api/bindings";
import { DialogButton } from "../../components/DialogButton";
import { Empty } from "../../components/States";
import { InitDialog } from "./people/InitDialog";

export function SigningNotSetUp({ team }: { team: Team }) {
  return (
    <Empty
      icon={KeyRound}
      title="Nobody can sign here yet"
      action={
        <DialogButton
          variant="primary"
          dialog={(close) => <InitDialog team={team} onClose={close} />}
        >
          {team.me ? "Found this workspace…" : "Create my key…"}
        </DialogButton>
      }
    >
      The first person with a key sets up signing. They become the admin, add members, and set up
      domains and autonomy.
    </Empty>
  );
}
