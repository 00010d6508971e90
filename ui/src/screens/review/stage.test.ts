import { expect, test } from "vitest";
import type { Checkout, Proposal, ProposalStatus, Run } from "../../api/bindings";
import { stageOf } from "./stage";
import { ran, reviewOf } from "./testing";

const stage = (proposal: Partial<Proposal>, checkout: Checkout, isStopped = false) =>
  stageOf(reviewOf(proposal).proposal, checkout, isStopped);

test.each<[ProposalStatus, Checkout, Run | null, string, boolean]>([
  // Merging without a signature skips no step.
  ["pending", "merged", null, "Sign", false],
  ["approved", "unmerged", null, "Merge", false],
  ["approved", "merged", null, "Rerun", false],
  ["approved", "moved", null, "Merge", true],
  ["running", "merged", ran(true), "Verify", false],
  ["failed", "merged", ran(false), "Rerun", true],
  ["failed", "merged", ran(true), "Verify", true],
  ["rolled_back", "unmerged", ran(true), "Verify", true],
  ["changes_requested", "unmerged", null, "Sign", true],
  ["expired", "unmerged", null, "Sign", true],
  // Later commits to the same files do not take a finished fix back a step.
  ["done", "moved", ran(true), "finished", false],
])("a proposal that is %s and %s", (status, checkout, run, step, stuck) => {
  expect(stage({ status, run }, checkout)).toMatchObject({ step, stuck });
});

test("a fix that is only a rerun has no merge", () => {
  const { steps, step } = stage({ status: "approved", diff: null }, "merged");
  expect(steps).not.toContain("Merge");
  expect(step).toBe("Rerun");
});

test("a level stands in for the signatures until the stop is pulled", () => {
  expect(stage({ autonomy: "L3" }, "merged")).toMatchObject({ step: "Rerun", level: "L3" });
  expect(stage({ autonomy: "L3" }, "merged", true)).toMatchObject({ step: "Sign", level: null });
});

test("the stop does not change what a fix ran under", () => {
  expect(stage({ status: "done", autonomy: "L4", run: ran(true) }, "merged", true).level).toBe(
    "L4",
  );
});
