import { expect, test } from "vitest";
import type { Metric, Point, SegmentView } from "../../api/bindings";
import { alarmsIn, describeAlarms, withSensitivity } from "./sensitivity";

const point = (day: number, anomalous: boolean, low: number | null = 1): Point => ({
  time: `2026-03-0${day}T00:00:00Z`,
  value: 2,
  expected: low,
  low,
  high: low,
  anomalous,
});
const segment = (segment: string, ...points: Point[]): SegmentView => ({
  segment,
  status: "passed",
  points,
});

test("normal is sent as nothing", () => {
  const metric: Metric = { name: "sales", asset: "orders", grain: "day", sensitivity: "high" };
  expect(JSON.stringify(withSensitivity(metric, "normal"))).not.toContain("sensitivity");
  expect(withSensitivity(metric, "low")).toEqual({ ...metric, sensitivity: "low" });
});

test("a day counts once across segments, and not while the baseline was learning", () => {
  const segments = [
    segment("north", point(1, false, null), point(2, true), point(3, false), point(4, false)),
    segment("south", point(2, true), point(3, true)),
  ];
  const view = { grain: "day", segments } as const;
  expect(describeAlarms(view)).toBe("2 of 3 past days would have alarmed");
  expect(alarmsIn(view).map(({ segment }) => segment)).toEqual(["south", "north", "south"]);
});

test("no history is not called no alarms", () => {
  const segments = [segment("north", point(1, false, null))];
  expect(describeAlarms({ grain: "day", segments })).toContain("too little history");
});
