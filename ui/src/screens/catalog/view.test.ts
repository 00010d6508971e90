import { expect, test } from "vitest";
import { EVERYTHING, sortedBy, withValue } from "./view";

test("a filter that loses its last value is gone", () => {
  const filtered = withValue(EVERYTHING, "tag", "finance", true);
  expect(filtered.filters).toEqual({ tag: ["finance"] });
  expect(withValue(filtered, "tag", "finance", false)).toEqual(EVERYTHING);
});

test("the most read come first, until the heading is pressed again", () => {
  const once = sortedBy(EVERYTHING, "readers");
  expect([once.descending, sortedBy(once, "readers").descending]).toEqual([true, false]);
});
