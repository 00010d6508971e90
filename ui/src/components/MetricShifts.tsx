// How a change moves the watched metrics.

import type { RehearsedValue, SegmentShift } from "../api/bindings";
import { bucketName, number, percentChange, signed } from "../lib/format";
import { Figures } from "./Figures";
import { Section } from "./Page";

function moves(before: number, after: number): string[] {
  return [number(before), number(after), signed(after - before), percentChange(before, after)];
}

const MOVES = ["Before", "After", "Change", "In percent"];

export function MetricShifts({
  segments,
  metrics,
}: {
  segments: SegmentShift[];
  metrics: RehearsedValue[];
}) {
  return (
    <>
      {segments.length > 0 && (
        <Section title="Metrics by segment" detail="The mean of the buckets that change">
          <Figures
            columns={["Metric", "Buckets", ...MOVES]}
            rows={segments.map(({ metric, segment, buckets, before, after }) => [
              segment === null ? metric : `${metric} · ${segment}`,
              number(buckets),
              ...moves(before, after),
            ])}
          />
        </Section>
      )}
      {metrics.length > 0 && (
        <Section title="Metrics" detail="The values that change, the largest change first">
          <Figures
            columns={["Metric", ...MOVES]}
            rows={metrics.map((value) => [bucketName(value), ...moves(value.now, value.after)])}
          />
        </Section>
      )}
    </>
  );
}
