import type { CheckKind, CheckResult, CheckRule } from "../../api/bindings";
import { number, percent } from "../../lib/format";

const BY_COLUMNS: CheckKind[] = ["unique", "nulls", "drift"];
const BY_NAME: CheckKind[] = ["metric", "test", "sql"];

/** The rule that addresses this check and no other. A metric's covers all its segments. */
export function ruleFor(
  { id, asset, kind, columns, status }: CheckResult,
  metrics: string[] = [],
): CheckRule {
  const subject = id.slice(`${asset}/${kind}/`.length);
  // Both a metric's name and its segment may hold a slash.
  const owners = metrics.filter((name) => kind === "metric" && subject.startsWith(`${name}/`));
  const name = metrics.includes(subject)
    ? subject
    : (owners.sort((a, b) => b.length - a.length)[0] ?? subject);
  return {
    asset,
    kind,
    columns: BY_COLUMNS.includes(kind) ? columns : [],
    name: BY_NAME.includes(kind) ? name : null,
    mute: status === "muted",
  };
}

/** What the team has saved for the rule's check, if anything. */
export function savedAs<Saved extends CheckRule>(
  rule: CheckRule,
  saved: Saved[],
): Saved | undefined {
  const key = ({ kind, columns, name }: CheckRule) => JSON.stringify([kind, columns, name ?? null]);
  const own = saved.filter((other) => key(other) === key(rule));
  return own.find((other) => !onlyMutes(other)) ?? own[0];
}

/** Mutes or unmutes it. A noisy check's record mutes by a narrower rule, which must go first. */
export function toggledMute(check: CheckResult, saved: CheckRule[], metrics: string[]): CheckRule {
  const rule = ruleFor(check, metrics);
  const subject = check.id.slice(`${check.asset}/${check.kind}/`.length);
  const isOwn = ({ kind, mute, name, columns }: CheckRule) =>
    mute && kind === check.kind && (name ?? columns.join(",")) === subject;
  const { asset, kind, columns, name } = (rule.mute && saved.find(isOwn)) || rule;
  return { asset, kind, columns, name, mute: !rule.mute };
}

export function onlyMutes({ mute, tolerance, max_age_hours, sql }: CheckRule): boolean {
  return mute && tolerance == null && max_age_hours == null && sql == null;
}

/** Such as "At most 5% null". Null for a rule without a limit. */
export function limitOf({ kind, tolerance, max_age_hours }: CheckRule): string | null {
  if (max_age_hours != null) return `At most ${number(max_age_hours)} h old`;
  if (tolerance == null) return null;
  if (kind === "drift") return `Stability index up to ${number(tolerance)}`;
  return kind === "nulls"
    ? `At most ${percent(tolerance)} null`
    : `A day may be ${percent(tolerance)} off`;
}
