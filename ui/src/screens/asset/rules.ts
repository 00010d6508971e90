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

/** The rule with the settings that the team has saved for it, if any. */
export function savedAs(rule: CheckRule, saved: CheckRule[]): CheckRule {
  const key = ({ kind, columns, name }: CheckRule) => JSON.stringify([kind, columns, name ?? null]);
  return saved.find((other) => key(other) === key(rule)) ?? rule;
}

/** Mutes or unmutes it. A noisy check's record mutes by a narrower rule, which must go first. */
export function toggledMute(check: CheckResult, saved: CheckRule[]): CheckRule {
  const rule = ruleFor(check);
  const subject = check.id.slice(`${check.asset}/${check.kind}/`.length);
  const isOwn = ({ kind, mute, name, columns }: CheckRule) =>
    mute && kind === check.kind && (name ?? columns.join(",")) === subject;
  return { ...((rule.mute && saved.find(isOwn)) || rule), mute: !rule.mute };
}
