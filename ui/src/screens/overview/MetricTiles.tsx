// Drawn by hand, so that the first screen does not wait for the chart library.

import { Link } from "wouter";
import type { MetricView, Point } from "../../api/bindings";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Section } from "../../components/Page";
import { None } from "../../components/States";
import { bucketLabel, compact, number } from "../../lib/format";
import { firstThose } from "../../lib/lists";
import { routes } from "../../lib/routes";
import { useFold } from "../../lib/useFold";
import { HEALTH, METRIC_STATUS } from "../../lib/words";

const [WIDTH, HEIGHT] = [100, 40];

export function MetricTiles({ metrics }: { metrics: MetricView[] }) {
  const { shown, left, unfold } = useFold(
    firstThose(metrics, ({ segments }) => segments[0]?.status === "failed"),
    11,
  );
  return (
    <Section
      title="Watched metrics"
      action={
        left > 0 && (
          <Button small variant="quiet" onClick={unfold}>
            Show {number(left)} more
          </Button>
        )
      }
    >
      {metrics.length === 0 ? (
        <None>
          No metric is watched.{" "}
          <Link href={routes.metrics} className="link">
            Name a number
          </Link>{" "}
          that people rely on, such as daily sales.
        </None>
      ) : (
        <ul className="grid grid-cols-[repeat(auto-fill,minmax(15rem,1fr))] gap-3">
          {shown.map((metric) => (
            <li key={metric.name}>
              <Tile metric={metric} />
            </li>
          ))}
        </ul>
      )}
    </Section>
  );
}

function Tile({ metric }: { metric: MetricView }) {
  const [segment] = metric.segments;
  const points = segment?.points ?? [];
  const shown =
    (segment?.status === "failed" && points.findLast(({ anomalous }) => anomalous)) ||
    points.at(-1);
  return (
    <Link href={routes.metrics} data-row className="block space-y-1 card p-3 hover:bg-hover/60">
      <span className="flex items-center justify-between gap-2">
        <span className="truncate font-medium">
          {[metric.name, segment?.segment].filter(Boolean).join(", ")}
        </span>
        <Badge {...(segment ? METRIC_STATUS[segment.status] : HEALTH.unwatched)} />
      </span>
      <span className="flex h-7 items-baseline gap-2 text-xs text-muted">
        <span className="text-lg font-semibold text-ink tabular-nums">
          {shown?.value == null ? "–" : compact(shown.value)}
        </span>
        {shown && bucketLabel(shown.time, metric.grain === "hour", metric.timezone)}
      </span>
      <Sparkline points={points} />
    </Link>
  );
}

function Sparkline({ points }: { points: Point[] }) {
  const values = points.flatMap(({ value }) => value ?? []);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least || 1) / 8;
  const x = (place: number) => (place / Math.max(1, points.length - 1)) * WIDTH;
  const y = (value: number) =>
    HEIGHT * Math.min(1, Math.max(0, (most + margin - value) / (most - least + 2 * margin)));
  const along = (of: (point: Point) => number | null) =>
    points.flatMap((point, place) => {
      const value = of(point);
      return value === null ? [] : `${x(place)},${y(value)}`;
    });
  const line = {
    fill: "none",
    vectorEffect: "non-scaling-stroke",
    strokeLinecap: "round",
  } as const;
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      preserveAspectRatio="none"
      className="h-12 w-full overflow-visible"
    >
      <polygon
        points={[...along(({ high }) => high), ...along(({ low }) => low).reverse()].join(" ")}
        className="fill-accent/12"
      />
      <polyline
        {...line}
        points={along(({ value }) => value).join(" ")}
        strokeWidth={1.5}
        className="stroke-accent"
      />
      {along(({ anomalous, value }) => (anomalous ? value : null)).map((at) => (
        <path {...line} key={at} d={`M${at}h0.001`} strokeWidth={6} className="stroke-bad" />
      ))}
    </svg>
  );
}
