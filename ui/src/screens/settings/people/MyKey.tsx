import { KeyRound } from "lucide-react";
import type { Team } from "../../../api/bindings";
import { Badge } from "../../../components/Badge";
import { Code } from "../../../components/Code";
import { DialogButton } from "../../../components/DialogButton";
import { Disclosure } from "../../../components/Disclosure";
import { Section } from "../../../components/Page";
import { myName } from "../../../lib/rights";
import { useWorkspace } from "../../../lib/workspace";
import { SettingRow } from "../SettingRow";
import { Fingerprint } from "./Fingerprint";
import { InitDialog } from "./InitDialog";
import { LostKeyDialog } from "./LostKeyDialog";
import { RotateDialog } from "./RotateDialog";
import { STANDING, standingText } from "./standing";

export function MyKey({ team }: { team: Team }) {
  const { me } = team;
  const { is_demo } = useWorkspace();
  return (
    <Section
      title="My key"
      detail={is_demo && "A throwaway key that no real workspace accepts"}
      action={
        <DialogButton
          small
          variant="quiet"
          dialog={(close) => <LostKeyDialog team={team} onClose={close} />}
        >
          I lost my key…
        </DialogButton>
      }
    >
      <div className="card">
        <SettingRow
          title={
            me ? (
              <>
                {me.person.name} <Badge {...STANDING[me.standing]} />
              </>
            ) : (
              "There is no signing key on this computer"
            )
          }
          action={<NextStep team={team} />}
        >
          {standingText(team)}
        </SettingRow>
        {me && (
          <div className="space-y-2 px-4 pb-3">
            <Fingerprint value={me.fingerprint} />
            <Disclosure label="Public key">
              <Code code={me.person.public_key} />
            </Disclosure>
          </div>
        )}
      </div>
    </Section>
  );
}

function NextStep({ team }: { team: Team }) {
  const standing = team.me?.standing;
  if (standing === "applicant") return null;
  if (myName(team)) {
    return (
      <DialogButton dialog={(close) => <RotateDialog onClose={close} />}>Rotate…</DialogButton>
    );
  }
  return (
    <DialogButton
      variant="primary"
      icon={KeyRound}
      dialog={(close) => <InitDialog team={team} onClose={close} />}
    >
      {standing === "stranger" || standing === "declined" ? "Ask to join…" : "Create my key…"}
    </DialogButton>
  );
}
