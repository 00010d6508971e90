// How a grant's state is shown, and what can be done about it.

import type { GrantState, GrantView } from "../../api/bindings";
import type { Label } from "../../lib/words";

const GROUPS = ["Needs attention", "Requested", "Active", "Ended"] as const;

export const GRANT_STATE: Record<GrantState, Label & { group: (typeof GROUPS)[number] }> = {
  outlived: { text: "Expired and still granted", tone: "bad", group: "Needs attention" },
  unknown: { text: "Could not check", tone: "warn", group: "Needs attention" },
  lost: { text: "Access lost", tone: "warn", group: "Needs attention" },
  requested: { text: "Requested", tone: "accent", group: "Requested" },
  signed: { text: "To be applied", tone: "accent", group: "Requested" },
  active: { text: "Active", tone: "good", group: "Active" },
  revoked: { text: "Revoked", tone: "neutral", group: "Ended" },
  lapsed: { text: "Lapsed", tone: "neutral", group: "Ended" },
};

/** The most pressing group first, and none that is empty. */
export function grouped<T extends Pick<GrantView, "state">>(grants: T[]): [string, T[]][] {
  return GROUPS.map((group): [string, T[]] => [
    group,
    grants.filter(({ state }) => GRANT_STATE[state].group === group),
  ]).filter(([, members]) => members.length > 0);
}

/** It was signed, may still let the role read, and no revoke is on its way. */
export function canRevoke({ state, proposal, revoke }: Omit<GrantView, "grant">): boolean {
  return GRANT_STATE[state].group !== "Ended" && !proposal?.is_under_way && !revoke?.is_under_way;
}
