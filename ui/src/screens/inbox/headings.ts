import type { InboxItem, Need } from "../../api/bindings";
import { isRequest } from "../../lib/requests";

const HEADINGS: Record<Need, string> = {
  undo: "A fix did not hold",
  signature: "Needs a signature",
  merge: "Signed, and ready to merge",
  apply: "Signed, and ready to apply",
  rerun: "Ready to rerun",
  deploy: "Waits for your CI to run the repair",
  handoff: "Waits for a BI refresh",
  revision: "Needs a new fix",
  source: "Only the source can fix it",
  decision: "Needs a decision",
  diagnosis: "Needs a diagnosis",
  snoozed: "Snoozed",
};

const STALLED = "A request that cannot go on as it is";

const FOR_REQUESTS: Partial<Record<Need, string>> = {
  undo: "A requested change did not hold",
  revision: STALLED,
  source: STALLED,
  diagnosis: STALLED,
};

export function headingOf({ need, incident }: Pick<InboxItem, "need" | "incident">): string {
  return (isRequest(incident) && FOR_REQUESTS[need]) || HEADINGS[need];
}

/** The engine puts the most pressing first, so the groups keep the order they first appear in. */
export function grouped(items: InboxItem[]): [heading: string, items: InboxItem[]][] {
  const under = (heading: string) => items.filter((item) => headingOf(item) === heading);
  return [...new Set(items.map(headingOf))].map((heading) => [heading, under(heading)]);
}
