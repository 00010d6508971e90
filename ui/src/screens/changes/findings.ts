// What the review of a change comes to, in words.

import type * as api from "../../api/bindings";
import { count, listed } from "../../lib/format";
import type { Label } from "../../lib/words";

export const VERDICT: Record<api.ChangeVerdict, Label> = {
  breaking: { text: "Breaking", tone: "bad" },
  exposes_data: { text: "Exposes sensitive data", tone: "bad" },
  unknown: { text: "Could not tell", tone: "warn" },
  changes_numbers: { text: "Changes numbers", tone: "warn" },
  risky: { text: "Risky", tone: "warn" },
  safe: { text: "Safe", tone: "good" },
};

export const TOUCH: Record<api.Touch, Label> = {
  added: { text: "Added", tone: "good" },
  removed: { text: "Removed", tone: "bad" },
  edited: { text: "Edited", tone: "accent" },
  moved: { text: "Table renamed", tone: "warn" },
  downstream: { text: "Downstream", tone: "neutral" },
};

export const COLUMN_TOUCH: Record<api.ColumnTouch, Label> = {
  added: { text: "Added", tone: "good" },
  removed: { text: "Removed", tone: "bad" },
  renamed: { text: "Renamed", tone: "warn" },
  retyped: { text: "Retyped", tone: "warn" },
  rewired: { text: "Rewired", tone: "neutral" },
};

export const RISK: Record<api.RiskKind, string> = {
  keyless_append: "Appends without a key",
  event_time_watermark: "Watermark on event time",
  inner_join_under_watermark: "Inner join under a watermark",
};

/** Only a known breakage or leak outranks what could not be told. */
export function verdictOf({ verdict, unknown }: api.ChangeReview): api.ChangeVerdict {
  return verdict !== "breaking" && verdict !== "exposes_data" && unknown.length > 0
    ? "unknown"
    : verdict;
}

export function isUnchanged(review: api.ChangeReview): boolean {
  return verdictOf(review) === "safe" && review.models.length + review.files.length === 0;
}

function howItFails({ needs_full_refresh }: api.ModelChange): string {
  return needs_full_refresh ? "would need a full refresh" : "would not build";
}

export function summaryOf(review: api.ChangeReview): string {
  const { models, broken, metrics } = review;
  const failing = [false, true].map((needs_full_refresh) => {
    const [first, ...more] = models.filter(
      (it) => it.failure !== null && it.needs_full_refresh === needs_full_refresh,
    );
    if (!first) return false;
    return `${more.length > 0 ? count(more.length + 1, "model") : first.asset.name} ${howItFails(first)}`;
  });
  const certain = broken.filter(({ is_certain }) => is_certain).length;
  const possible = broken.length - certain;
  const risks = models.flatMap(({ risks }) => risks).filter(({ is_new }) => is_new).length;
  const moved = new Set(metrics.map(({ metric }) => metric)).size;
  const rewritten = models.filter(({ rows_changed }) => rows_changed).length;
  const facing = (amount: number) => count(amount, "dashboard or app", "dashboards or apps");
  const damage = [
    ...failing,
    review.broken_metrics.length > 0 &&
      `${count(review.broken_metrics.length, "metric")} could no longer be read`,
    certain > 0 && `${facing(certain)} would break`,
    possible > 0 && `${certain > 0 ? count(possible, "more", "more") : facing(possible)} may break`,
  ].filter((part) => part !== false);
  const undamaged = {
    breaking: "dbt cannot read the project with this change",
    exposes_data: "Nothing breaks, but sensitive values reach a new place, which needs their owner",
    unknown: "Nothing is known to break, but not everything could be checked",
    changes_numbers: "Nothing breaks, but numbers move",
    risky: "Nothing breaks today",
    safe: "Nothing that Countersign knows of breaks",
  };
  return [
    `${listed(damage) || undamaged[verdictOf(review)]}.`,
    risks > 0 && `It brings in ${count(risks, "new risk")}.`,
    rewritten > 0 && `It changes rows in ${count(rewritten, "model")}.`,
    moved > 0 && `It changes the values of ${count(moved, "metric")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Null where no row is known to differ, or the two counts already say as much. */
export function differingRows(model: api.ModelChange): number | null {
  const growth = Math.abs((model.rows_after ?? 0) - (model.rows_before ?? 0));
  return model.rows_changed && model.rows_changed !== growth ? model.rows_changed : null;
}

/** The changes that break an asset, such as "fct_orders.amount is removed". */
export function reasonsFor(asset: api.AssetId, models: api.ModelChange[]): string[] {
  const isIn = (breaks: api.Reached[]) => breaks.some(({ id }) => id === asset);
  return models.flatMap((model) => {
    const { name } = model.asset;
    const fate = model.failure === null ? `is ${model.change}` : howItFails(model);
    return [
      ...(isIn(model.breaks) ? [`${name} ${fate}`] : []),
      ...model.columns
        .filter((column) => isIn(column.breaks))
        .map((column) => `${name}.${column.name} is ${column.kind}`),
    ];
  });
}
