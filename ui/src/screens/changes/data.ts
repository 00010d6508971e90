// A data diff in words.

import type { ColumnDiff, DataDiff } from "../../api/bindings";
import { listed, number } from "../../lib/format";

/** "1 → 2", or the one text when nothing moves or there was none before. */
export function shift(before: string | undefined, after: string): string {
  return before === undefined || before === after ? after : `${before} → ${after}`;
}

export function hasSomethingToShow({ added, removed, changed, columns, window }: DataDiff) {
  return added + removed + changed + columns.length > 0 || window !== null;
}

export function rowsInWords({ key, window, added, removed, changed }: DataDiff): string {
  const counts = Object.entries({ added, removed, changed }).filter(([, rows]) => rows > 0);
  const moved = listed(counts.map(([word, rows]) => `${number(rows)} ${word}`));
  const by = key.length > 0 ? `Rows by ${listed(key)}` : "Whole rows, as it has no key";
  return [
    moved ? `${by}: ${moved}.` : "No row differs.",
    window && `Compared only where ${window.column} is ${window.from.slice(0, 10)} or later.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Its nulls, its distinct values and its mean. */
export function figuresOf({ before, after }: ColumnDiff): string[] {
  const text = (figure?: number | null) =>
    typeof figure === "number" ? number(figure) : undefined;
  return (["nulls", "distinct", "mean"] as const).map((figure) =>
    after[figure] === null ? "" : shift(text(before?.[figure]), number(after[figure])),
  );
}
