import type { CheckKind, CheckResult, CheckRule } from "../../api/bindings";

const BY_COLUMNS: CheckKind[] = ["unique", "nulls", "drift"];
const BY_NAME: CheckKind[] = ["metric", "test", "sql"];

/** The rule that addresses this check and no other. Its id is `asset/kind/name/…`. */
export function ruleFor({ id, asset, kind, columns, status }: CheckResult): CheckRule {
  const name = id.slice(`${asset}/${kind}/`.length).split("/")[0];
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
  return saved.find((other) => key(other) === key(rule));
}

/** Mutes or unmutes it. A noisy check's record mutes by a narrower rule, which must go first. */
export function toggledMute(check: CheckResult, saved: CheckRule[]): CheckRule {
  const rule = ruleFor(check);
  const subject = check.id.slice(`${check.asset}/${check.kind}/`.length);
  const isOwn = ({ kind, mute, name, columns }: CheckRule) =>
    mute && kind === check.kind && (name ?? columns.join(",")) === subject;
  const { asset, kind, columns, name } = (rule.mute && saved.find(isOwn)) || rule;
  return { asset, kind, columns, name, mute: !rule.mute };
}
