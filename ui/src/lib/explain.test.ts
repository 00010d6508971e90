import { expect, test } from "vitest";
import type { Metric } from "../api/bindings";
import { changeOf, firstStop, isExplainable, stopAfter } from "./explain";

test("only a metric that is read from a table can be explained", () => {
  const asset = "model.shop.orders";
  const pushed: Metric = { name: "sales", asset: "orders", grain: "day" };
  const definition = { ...pushed, value: "sum(amount)" };
  expect(isExplainable({ asset, definition })).toBe(true);
  expect(isExplainable({ asset, definition: pushed })).toBe(false);
  expect(isExplainable({ asset, definition: null })).toBe(false);
  expect(isExplainable({ asset: null, definition })).toBe(false);
});

test("the keyboard starts on the newest outlier, or else the newest point", () => {
  const points = (...flags: boolean[]) => flags.map((anomalous) => ({ anomalous }));
  expect(firstStop(points(true, true, false))).toBe(1);
  expect(firstStop(points(false, false, false))).toBe(2);
});

test.each([
  ["ArrowLeft", 0, 0],
  ["ArrowRight", 3, 4],
  ["PageUp", 5, 9],
  ["Home", 9, 0],
  ["End", 0, 9],
  ["Tab", 3, null],
])("%s goes from %d to %s", (key, from, to) => {
  expect(stopAfter(key, from, 10)).toBe(to);
});

test("a change from nothing has no percentage", () => {
  expect(changeOf({ value: 2800, expected: 4000 })).toBe("−1,200 (30%)");
  expect(changeOf({ value: 5, expected: 0 })).toBe("+5");
  expect(changeOf({ value: 5, expected: 5 })).toBe("0");
});
