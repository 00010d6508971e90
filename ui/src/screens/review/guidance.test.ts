import { expect, test } from "vitest";
import type { Cause, PullState, Review, Stop } from "../../api/bindings";
import { guidance } from "./guidance";
import type { Machine } from "./deployment";
import { reviewOf } from "./testing";

const stop = { by: "Ana" } as Stop;
const cause = { kind: "requested" } as Cause;
const merged = { checkout: "merged" } as const;
const delivered = (state: PullState) =>
  ({ status: "approved", pull_request: { number: 7, url: "", state } }) as const;

test.each<[string, Review, Partial<Machine>]>([
  ["once a person has merged it", reviewOf({ autonomy: "L3" }), {}],
  ["at once", reviewOf({ autonomy: "L3", diff: null }, merged), {}],
  ["commit and run", reviewOf({ autonomy: "L4" }), {}],
  ["but the stop is pulled", reviewOf({ autonomy: "L4" }), { stop }],
  ["when a person presses Rerun", reviewOf({ status: "approved" }, merged), { stop }],
  ["on a machine with dbt", reviewOf({ status: "approved" }), { is_reviewer: true }],
  ["Merge pull request #7 on GitHub", reviewOf(delivered("open")), {}],
  ["until an owner signs", reviewOf({ ...delivered("open"), status: "pending" }), {}],
  ["Pull the dbt checkout", reviewOf(delivered("merged")), {}],
  ["ready to rerun", reviewOf(delivered("merged"), merged), {}],
  ["escalated to Ana", reviewOf({ status: "expired", escalated_to: ["Ana"] }), {}],
  ["so the request stays open", reviewOf({ status: "failed", cause }), {}],
  ["A change that fails", reviewOf({ status: "draft", cause }), {}],
])("it says “%s”", (words, review, machine) => {
  expect(guidance(review, { is_reviewer: false, stop: null, ...machine })).toContain(words);
});
