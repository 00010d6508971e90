// Whether an incident has interrupted anyone, and how it ended.

import type { Closure, IncidentSummary } from "../api/bindings";
import { count } from "./format";
import type { Label } from "./words";

type Alarmed = Pick<IncidentSummary, "alarm" | "closed">;

/** Open, and it has woken nobody. */
export function isQuiet({ alarm, closed }: Alarmed): boolean {
  return !closed && (alarm === "waiting" || alarm === "quiet");
}

/** Null once people have been told. */
export function quietNote(incident: Alarmed): { brief: string; full: string } | null {
  if (!isQuiet(incident)) return null;
  return incident.alarm === "quiet"
    ? {
        brief: "Woke nobody, and goes in the digest",
        full: "Nothing is at fault, so it woke nobody. It goes in the daily digest.",
      }
    : {
        brief: "Wakes nobody while it waits for a diagnosis",
        full: "Only numbers are unusual, so it has woken nobody. It alarms if the diagnosis finds a fault, cannot tell, or does not come soon.",
      };
}

/** A closed one is not called reopened, which would read as open. */
export function reopenedText({
  reopened,
  closed,
}: Pick<IncidentSummary, "reopened" | "closed">): string {
  const times = reopened === 1 ? "once" : count(reopened, "time");
  if (closed) return `Came back ${times}`;
  return reopened === 1 ? "Reopened" : `Reopened ${times}`;
}

export function closureLabel({ expected, recovered, merged_into }: Closure): Label {
  if (merged_into) return { text: "Merged", tone: "neutral" };
  if (expected) return { text: "Expected", tone: "neutral" };
  return recovered ? { text: "Recovered", tone: "good" } : { text: "Closed", tone: "neutral" };
}

export function closureTitle({ expected, recovered, by, merged_into }: Closure): string {
  if (merged_into) return `Merged into ${merged_into} by ${by}`;
  if (expected) return `Closed as expected by ${by}`;
  return recovered ? "Recovered by itself" : `Closed by ${by}`;
}

/** The engine keeps the end of a snooze after it has passed. */
export function isSnoozed(
  { snoozed_until, closed }: Pick<IncidentSummary, "snoozed_until" | "closed">,
  now: number,
): boolean {
  return !closed && snoozed_until !== null && Date.parse(snoozed_until) > now;
}
