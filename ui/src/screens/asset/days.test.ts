import { expect, test } from "vitest";
import { daysOf, nullLanes } from "./days";

const day = (at: string, null_shares: Record<string, number> = {}) => ({
  at,
  rows: 1,
  age: null,
  null_shares,
});
const NOW = Date.parse("2026-03-20T01:00:00Z");

test("a day without a check stays a gap, and a table without any has two empty weeks", () => {
  const story = {
    rows_a_day: [],
    events: [],
    days: [day("2026-03-18T23:59:00Z"), day("2026-03-20T00:30:00Z")],
  };
  expect(
    daysOf(story, NOW)
      .slice(-3)
      .map(({ check }) => Boolean(check)),
  ).toEqual([true, false, true]);
  expect(daysOf({ ...story, days: [] }, NOW)).toHaveLength(14);
});

test("the column whose nulls moved comes before the one that has most", () => {
  expect(nullLanes([day("", { note: 0.9 }), day("", { note: 0.9, country: 0.1 })])).toEqual([
    "country",
    "note",
  ]);
});
