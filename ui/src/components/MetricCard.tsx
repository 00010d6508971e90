import type { ReactNode } from "react";
import { lazy, Suspense, useRef, useState } from "react";
import type { MetricView, SegmentView } from "../api/bindings";
import { isExplainable } from "../lib/explain";
import { bucketLabel } from "../lib/format";
import { METRIC_STATUS } from "../lib/words";
import { useHasWarehouse } from "../lib/workspace";
import { Badge } from "./Badge";
import { ChartLegend } from "./ChartLegend";
import { ExplanationPanel } from "./Explanation";
import { Select } from "./Fields";
import { Loading, None, Notice } from "./States";

const BandChart = lazy(() => import("./BandChart"));

type Props = {
  metric: MetricView;
  /** It is not saved yet, so the engine cannot explain it. */
  isPreview?: boolean;
  /** Its incident woke nobody, so being out of range is no alarm. */
  isCalm?: boolean;
  actions?: (segment: SegmentView | undefined) => ReactNode;
  /** Goes under the chart. */
  children?: ReactNode;
};

const nameOf = ({ segment }: SegmentView) => segment ?? "All";

export function MetricCard({ metric, isPreview, isCalm, actions, children }: Props) {
  const [chosen, setChosen] = useState<string | null>(null);
  const segment = metric.segments.find((each) => nameOf(each) === chosen) ?? metric.segments[0];
  const options = metric.segments.map((each): [string, string] => [
    nameOf(each),
    each.status === "failed" ? `${nameOf(each)} (out of range)` : nameOf(each),
  ]);
  const [pick, setPick] = useState<{ segment: string | null; time: string } | null>(null);
  // The segments change places after a check, and a pick belongs to its own.
  const picked = pick && pick.segment === segment?.segment ? pick : null;
  const canExplain = useHasWarehouse() && !isPreview && isExplainable(metric);
  const chart = useRef<HTMLDivElement>(null);
  const closeExplanation = () => {
    setPick(null);
    chart.current?.querySelector<HTMLElement>("[role=slider]")?.focus({ preventScroll: true });
  };
  return (
    <figure
      onKeyDown={({ key }) => key === "Escape" && picked && closeExplanation()}
      className="space-y-2 card p-3"
    >
      <figcaption className="flex min-h-8 flex-wrap items-center gap-2 [&>a]:block [&>a]:max-w-48 [&>a]:truncate [&>a]:leading-7.5">
        <span className="truncate font-semibold">
          {metric.name}
          {options.length === 1 && segment?.segment && ` for ${segment.segment}`}
        </span>
        <span className="shrink-0 text-muted">by {metric.grain}</span>
        {segment && (
          <Badge
            {...METRIC_STATUS[segment.status]}
            {...(isCalm && segment.status === "failed" && { tone: "neutral" })}
          />
        )}
        <span className="mr-auto" />
        {segment && options.length > 1 && (
          <span className="max-w-56 shrink-0">
            <Select
              label="Segment"
              options={options}
              value={nameOf(segment)}
              onChange={(name) => {
                setChosen(name);
                setPick(null);
              }}
            />
          </span>
        )}
        {actions?.(segment)}
      </figcaption>
      {metric.problem && <Notice tone="warn">{metric.problem}</Notice>}
      {segment && segment.points.length > 0 ? (
        <>
          <div ref={chart} className="h-48">
            <Suspense fallback={<Loading />}>
              <BandChart
                metric={metric}
                points={segment.points}
                picker={
                  canExplain
                    ? {
                        name: `Explain a point of ${metric.name}`,
                        picked: picked?.time,
                        onPick: (time) => setPick({ segment: segment.segment, time }),
                      }
                    : undefined
                }
              />
            </Suspense>
          </div>
          <ChartLegend value="Actual" range="Expected range" outlier="Out of range">
            {canExplain && "Click a point to explain it · "}Times in {metric.timezone}
          </ChartLegend>
          {picked && (
            <ExplanationPanel
              key={picked.time}
              bucket={{ metric: metric.name, ...picked }}
              label={bucketLabel(picked.time, metric.grain === "hour", metric.timezone)}
              onClose={closeExplanation}
            />
          )}
        </>
      ) : (
        !metric.problem && <None>No values yet. The next check reads this metric’s history.</None>
      )}
      {children}
    </figure>
  );
}
