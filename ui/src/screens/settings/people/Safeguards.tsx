import type { Team } from "../../../api/bindings";
import { CopyButton } from "../../../components/Button";
import { DialogButton } from "../../../components/DialogButton";
import { Section } from "../../../components/Page";
import { Notice } from "../../../components/States";
import { Time } from "../../../components/Time";
import { adminNames, isAdmin } from "../../../lib/rights";
import { SettingRow } from "../SettingRow";
import { RecoveryKeyDialog } from "./RecoveryKeyDialog";
import { restsOnOneKey } from "./standing";

export function Safeguards({ team }: { team: Team }) {
  const key = team.people.recovery_key;
  return (
    <Section title="Safeguards">
      {isAdmin(team) && restsOnOneKey(team) && (
        <Notice tone="warn" title={`Everything rests on the key of ${adminNames(team)[0]}`}>
          If it is lost, nobody can admit people or change domains again. Set a recovery key, or
          make a second admin.
        </Notice>
      )}
      <div className="rows">
        <SettingRow
          title={key ? "Recovery key" : "No recovery key"}
          action={
            isAdmin(team) && (
              <DialogButton
                dialog={(close) => <RecoveryKeyDialog replaces={!!key} onClose={close} />}
              >
                {key ? "Replace…" : "Set a recovery key…"}
              </DialogButton>
            )
          }
        >
          It is kept offline, and can only give an admin a new key.
          {key && (
            <p className="text-xs">
              <span className="font-mono">{key.fingerprint}</span>, set <Time at={key.since} />
            </p>
          )}
        </SettingRow>
        <SettingRow title="The ledger’s root" action={<CopyButton text={team.root ?? ""} />}>
          The hash of the founding entry. It is the same on every machine in your team.
          <p className="font-mono text-xs">{team.root}</p>
        </SettingRow>
      </div>
    </Section>
  );
}
