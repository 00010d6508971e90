import { expect, test } from "vitest";
import type { Cause, Choice, Proposal } from "../../api/bindings";
import { adviceOf, modelsToEdit, previewOf } from "./advice";

const edit: Choice = {
  label: "Count it",
  value: 9,
  changes: [{ path: "a", before: "", after: "b" }],
};
const stay: Choice = { label: "Leave it", value: 4, changes: [] };

test.each<[string, Cause["kind"], Choice[]]>([
  ["question", "new_category", [edit, stay]],
  ["no_edit", "new_category", [stay]],
  ["no_fault", "no_fault_found", []],
])("advice is of the kind %s", (expected, kind, options) => {
  expect(adviceOf({ status: "advice", cause: { kind } as Cause, options })).toBe(expected);
});

test("only models can be edited, and those at fault come first", () => {
  const proposal = {
    cause: { asset: "source.shop.raw.orders" },
    evidence: [
      { asset: "model.shop.cleared", at_fault: false },
      { asset: "model.shop.facts", at_fault: true },
    ],
    blast_radius: { assets: [{ id: "model.shop.staged" }, { id: "model.shop.facts" }] },
  } as Proposal;
  expect(modelsToEdit(proposal)).toEqual(
    ["facts", "staged", "cleared"].map((name) => `model.shop.${name}`),
  );
});

test.each([
  ["a\nb\nc\n", "a\nx\ny\nc\n", "1=1 2~2 ~3 3=4"],
  ["a\r\na\r\n", "a\r\n", "1=1 2~"],
  [null, "a\n", "~1"],
])("a preview of %j to %j keeps every line in its place", (before, after, expected) => {
  const { rows } = previewOf({ path: "orders.sql", before, after });
  const shown = rows.map(
    (row) => `${row.old?.number ?? ""}${row.changed ? "~" : "="}${row.new?.number ?? ""}`,
  );
  expect(shown.join(" ")).toBe(expected);
});
