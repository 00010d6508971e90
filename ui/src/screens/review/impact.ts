// What a fix changes for the people who read the numbers.

import type { AssetKind, Proposal, Reach, Rehearsal } from "../../api/bindings";
import { count, number, offBy } from "../../lib/format";
import { removalsOf } from "./removal";

const OPENED_BY_PEOPLE: AssetKind[] = ["workbook", "report", "dashboard", "exposure"];
const MAX_NAMED = 3;

/** The dashboards and apps in a blast radius, by name. Empty when there are none. */
export function audienceOf({ assets }: Pick<Reach, "assets">): string {
  const names = assets.filter(({ kind }) => OPENED_BY_PEOPLE.includes(kind)).map((a) => a.name);
  const named = names.slice(0, MAX_NAMED).join(", ");
  return names.length > MAX_NAMED ? `${named} and others` : named;
}

/** The rehearsal's largest change, in a sentence. Null when it moves no metric. */
export function effectOf({ metrics }: Pick<Rehearsal, "metrics">): string | null {
  const [first, ...others] = metrics.filter(({ now, after }) => now !== after);
  if (!first) return null;
  const name = first.segment ? `${first.metric} (${first.segment})` : first.metric;
  const rest =
    others.length > 0
      ? ` So ${others.length === 1 ? "does" : "do"} ${count(others.length, "other value")}.`
      : "";
  return `The value of ${name} for ${first.label} changes from ${number(first.now)} to ${number(first.after)}.${rest}`;
}

type Moved = { now: number; after: number; expected: number | null };

/**
 * What to say under each of the two numbers. The present one is measured against the fix only if
 * the fix is the nearer of the two to what is usual.
 */
export function remarksOn({ now, after, expected }: Moved, hasPassed: boolean) {
  const usual = expected === null ? null : `usually about ${number(expected)}`;
  const isNearer =
    expected === null ? hasPassed : Math.abs(after - expected) <= Math.abs(now - expected);
  // An amount, since the incident's title has a percentage of another base.
  const off = `${number(Math.abs(now - after))} too ${now > after ? "high" : "low"}`;
  if (isNearer) return { now: now === after ? "right" : off, after: usual, isSuspect: false };
  if (expected === null) return { now: null, after: null, isSuspect: false };
  const against = (value: number) =>
    offBy(value, expected).replace("too high", "above usual").replace("too low", "below usual");
  return { now: against(now), after: against(after), isSuspect: true };
}

/** What a signature allows, for someone who reads no SQL. */
export function commitmentOf({ changes, rerun }: Pick<Proposal, "changes" | "rerun">): string {
  const rebuilds = `rebuilds ${count(rerun.models.length, "table")}`;
  if (removalsOf({ rerun }).length > 0)
    return `Once signed, it ${rebuilds} and deletes rows for good`;
  return changes.length > 0
    ? `Once signed and merged, it changes ${count(changes.length, "file")} and ${rebuilds}. It can be undone`
    : `Once signed, it ${rebuilds} and changes no code`;
}
