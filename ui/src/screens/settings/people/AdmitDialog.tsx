import { useState } from "react";
import type { Applicant, Team } from "../../../api/bindings";
import { Checkbox, FieldGroup } from "../../../components/Fields";
import { GovernDialog } from "../../../components/GovernDialog";
import { NameChoices } from "../NameChoices";
import { Fingerprint } from "./Fingerprint";

type Props = { team: Team; applicant: Applicant; onClose: () => void };

export function AdmitDialog({ team, applicant: { name, key }, onClose }: Props) {
  const [isCompared, setCompared] = useState(false);
  const [isAdmin, setAdmin] = useState(false);
  const [owns, setOwns] = useState<string[]>([]);
  return (
    <GovernDialog
      title={`Admit ${name}`}
      description="Anyone who can reach the store can ask under any name. Have them read you their fingerprint, in person or on a call."
      width="medium"
      submit="Sign and admit"
      change={{ kind: "admit", fingerprint: key.fingerprint, is_admin: isAdmin, owns }}
      disabled={!isCompared}
      onClose={onClose}
    >
      <div className="space-y-2">
        <Fingerprint value={key.fingerprint} />
        <Checkbox value={isCompared} onChange={setCompared}>
          <span className="font-medium">
            I compared this fingerprint with {name}, and it matches
          </span>
        </Checkbox>
      </div>
      <div className="space-y-1">
        <NameChoices
          label="Domains whose fixes they may sign"
          names={team.domains.map(({ domain }) => domain.name)}
          value={owns}
          onChange={setOwns}
        />
        {owns.length === 0 && (
          <p className="text-xs text-warn">
            Without a domain they cannot sign. “default” holds every table that no other domain
            does.
          </p>
        )}
      </div>
      <FieldGroup label="Role">
        <Checkbox value={isAdmin} onChange={setAdmin}>
          Admin <span className="text-muted">Admits and revokes people, and changes domains</span>
        </Checkbox>
      </FieldGroup>
    </GovernDialog>
  );
}
