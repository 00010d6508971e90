// What a rerun does, for someone who reads no dbt commands.

import type { RerunMethod, Step } from "../api/bindings";
import { count } from "./format";
import type { Label } from "./words";

const METHOD: Record<RerunMethod["kind"], Label> = {
  run: { text: "Run", tone: "neutral" },
  full_refresh: { text: "Full refresh", tone: "warn" },
  repair: { text: "Repair", tone: "accent" },
};

/** A time without the SQL around it. Anything else stays as it was written. */
function plainly(literal: string): string {
  const time = /^(?:\w+ )?'(\d{4}-\d\d-\d\d[^']*)'$/.exec(literal)?.[1];
  return time?.replace(/ 00:00:00$/, "") ?? `\`${literal}\``;
}

/** Code stands between backticks. */
export function effectOfMethod(method: RerunMethod): string {
  if (method.kind === "run") return "dbt builds it as in any ordinary run.";
  if (method.kind === "full_refresh") return "Every row is replaced by a build from scratch.";
  const { window, key, reshapes } = method;
  const rows = window
    ? `Only rows whose \`${window.column}\` is ${plainly(window.from)} or later are replaced. Older history is kept.`
    : `Only rows whose \`${key.join(", ")}\` can be built again are replaced. The rest is kept.`;
  return reshapes ? `${rows} Its columns change to match the model.` : rows;
}

export function markOf({ method, removes }: Step): Label {
  return removes ? { text: "Delete rows", tone: "bad" } : METHOD[method.kind];
}

export function effectOfStep({ method, removes }: Step): string {
  if (!removes) return effectOfMethod(method);
  const { rows, column, from } = removes;
  return `At most ${count(rows, "row")} that the source no longer has will go. Rows whose \`${column}\` is before ${plainly(from)} are history, and are kept.`;
}

const LONG = 240;
const OPENING = 120;

/** The start of a command that is too long to take in. Null for any other. */
export function openingOf(command: string): string | null {
  if (command.length <= LONG) return null;
  return `${command.slice(0, OPENING).replace(/\s+/g, " ").trimEnd()}…`;
}
