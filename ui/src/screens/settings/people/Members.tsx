import clsx from "clsx";
import { Plus } from "lucide-react";
import { useState } from "react";
import type { KeyState, Member, Team } from "../../../api/bindings";
import { Badge, Dot } from "../../../components/Badge";
import { DialogButton } from "../../../components/DialogButton";
import { Caret } from "../../../components/Disclosure";
import { Section } from "../../../components/Page";
import { dateTime, listed } from "../../../lib/format";
import { firstThose } from "../../../lib/lists";
import { domainsOf, isActive, isAdmin, myName } from "../../../lib/rights";
import type { Label } from "../../../lib/words";
import { AddOwnerDialog } from "./AddOwnerDialog";
import { InviteDialog } from "./InviteDialog";
import { MemberActions } from "./MemberActions";

const KEY_STATE: Record<KeyState, Label> = {
  current: { text: "Current", tone: "good" },
  rotated: { text: "Rotated", tone: "neutral" },
  revoked: { text: "Revoked", tone: "bad" },
};

export function Members({ team }: { team: Team }) {
  return (
    <Section
      title="Members"
      detail="Only a domain’s owners sign its fixes, and never one that they wrote"
      action={
        isAdmin(team) && (
          <>
            <DialogButton
              small
              variant="quiet"
              dialog={(close) => <AddOwnerDialog onClose={close} />}
            >
              Add by public key…
            </DialogButton>
            <DialogButton small icon={Plus} dialog={(close) => <InviteDialog onClose={close} />}>
              Invite an owner…
            </DialogButton>
          </>
        )
      }
    >
      <ul className="rows">
        {firstThose(team.people.members, isActive).map((member) => (
          <MemberRow key={member.name} team={team} member={member} />
        ))}
      </ul>
    </Section>
  );
}

function MemberRow({ team, member }: { team: Team; member: Member }) {
  const [open, setOpen] = useState(false);
  const owned = domainsOf(team, member.name).map(({ name }) => name);
  return (
    <li>
      <button
        type="button"
        data-row
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-10 w-full items-center gap-2 px-4 -outline-offset-2 hover:bg-hover"
      >
        <Caret open={open} className="-ml-1 text-faint" />
        <span className={clsx("truncate font-medium", !isActive(member) && "text-muted")}>
          {member.name}
        </span>
        {member.name === myName(team) && <Badge text="You" />}
        {member.is_admin && <Badge text="Admin" tone="accent" />}
        {isActive(member) ? (
          <span className="ml-auto truncate text-muted">
            {owned.length > 0 ? `Owns ${listed(owned)}` : "Owns no domain"}
          </span>
        ) : (
          <Badge {...KEY_STATE.revoked} />
        )}
      </button>
      {open && (
        <div className="space-y-3 pt-1 pr-4 pb-3 pl-8.5">
          <ul aria-label={`The keys of ${member.name}`} className="space-y-1 text-xs">
            {member.keys.toReversed().map(({ fingerprint, since, state }) => (
              <li key={fingerprint} className="flex items-center gap-2">
                <Dot {...KEY_STATE[state]} />
                <span className="w-14 shrink-0">{KEY_STATE[state].text}</span>
                <span className="truncate font-mono text-muted">{fingerprint}</span>
                <span className="ml-auto shrink-0 text-faint">Added {dateTime(since)}</span>
              </li>
            ))}
          </ul>
          {isActive(member) && <MemberActions team={team} member={member} />}
        </div>
      )}
    </li>
  );
}
