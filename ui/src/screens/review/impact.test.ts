import { expect, test } from "vitest";
import type { AssetKind, Hit, Rehearsal } from "../../api/bindings";
import { audienceOf, effectOf, remarksOn } from "./impact";

const hit = (kind: AssetKind, name: string) => ({ kind, name }) as Hit;

function moving(...pairs: [now: number, after: number][]) {
  const value = { metric: "sales", segment: "West", label: "2026-03-01" };
  return { metrics: pairs.map(([now, after]) => ({ ...value, now, after })) } as Rehearsal;
}

test("the audience is what people open, and not the layers under it", () => {
  const assets = [hit("model", "m"), hit("dataset", "d"), hit("chart", "c"), hit("report", "R")];
  expect(audienceOf({ assets })).toBe("R");
  const many = [..."ABCD"].map((name) => hit("dashboard", name));
  expect(audienceOf({ assets: many })).toBe("A, B, C and others");
});

test("the effect counts only the values that move", () => {
  expect(effectOf(moving([5, 5]))).toBeNull();
  expect(effectOf(moving([1200, 1000], [5, 5], [3, 4]))).toBe(
    "The value of sales (West) for 2026-03-01 changes from 1,200 to 1,000. So does 1 other value.",
  );
});

test("the present value is not called wrong for differing from a fix that is further off", () => {
  expect(remarksOn({ now: 110, after: 100, expected: 101 }, true).now).toBe("10 too high");
  expect(remarksOn({ now: 110, after: 1000, expected: 100 }, false)).toEqual({
    now: "10% above usual",
    after: "900% above usual",
    isSuspect: true,
  });
  expect(remarksOn({ now: 110, after: 1000, expected: null }, false).now).toBeNull();
});
