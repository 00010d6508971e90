import { expect, test } from "vitest";
import type { Rerun, Step } from "../../api/bindings";
import { effectOfStep } from "../../lib/rerun";
import { removalsOf, rowsRemoved, whatIsRemoved } from "./removal";

function stepOf(name: string, rows?: number): Step {
  const asset = `model.shop.${name}`;
  const removes = rows
    ? { asset, rows, column: "at", from: "timestamp '2026-06-22 00:00:00'" }
    : undefined;
  return { asset, method: { kind: "run" }, updates_rows: false, removes };
}

const steps = [stepOf("lines", 1412), stepOf("totals"), stepOf("orders", 1)];
const rerun = { commands: [["run"]], binding: { steps } } as Rerun;

test("every table that loses rows is counted", () => {
  const removals = removalsOf({ rerun });
  expect(rowsRemoved(removals)).toBe("1,413 rows");
  expect(whatIsRemoved(removals)).toBe("1,412 rows from lines and 1 row from orders");
  expect(removalsOf({ rerun: { ...rerun, binding: undefined } })).toEqual([]);
});

test("its step says what goes and what stays", () => {
  expect(effectOfStep(stepOf("lines", 1412))).toMatch(/1,412 rows .* `at` is before 2026-06-22/);
  expect(effectOfStep(stepOf("totals"))).toContain("ordinary run");
});
