// What the window calls each of the engine's states, and the tone that it shows it in.

import type * as api from "../api/bindings";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";
export type Label = { text: string; tone: Tone };

export const SEVERITY: Record<api.Severity, Label> = {
  low: { text: "Low", tone: "neutral" },
  medium: { text: "Medium", tone: "warn" },
  high: { text: "High", tone: "bad" },
  critical: { text: "Critical", tone: "bad" },
};

/** In place of a severity and of a failure, where nothing is blamed. */
export const NO_FAULT: Label = { text: "No fault", tone: "neutral" };
export const UNUSUAL: Label = { text: "Unusual", tone: "neutral" };
export const NOTED: Label = { text: "Noted", tone: "neutral" };

export const HEALTH: Record<api.Health, Label> = {
  failing: { text: "Failing", tone: "bad" },
  at_risk: { text: "At risk", tone: "warn" },
  unknown: { text: "Could not check", tone: "neutral" },
  unwatched: { text: "Not checked", tone: "neutral" },
  healthy: { text: "Healthy", tone: "good" },
};

export const DASHBOARD_STATE: Record<api.DashboardState, Label> = {
  at_risk: { text: "At risk", tone: "bad" },
  not_checked: { text: "Not checked", tone: "neutral" },
  right: { text: "Right", tone: "good" },
};

export const CHECK_STATUS: Record<api.CheckStatus, Label> = {
  failed: { text: "Failed", tone: "bad" },
  warned: { text: "Warning", tone: "warn" },
  unknown: { text: "Not checked", tone: "warn" },
  learning: { text: "Learning", tone: "accent" },
  not_covered: { text: "Not covered", tone: "neutral" },
  passed: { text: "Passed", tone: "good" },
  muted: { text: "Muted", tone: "neutral" },
};

export const METRIC_STATUS: Record<api.CheckStatus, Label> = {
  ...CHECK_STATUS,
  failed: { text: "Out of range", tone: "bad" },
  passed: { text: "In range", tone: "good" },
};

export const PROPOSAL_STATUS: Record<api.ProposalStatus, Label> = {
  advice: { text: "Nothing to sign", tone: "neutral" },
  draft: { text: "Failed rehearsal", tone: "bad" },
  pending: { text: "Awaits signature", tone: "accent" },
  approved: { text: "Signed", tone: "accent" },
  running: { text: "Rerunning", tone: "accent" },
  awaiting_handoff: { text: "Awaits BI refresh", tone: "warn" },
  done: { text: "Done", tone: "good" },
  failed: { text: "Failed", tone: "bad" },
  rolled_back: { text: "Rolled back", tone: "bad" },
  changes_requested: { text: "Changes requested", tone: "warn" },
  rejected: { text: "Rejected", tone: "neutral" },
  superseded: { text: "Withdrawn", tone: "neutral" },
  expired: { text: "Expired", tone: "neutral" },
};

export const CAUSE: Record<api.Class, string> = {
  duplicate_delivery: "Rows delivered twice",
  late_rows_skipped: "Late rows skipped",
  late_filled_key: "Key filled in late",
  incremental_drift: "Drift from a full build",
  feed_gap: "Gap in the feed",
  new_category: "New category",
  join_miss: "A join misses rows",
  join_fanout: "A join multiplies rows",
  code_change: "Code change",
  schema_change: "Schema change",
  value_shift: "Values shifted",
  failed_run: "Failed run",
  no_fault_found: "No fault found",
  requested: "Requested change",
  spend: "Spend",
  access: "Access",
  masking: "Masking",
  migration: "Migration",
  planned: "Planned change",
  unknown: "Could not tell",
};

export const DRAFTER: Record<api.Drafter, string> = {
  agent: "Submitted by a coding agent",
  model: "Drafted by a language model",
};

/** A class of fix is named by the cause that it fixes. Terms may name one from a newer version. */
export function className(name: string): string {
  return Object.hasOwn(CAUSE, name) ? CAUSE[name as api.Class] : name;
}

export const CHECK_KIND: Record<api.CheckKind, string> = {
  scan: "Readable",
  run: "dbt run",
  schema: "Schema",
  unique: "Unique key",
  completeness: "Completeness",
  consistency: "Consistency",
  metric: "Metric",
  nulls: "Nulls",
  freshness: "Freshness",
  volume: "Volume",
  drift: "Drift",
  test: "dbt test",
  sql: "Custom SQL",
};

export const TOOL: Record<api.Tool, string> = {
  dbt: "dbt",
  warehouse: "Warehouse",
  tableau: "Tableau",
  powerbi: "Power BI",
  superset: "Superset",
  note: "Linked",
};

export const REASON: Record<api.Reason, string | null> = {
  table: null,
  column: null,
  indirect: "through a join or filter",
  unused: "named in its code, which fails without it",
  untraced: "columns not traced, so the whole table counts",
};

/** Such as "Tableau data source". */
export function kindOf({ tool, kind }: Pick<api.AssetSummary, "tool" | "kind">): string {
  return `${TOOL[tool]} ${kind.replaceAll("_", " ")}`;
}

/** For an asset that a reply names only by id. */
export function nameFromId(id: api.AssetId): string {
  // A BI asset's name follows the path of its file.
  if (id.includes(":")) return id.split(":").slice(2).join(":").split("/").at(-1) || id;
  return id.split(".").slice(2).join(".") || id;
}

export const HANDOFF_ACTION: Record<api.HandoffAction, string> = {
  full_refresh: "Full refresh",
  refresh_partitions: "Refresh partitions",
  force_refresh: "Force refresh",
  refresh: "Usual refresh",
  none: "Nothing to do",
};
