import type { DiffRow } from "../api/bindings";

const CONTEXT = 3;
const SMALLEST_FOLD = 4;

/** Rows from `start` up to, but not including, `end`. */
type Stretch = { start: number; end: number; folded: boolean };

/** Covers every row once, folding long unchanged stretches away from the changes. */
export function stretchesOf(rows: Pick<DiffRow, "changed">[]): Stretch[] {
  const stretches: Stretch[] = [];
  let covered = 0;
  const foldBetween = (start: number, end: number) => {
    if (end - start < SMALLEST_FOLD) return;
    if (start > covered) stretches.push({ start: covered, end: start, folded: false });
    stretches.push({ start, end, folded: true });
    covered = end;
  };
  let quietFrom = 0;
  rows.forEach(({ changed }, index) => {
    if (!changed) return;
    foldBetween(quietFrom, index - CONTEXT);
    quietFrom = index + 1 + CONTEXT;
  });
  foldBetween(quietFrom, rows.length);
  if (covered < rows.length) stretches.push({ start: covered, end: rows.length, folded: false });
  return stretches;
}
