import { useState } from "react";
import type { Member, Team } from "../../../api/bindings";
import { DialogButton } from "../../../components/DialogButton";
import { GovernDialog } from "../../../components/GovernDialog";
import { Bullets } from "../../../components/Page";
import { Caveats } from "../../../components/States";
import { adminNames, isAdmin, myName } from "../../../lib/rights";
import { strandedBy } from "./revocation";

type Props = { team: Team; member: Member };
type DialogProps = Props & { onClose: () => void };

export function MemberActions(props: Props) {
  const { team, member } = props;
  if (member.is_admin && adminNames(team).length === 1) {
    return <p className="text-xs text-muted">The only admin cannot step down or be revoked.</p>;
  }
  return (
    <div className="flex gap-2 empty:hidden">
      {isAdmin(team) && (
        <DialogButton small dialog={(close) => <AdminDialog {...props} onClose={close} />}>
          {member.is_admin ? "Remove as admin…" : "Make admin…"}
        </DialogButton>
      )}
      {(isAdmin(team) || member.name === myName(team)) && (
        <DialogButton small dialog={(close) => <RevokeDialog {...props} onClose={close} />}>
          Revoke…
        </DialogButton>
      )}
    </div>
  );
}

function AdminDialog({ member, onClose }: DialogProps) {
  // The dialog keeps to what was asked, even if another admin changes the role meanwhile.
  const [{ name, is_admin: wasAdmin }] = useState(member);
  return (
    <GovernDialog
      title={wasAdmin ? `Remove ${name} as an admin` : `Make ${name} an admin`}
      submit={wasAdmin ? "Sign and remove" : "Sign and make admin"}
      change={{ kind: "set_admin", name, is_admin: !wasAdmin }}
      onClose={onClose}
    >
      <p>
        {wasAdmin
          ? "They stay a member and keep their domains, but can no longer change people or domains."
          : "An admin admits and revokes people, you included, and decides who owns each domain. So they can make themselves an owner of any."}
      </p>
    </GovernDialog>
  );
}

function RevokeDialog({ team, member: { name }, onClose }: DialogProps) {
  return (
    <GovernDialog
      title={`Revoke ${name}`}
      description="This cannot be undone. To come back, they ask to join with a new key."
      submit="Sign and revoke"
      danger
      change={{ kind: "revoke", name }}
      onClose={onClose}
    >
      <Bullets
        items={[
          "None of their keys can sign again, and they lose their role and their domains.",
          "Their approvals of fixes that have not run yet are void.",
          "Any L3 or L4 that rests on their signature drops to L2.",
          "Receipts that they signed still verify.",
        ]}
      />
      <Caveats items={strandedBy(team, name)} />
    </GovernDialog>
  );
}
