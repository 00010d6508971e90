import { expect, test } from "vitest";
import { effectOfMethod, openingOf } from "./rerun";

test("a repair says which rows it replaces, and that it keeps the others", () => {
  const repair = { kind: "repair" as const, key: ["id"], rebuilt: "", reshapes: false };
  expect(effectOfMethod({ ...repair, window: { column: "day", from: "20260901" } })).toBe(
    "Only rows whose `day` is `20260901` or later are replaced. Older history is kept.",
  );
  const window = { column: "at", from: "timestamp '2026-09-01 00:00:00'" };
  expect(effectOfMethod({ ...repair, window })).toContain("is 2026-09-01 or later");
  expect(effectOfMethod({ ...repair, window: null, reshapes: true })).toMatch(
    /whose `id` .* The rest is kept\. Its columns change/,
  );
});

test("only a long command is folded, onto one line", () => {
  expect(openingOf("dbt run --select orders")).toBeNull();
  expect(openingOf(`dbt run-operation ${"select\n".repeat(99)}`)).toMatch(/^dbt run-op.{1,120}…$/);
});
