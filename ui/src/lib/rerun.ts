// What a rerun does, for someone who reads no dbt commands.

import type { RerunMethod } from "../api/bindings";
import type { Label } from "./words";

export const METHOD: Record<RerunMethod["kind"], Label> = {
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

const LONG = 240;
const OPENING = 120;

/** The start of a command that is too long to take in. Null for any other. */
export function openingOf(command: string): string | null {
  if (command.length <= LONG) return null;
  return `${command.slice(0, OPENING).replace(/\s+/g, " ").trimEnd()}…`;
}
