import { expect, test } from "vitest";
import { filterOf, isNarrowed, lastDays, NO_SEARCH, searchIn } from "./search";

test("a range of days holds the whole of its last day, in the reader’s zone", () => {
  expect(filterOf({ ...NO_SEARCH, from: "2026-10-25", to: "2026-10-31" })).toMatchObject({
    since: new Date(2026, 9, 25).toISOString(),
    until: new Date(2026, 10, 1).toISOString(),
  });
});

test("blank and malformed fields filter nothing", () => {
  const filter = filterOf(searchIn(new URLSearchParams("text=+&topic=toString&from=soon")));
  expect(Object.values(filter).filter(Boolean)).toEqual([]);
});

test("a page number is no part of the search", () => {
  expect(isNarrowed(searchIn(new URLSearchParams("page=2")))).toBe(false);
});

test("the last seven days end today", () => {
  const now = new Date(2026, 0, 3, 23, 30).getTime();
  expect(lastDays(7, now)).toEqual({ from: "2025-12-28", to: "2026-01-03" });
});
