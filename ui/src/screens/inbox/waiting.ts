// Who an item in the inbox waits for. `me` is undefined on a machine without a key.

import type { InboxItem } from "../../api/bindings";
import { isFaultless } from "../../lib/diagnosis";
import { listed } from "../../lib/format";

type Waiting = Pick<InboxItem, "waits_for" | "escalated_to">;

export function waitsFor({ waits_for, escalated_to }: Waiting, me?: string): boolean {
  return me !== undefined && (waits_for.includes(me) || escalated_to.includes(me));
}

/** Otherwise in the order given. */
export function mineFirst<T extends Waiting>(items: T[], me?: string): T[] {
  return [
    ...items.filter((item) => waitsFor(item, me)),
    ...items.filter((item) => !waitsFor(item, me)),
  ];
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
