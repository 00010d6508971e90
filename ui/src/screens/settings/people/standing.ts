import type { Standing, Team } from "../../../api/bindings";
import { listed } from "../../../lib/format";
import { adminNames, domainsOf } from "../../../lib/rights";
import type { Label } from "../../../lib/words";

export const STANDING: Record<Standing, Label> = {
  stranger: { text: "Not a member", tone: "neutral" },
  applicant: { text: "Waiting for an admin", tone: "warn" },
  declined: { text: "Turned down", tone: "bad" },
  member: { text: "Member", tone: "good" },
  admin: { text: "Admin", tone: "accent" },
  revoked: { text: "Revoked", tone: "bad" },
};

/** What this machine's key can do here, or else the next step. */
export function standingText(team: Team): string {
  if (!team.me) return "You can read everything. To sign, make a key and ask to join.";
  switch (team.me.standing) {
    case "stranger":
      return "Your key is not known in this workspace. Ask to join, and an admin adds you as a member.";
    case "applicant":
      return `Read this fingerprint to ${listed(adminNames(team), "or")}, in person or on a call, so they know that the request is yours.`;
    case "declined":
      return `An admin has turned down your request. Talk to ${listed(adminNames(team), "or")} before you ask again.`;
    case "revoked":
      return "This key can no longer sign. Make a new one, and ask to join again.";
    case "member":
    case "admin": {
      const owned = domainsOf(team, team.me.person.name).map(({ name }) => name);
      if (owned.length === 0) return "You own no domain, so you cannot sign fixes.";
      return `You sign fixes in the ${listed(owned)} ${owned.length === 1 ? "domain" : "domains"}.`;
    }
  }
}

/** Losing one key would then leave nobody who can change people or domains. */
export function restsOnOneKey(team: Team): boolean {
  return adminNames(team).length === 1 && !team.people.recovery_key;
}
