import type { Sample } from "../api/bindings";
import { count, listed } from "./format";

export function captionOf({ rows, masked }: Sample): string {
  const read = `${count(rows.length, "sample row")}, read live with this machine’s login and not stored.`;
  return masked.length === 0 ? read : `${read} Masked as possibly sensitive: ${listed(masked)}.`;
}

/** Every value comes as text. */
export function isNumeric({ rows }: Sample, column: number): boolean {
  const values = rows.flatMap((row) => row[column] ?? []);
  return values.length > 0 && values.every((value) => /^-?\d+(\.\d+)?$/.test(value));
}
