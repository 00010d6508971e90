// Who an item in the inbox waits for. `me` is undefined on a machine without a key.

import type { InboxItem, IncidentSummary } from "../../api/bindings";
import { isFaultless } from "../../lib/diagnosis";
import { listed } from "../../lib/format";
import { routes } from "../../lib/routes";

type Waiting = Pick<InboxItem, "waits_for" | "escalated_to">;

export function describeDuty({
  assignee,
  acknowledged_by,
}: Pick<IncidentSummary, "assignee" | "acknowledged_by">): string {
  if (!assignee) return acknowledged_by ? `Acknowledged by ${acknowledged_by}` : "Nobody is on it";
  return acknowledged_by ? `${assignee} is on it` : `Assigned to ${assignee}`;
}

export function describeWait({ waits_for, escalated_to }: Waiting, me?: string): string | null {
  const names = (all: string[]) =>
    listed([
      ...(all.some((name) => name === me) ? ["you"] : []),
      ...all.filter((name) => name !== me),
    ]);
  if (escalated_to.length > 0) return `Expired, and escalated to ${names(escalated_to)}`;
  return waits_for.some((name) => name !== me) ? `Can be signed by ${names(waits_for)}` : null;
}

/** The proposal that an item opens. Null when it opens its incident. */
export function toReview({ need, incident, proposal }: InboxItem): InboxItem["proposal"] {
  // A real change is judged by its chart.
  if (need === "decision" && isFaultless(incident.cause)) return null;
  return need === "diagnosis" || need === "snoozed" ? null : proposal;
}

export function pageOf(item: InboxItem): string {
  const proposal = toReview(item);
  return proposal ? routes.review(proposal.id) : routes.incident(item.incident.id);
}
