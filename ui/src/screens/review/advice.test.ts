import { expect, test } from "vitest";
import type { Cause, Choice, Proposal } from "../../api/bindings";
import { adviceOf, modelsToEdit, previewOf } from "./advice";
import { guidance } from "./guidance";
import { offersOf } from "./offers";
import { reviewOf } from "./testing";

const edit: Choice = {
  label: "Count it",
  value: 9,
  changes: [{ path: "a", before: "", after: "b" }],
};
const stay: Choice = { label: "Leave it", value: 4, changes: [] };
const laptop = { is_reviewer: false, stop: null };
const advice = (kind: Cause["kind"], ...options: Choice[]) =>
  reviewOf({
    status: "advice",
    diff: null,
    cause: { kind, asset: "model.shop.orders" } as Cause,
    options,
  });

test.each([
  [
    "question",
    advice("new_category", edit, stay),
    "Choose an option",
    { choose: true, write: true },
  ],
  ["no_edit", advice("new_category", stay), "write a fix", { choose: false, write: true }],
  ["no_fault", advice("no_fault_found"), "If the data was right", { close: true, write: false }],
])("advice of the kind %s has its own way on", (kind, review, words, offers) => {
  expect(adviceOf(review.proposal)).toBe(kind);
  expect(guidance(review, laptop)).toContain(words);
  expect(offersOf(review, laptop)).toMatchObject(offers);
});

test("nothing is chosen or written without dbt, or once the advice is replaced", () => {
  const review = advice("new_category", edit, stay);
  const none = { choose: false, write: false };
  expect(offersOf(review, { ...laptop, is_reviewer: true })).toMatchObject(none);
  expect(offersOf(reviewOf({ ...review.proposal, status: "superseded" }), laptop)).toMatchObject(
    none,
  );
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
