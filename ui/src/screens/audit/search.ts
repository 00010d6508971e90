// A search of the history. It lives in the address, so that Back from an entry returns to it.

import type { AuditFilter, Topic } from "../../api/bindings";
import { dayOf } from "../../lib/format";

export const TOPICS: Record<Topic, string> = {
  incident: "Incidents",
  decision: "Proposals and signatures",
  run: "Merges, reruns and receipts",
  policy: "People and policy",
  note: "Comments and notes",
};

/** An empty field filters nothing. `from` and `to` are the reader's own days, both included. */
export const NO_SEARCH = { text: "", topic: "", actor: "", incident: "", from: "", to: "" };

export type Search = typeof NO_SEARCH;

export function searchIn(query: URLSearchParams): Search {
  const fields = Object.keys(NO_SEARCH).map((name) => [name, query.get(name) ?? ""]);
  return Object.fromEntries(fields) as Search;
}

export function isNarrowed(search: Search): boolean {
  return Object.values(search).some((value) => value.trim() !== "");
}

export function filterOf({ text, topic, actor, incident, from, to }: Search): AuditFilter {
  return {
    text: text.trim() || null,
    topic: Object.hasOwn(TOPICS, topic) ? (topic as Topic) : null,
    actor: actor || null,
    incident: incident || null,
    since: midnight(from, 0),
    until: midnight(to, 1),
  };
}

/** By the calendar, since a day is not always 24 hours long. */
function midnight(day: string, daysLater: number): string | null {
  const time = new Date(`${day}T00:00`);
  if (Number.isNaN(time.getTime())) return null;
  time.setDate(time.getDate() + daysLater);
  return time.toISOString();
}

/** The last `days` days, with today. */
export function lastDays(days: number, now: number): Pick<Search, "from" | "to"> {
  const first = new Date(now);
  first.setDate(first.getDate() - days + 1);
  return { from: dayOf(first), to: dayOf(new Date(now)) };
}
