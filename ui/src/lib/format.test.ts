import { expect, test } from "vitest";
import * as format from "./format";

test("a number keeps the digits that matter at its size", () => {
  expect([1234567.89, 1234.567, 0.0012345].map(format.number)).toEqual([
    "1,234,568",
    "1,234.57",
    "0.00123",
  ]);
});

test("an error is a share of the right value", () => {
  expect(format.offBy(109.6, 100)).toBe("9.6% too high");
  expect(format.offBy(0, 80)).toBe("all of it missing");
  expect(format.offBy(-110, -100)).toBe("10% too low");
  expect(format.offBy(100_001, 100_000)).toBe("under 0.1% too high");
  expect(format.offBy(5, 0)).toBe("too high");
});

test("a time is told from now, in either direction", () => {
  const now = Date.parse("2026-03-10T12:00:00Z");
  expect(format.relativeTime("2026-03-10T12:00:05Z", now)).toBe("just now");
  expect(format.relativeTime("2026-03-10T11:00:00Z", now)).toBe("1 hour ago");
  expect(format.relativeTime("2026-03-13T11:59:00Z", now)).toBe("in 3 days");
});

test("a moment names its time zone", () => {
  expect(format.dateTime("2026-03-10T12:00:00Z")).toMatch(
    /^Mar 1[01], 2026.* \d+:\d\d\s[AP]M \S+$/,
  );
});

test("a duration is never rounded", () => {
  expect([86_400, 5_400, 61].map(format.duration)).toEqual(["1 day", "90 minutes", "61 seconds"]);
});

test("a bucket is named in its metric's zone", () => {
  expect(format.bucketLabel("2026-03-09T15:00:00Z", false, "Asia/Tokyo")).toBe("Mar 10");
});

test("neighbouring days fold into ranges, across a month's end", () => {
  const days = ["2026-03-01", "2026-02-28", "2026-03-05", "2026-03-01"];
  expect(format.dayRanges(days)).toBe("Feb 28 – Mar 1, Mar 5");
});

test("a command quotes what a shell would split", () => {
  expect(format.dbtCommand(["run", "-s", "orders+", "a b's"])).toBe(
    `dbt run -s orders+ 'a b'\\''s'`,
  );
});

test("a time taken keeps its two largest units", () => {
  expect([-3, 42, 3_599, 12_000, 86_460, 200_000].map(format.elapsed)).toEqual([
    "0 s",
    "42 s",
    "59 min",
    "3 h 20 min",
    "1 d",
    "2 d 7 h",
  ]);
});

test("a rise is a rise even below zero, and has no percentage from zero", () => {
  expect([format.percentChange(-50, -40), format.percentChange(0, 3)]).toEqual(["+20%", ""]);
});
