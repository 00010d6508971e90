import clsx from "clsx";
import { useState } from "react";
import type { KeyboardEvent } from "react";
import {
  Area,
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  Rectangle,
  ReferenceDot,
  ReferenceLine,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { MetricView, Point } from "../api/bindings";
import { ticksOf } from "../lib/chartRange";
import { firstStop, stopAfter } from "../lib/explain";
import { bucketLabel, compact, number } from "../lib/format";

const TICK = { fill: "var(--color-faint)", fontSize: 12 };
const AXIS = 52;
const MARGIN = { top: 8, right: 16, bottom: 0, left: 0 };
const STILL = { isAnimationActive: false, activeDot: false } as const;

const bandOf = ({ low, high }: Point) => (low === null || high === null ? null : [low, high]);

type Picker = { name: string; picked?: string; onPick: (time: string) => void };

type Props = {
  metric: Pick<MetricView, "grain" | "timezone">;
  points: Point[];
  /** For amounts that add up, which are measured from zero. */
  bars?: boolean;
  unit?: string;
  /** Lets a point be chosen, by mouse or keyboard. */
  picker?: Picker;
};

/** A series against the range that its baseline expects. */
export default function BandChart({ picker, ...chart }: Props) {
  return picker ? <Pickable {...chart} picker={picker} /> : <Plot {...chart} />;
}

const labelOf = ({ grain, timezone }: Props["metric"], time: string) =>
  bucketLabel(time, grain === "hour", timezone);

/** Recharts' own keys start at the oldest point, and cannot choose one. */
function Pickable({ picker, ...chart }: Props & { picker: Picker }) {
  const { metric, points } = chart;
  const [stop, setStop] = useState<string | null>(null);
  const [isByKeys, setByKeys] = useState(false);
  const found = points.findIndex(({ time }) => time === stop);
  const place = found < 0 ? firstStop(points) : found;
  const point = points[place];
  if (!point) return null;
  const label = labelOf(metric, point.time);
  const along = place / Math.max(1, points.length - 1);
  const onPick = (time: string) => {
    setStop(time);
    picker.onPick(time);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const next = points[stopAfter(event.key, place, points.length) ?? -1];
    if (next) setStop(next.time);
    else if (event.key === "Enter" || event.key === " ") onPick(point.time);
    else return;
    setByKeys(true);
    event.preventDefault();
  };
  return (
    <div
      role="slider"
      tabIndex={0}
      aria-label={picker.name}
      aria-valuemin={1}
      aria-valuemax={points.length}
      aria-valuenow={place + 1}
      aria-valuetext={`${label}: ${valueOf(point)}${point.anomalous ? ", out of range" : ""}`}
      onKeyDown={onKeyDown}
      onFocus={({ target }) => setByKeys(target.matches(":focus-visible"))}
      onBlur={() => setByKeys(false)}
      onPointerMove={() => setByKeys(false)}
      className="relative h-full rounded-md outline-offset-2 **:cursor-pointer **:outline-none"
    >
      <Plot {...chart} picker={{ ...picker, onPick }} cursor={isByKeys ? point.time : undefined} />
      {isByKeys && (
        <div
          className={clsx(
            "absolute top-2 whitespace-nowrap",
            along > 0.5 ? "-ml-3 -translate-x-full" : "ml-3",
          )}
          style={{ left: `calc(${AXIS}px + (100% - ${AXIS + MARGIN.right}px) * ${along})` }}
        >
          <Reading point={point} label={label} hint="← → to move, Enter to explain" />
        </div>
      )}
    </div>
  );
}

/** `cursor` is the time that the keyboard is on. */
function Plot({ metric, points, bars, unit, picker, cursor }: Props & { cursor?: string }) {
  const label = (time: string) => labelOf(metric, time);
  const ticks = ticksOf(points, bars);
  const [bottom, top] = [Math.min(...ticks), Math.max(...ticks)];
  // A range that fills the chart would read as a highlighted period.
  const drawnBand = (point: Point) =>
    (point.low ?? top) < bottom && (point.high ?? bottom) > top ? null : bandOf(point);
  return (
    <ResponsiveContainer width="100%" height="100%">
      <ComposedChart
        data={points}
        accessibilityLayer={!picker}
        onClick={({ activeLabel }) =>
          typeof activeLabel === "string" && picker?.onPick(activeLabel)
        }
        margin={MARGIN}
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis
          dataKey="time"
          tickFormatter={label}
          minTickGap={48}
          tick={TICK}
          tickLine={false}
          stroke="var(--color-line-strong)"
        />
        <YAxis
          domain={[bottom, top]}
          ticks={ticks}
          allowDataOverflow
          padding={bars ? undefined : { top: 6, bottom: 6 }}
          tickFormatter={compact}
          width={AXIS}
          tick={TICK}
          tickLine={false}
          axisLine={false}
        />
        <Area
          {...STILL}
          dataKey={drawnBand}
          type={bars ? "step" : "linear"}
          stroke="none"
          fill="var(--color-accent)"
          fillOpacity={0.14}
        />
        {bars ? (
          <Bar
            isAnimationActive={false}
            dataKey="value"
            maxBarSize={16}
            shape={({ x, y, width, height, payload }) => (
              <Rectangle
                {...{ x, y, width, height }}
                radius={[2, 2, 0, 0]}
                fill={(payload as Point).anomalous ? "var(--color-bad)" : "var(--color-accent)"}
              />
            )}
          />
        ) : (
          <Line
            {...STILL}
            dataKey="value"
            stroke="var(--color-accent)"
            strokeWidth={1.5}
            dot={false}
          />
        )}
        {cursor && <ReferenceLine x={cursor} stroke="var(--color-muted)" strokeDasharray="3 3" />}
        {picker?.picked && <ReferenceLine x={picker.picked} stroke="var(--color-ink)" />}
        {points.map(
          ({ time, value, anomalous }) =>
            anomalous &&
            !bars &&
            value !== null && (
              <ReferenceDot
                key={time}
                x={time}
                y={value}
                r={4}
                fill="var(--color-bad)"
                stroke="var(--color-raised)"
              />
            ),
        )}
        <Tooltip
          active={cursor ? false : undefined}
          isAnimationActive={false}
          cursor={{ stroke: "var(--color-line-strong)" }}
          content={({ label: time }) => {
            const point = points.find((point) => point.time === time);
            return point && <Reading point={point} label={label(point.time)} unit={unit} />;
          }}
        />
      </ComposedChart>
    </ResponsiveContainer>
  );
}

const valueOf = ({ value }: Point) => (value === null ? "No value" : number(value));

type ReadingProps = { point: Point; label: string; unit?: string; hint?: string };

function Reading({ point, label, unit, hint }: ReadingProps) {
  const band = bandOf(point);
  return (
    <div className="card px-2.5 py-1.5 text-xs shadow-md">
      <p className="text-muted">{label}</p>
      <p className="text-sm font-semibold">
        {valueOf(point)} {unit}
      </p>
      <p className="text-muted">
        {band ? `Expected ${band.map(number).join(" to ")}` : "Still learning"}
      </p>
      {hint && <p className="text-faint">{hint}</p>}
    </div>
  );
}
