// Which points of a chart can be explained, and how the keyboard moves among them.

import type { Explanation, MetricView, Point } from "../api/bindings";
import { percent, signed } from "./format";

/** A table's row count has no definition, and a pushed metric no rows to slice. */
export function isExplainable({ definition, asset }: Pick<MetricView, "definition" | "asset">) {
  return asset !== null && Boolean(definition?.value);
}

/** Where the keyboard starts: on the newest point out of range, or else the newest. */
export function firstStop(points: Pick<Point, "anomalous">[]): number {
  const flagged = points.findLastIndex(({ anomalous }) => anomalous);
  return flagged < 0 ? points.length - 1 : flagged;
}

const LEAP = 7;

/** Null for a key that does not move. */
export function stopAfter(key: string, from: number, length: number): number | null {
  const moves: Record<string, number> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    PageDown: -LEAP,
    PageUp: LEAP,
    Home: -length,
    End: length,
  };
  const move = moves[key];
  return move === undefined ? null : Math.min(length - 1, Math.max(0, from + move));
}

/** Such as "−1,200 (30%)". */
export function changeOf({ value, expected }: Pick<Explanation, "value" | "expected">): string {
  const change = value - expected;
  const part = Math.abs(change / expected);
  if (change === 0 || expected === 0) return signed(change);
  return `${signed(change)} (${percent(part)})`;
}
