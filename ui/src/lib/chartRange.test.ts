import { expect, test } from "vitest";
import type { Point } from "../api/bindings";
import { ticksOf } from "./chartRange";

function point(value: number | null, low: number | null, high: number | null, anomalous = false) {
  return { time: "", value, expected: null, low, high, anomalous } satisfies Point;
}

test("a wide early range does not flatten the line", () => {
  const points = [point(100, -900, 900), point(110, 0, 500), point(104, 95, 112)];
  expect(ticksOf([...points, point(130, 96, 114, true)])).toEqual([90, 100, 110, 120, 130]);
});

test("an early point that left its range is shown with that range", () => {
  const ticks = ticksOf([point(0, 300, 400, true), point(10, 5, 15)]);
  expect([ticks[0], ticks.at(-1)]).toEqual([0, 400]);
});

test("a flat or empty series still has an axis", () => {
  expect(ticksOf([point(0, null, null)])).toEqual([0, 0.5]);
  expect(ticksOf([point(null, null, null)])).toEqual([0, 1]);
});
