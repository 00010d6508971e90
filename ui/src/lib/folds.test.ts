import { expect, test } from "vitest";
import { stretchesOf } from "./folds";

const rowsOf = (picture: string) => [...picture].map((mark) => ({ changed: mark === "x" }));

const draw = (picture: string) =>
  stretchesOf(rowsOf(picture))
    .map(({ start, end, folded }) => (folded ? `[${end - start}]` : picture.slice(start, end)))
    .join("");

test("three lines stay on each side of a change", () => {
  expect(draw("........x..........x.......")).toBe("[5]...x...[4]...x...[4]");
});

test("a fold that would hide only a few lines is not made", () => {
  expect(draw("......x.........x")).toBe("......x.........x");
});

test("no change is ever folded, and no row is lost, wherever two changes fall", () => {
  for (let first = 0; first < 24; first++) {
    for (let second = first; second < 24; second++) {
      const rows = Array.from({ length: 24 }, (_, at) => ({
        changed: at === first || at === second,
      }));
      const stretches = stretchesOf(rows);
      const rowsIn = (list: typeof stretches) => list.flatMap((s) => rows.slice(s.start, s.end));
      expect(rowsIn(stretches)).toEqual(rows);
      expect(rowsIn(stretches.filter((s) => s.folded)).some((row) => row.changed)).toBe(false);
    }
  }
});
