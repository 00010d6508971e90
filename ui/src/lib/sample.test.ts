import { expect, test } from "vitest";
import { captionOf, isNumeric } from "./sample";

const sample = {
  columns: ["amount", "day", "rate", "email"],
  masked: ["email"],
  rows: [
    ["-4.50", "2026-09-01", null, "***"],
    [null, "2026-09-02", null, "***"],
  ],
};

test("the caption says that rows are not stored, and what is masked", () => {
  expect(captionOf(sample)).toMatch(/^2 sample rows, read live .* not stored\. .*: email\.$/);
  expect(captionOf({ ...sample, masked: [] })).not.toContain("Masked");
});

test("only a column of numbers is set as one", () => {
  expect([0, 1, 2, 3].map((place) => isNumeric(sample, place))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});
