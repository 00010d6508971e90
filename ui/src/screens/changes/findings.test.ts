import { expect, test } from "vitest";
import type { ChangeReview, ColumnChange, ModelChange, Reached, Risk } from "../../api/bindings";
import { differingRows, isUnchanged, reasonsFor, summaryOf, verdictOf } from "./findings";

const reached = (id: string, is_certain = true) => ({ id, is_certain }) as Reached;

function model(name: string, rest: Partial<ModelChange> = {}) {
  const usual = { change: "edited", failure: null, breaks: [], columns: [], risks: [] };
  return { asset: { name }, needs_full_refresh: false, ...usual, ...rest } as ModelChange;
}

function review(rest: Partial<ChangeReview>): ChangeReview {
  const empty = { models: [], broken: [], metrics: [], owners: [], files: [], unknown: [] };
  const usual = { base: "main", head: "tidy", signed_fix: null, broken_metrics: [] };
  return { verdict: "safe", ...usual, ...empty, ...rest };
}

test("what could not be told never passes for safe, or for no change", () => {
  const unknown = ["No warehouse is connected."];
  expect(verdictOf(review({ unknown }))).toBe("unknown");
  expect(verdictOf(review({ unknown, verdict: "risky" }))).toBe("unknown");
  expect(verdictOf(review({ unknown, verdict: "breaking" }))).toBe("breaking");
  expect(isUnchanged(review({ unknown }))).toBe(false);
  expect(isUnchanged(review({}))).toBe(true);
});

test("the summary keeps what breaks apart from what may", () => {
  const [sales, app] = [reached("sales"), reached("app", false)];
  const models = [model("orders", { failure: "No such column" })];
  expect(summaryOf(review({ verdict: "breaking", models, broken: [sales, app] }))).toBe(
    "orders would not build, 1 dashboard or app would break and 1 more may break.",
  );
  expect(summaryOf(review({ verdict: "breaking", broken: [app] }))).toBe(
    "1 dashboard or app may break.",
  );
  expect(summaryOf(review({ verdict: "breaking", broken_metrics: ["sales"] }))).toBe(
    "1 metric could no longer be read.",
  );
});

test("a model that only needs a full refresh is not said to fail", () => {
  const breaks = [reached("sales")];
  const models = [model("orders", { failure: "No such column", needs_full_refresh: true, breaks })];
  expect(summaryOf(review({ verdict: "breaking", models }))).toBe(
    "orders would need a full refresh.",
  );
  expect(reasonsFor("sales", models)).toEqual(["orders would need a full refresh"]);
});

test("the summary counts only the risks that the base did not have", () => {
  const risks = [{ is_new: true }, { is_new: false }] as Risk[];
  expect(summaryOf(review({ verdict: "risky", models: [model("orders", { risks })] }))).toBe(
    "Nothing breaks today. It brings in 1 new risk.",
  );
});

test("the summary counts the models whose rows change", () => {
  const models = [model("orders", { rows_changed: 40 }), model("stores", { rows_changed: 0 })];
  expect(summaryOf(review({ verdict: "changes_numbers", models }))).toBe(
    "Nothing breaks, but numbers move. It changes rows in 1 model.",
  );
});

test("rows that differ are named where the counts do not show them", () => {
  const rows = { rows_before: 100, rows_changed: 20 };
  expect(differingRows(model("orders", { ...rows, rows_after: 100 }))).toBe(20);
  expect(differingRows(model("orders", { ...rows, rows_after: 80 }))).toBeNull();
});

test("a broken asset is traced to each change that breaks it", () => {
  const breaks = [reached("sales")];
  const columns = [
    { name: "amount", kind: "removed", breaks },
    { name: "channel", kind: "renamed", breaks: [reached("other")] },
  ] as ColumnChange[];
  const models = [
    model("orders", { columns }),
    model("daily", { failure: "No such column", breaks }),
    model("stores", { change: "moved", breaks }),
  ];
  expect(reasonsFor("sales", models)).toEqual([
    "orders.amount is removed",
    "daily would not build",
    "stores is moved",
  ]);
});
