import { expect, test } from "vitest";

import { figuresOf, hasSomethingToShow, rowsInWords } from "./data";

const SAME = { key: [], window: null, added: 0, removed: 0, changed: 0, columns: [] };

test("rows are told by their key, and a window is always stated", () => {
  expect(rowsInWords({ ...SAME, key: ["id"], added: 2, changed: 1200 })).toBe(
    "Rows by id: 2 added and 1,200 changed.",
  );
  const windowed = { ...SAME, window: { column: "at", from: "2026-03-01T00:00:00Z" } };
  expect(rowsInWords(windowed)).toBe(
    "No row differs. Compared only where at is 2026-03-01 or later.",
  );
  expect([SAME, windowed].map(hasSomethingToShow)).toEqual([false, true]);
});

test("a figure shows both sides only where it moves", () => {
  const after = { nulls: 0, distinct: 3, mean: null };
  const column = { name: "tier", differing: 4, after };
  expect(figuresOf({ ...column, before: { ...after, nulls: 4 } })).toEqual(["4 → 0", "3", ""]);
  expect(figuresOf({ ...column, before: null })).toEqual(["0", "3", ""]);
});
