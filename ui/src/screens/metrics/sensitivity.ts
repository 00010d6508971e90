// How narrow a metric's band is, and the buckets that then fall outside it.

import type { Metric, MetricView, Point, Sensitivity } from "../../api/bindings";
import { count, number } from "../../lib/format";

export const SENSITIVITY: Record<Sensitivity, { name: string; effect: string }> = {
  low: { name: "Low", effect: "Alarms only at large changes." },
  normal: { name: "Normal", effect: "Suits most metrics." },
  high: { name: "High", effect: "Alarms at smaller changes too." },
};

export const sensitivityOf = (metric: Metric): Sensitivity => metric.sensitivity ?? "normal";

/** Normal is the default, and is not written to the file. */
export function withSensitivity(metric: Metric, chosen: Sensitivity): Metric {
  return { ...metric, sensitivity: chosen === "normal" ? undefined : chosen };
}

type Judged = Pick<MetricView, "grain" | "segments">;

/** Of every segment, the newest first. */
export function alarmsIn({ segments }: Judged): (Point & { segment: string | null })[] {
  return segments
    .flatMap(({ segment, points }) => points.map((point) => ({ ...point, segment })))
    .filter(({ anomalous }) => anomalous)
    .sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
}

/** A bucket counts once, however many segments have it, and only if it had a band to be judged by. */
export function describeAlarms(view: Judged): string {
  const buckets = (points: Point[]) => new Set(points.map(({ time }) => time)).size;
  const all = view.segments.flatMap(({ points }) => points);
  const judged = buckets(all.filter(({ low, anomalous }) => low !== null || anomalous));
  if (judged === 0) return "There is too little history to tell what would have alarmed";
  const alarms = buckets(alarmsIn(view));
  return `${alarms === 0 ? "None" : number(alarms)} of ${count(judged, `past ${view.grain}`)} would have alarmed`;
}
