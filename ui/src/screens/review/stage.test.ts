import { expect, test } from "vitest";
import type { Approval, Checkout, ProposalStatus, Run } from "../../api/bindings";
import { stageOf } from "./stage";

const approval = {} as Approval;
const ran = (succeeded: boolean) => ({ succeeded }) as Run;

test.each<[ProposalStatus, Checkout, Run | null, string, boolean]>([
  ["approved", "unmerged", null, "Merge", false],
  ["approved", "merged", null, "Rerun", false],
  ["approved", "moved", null, "Merge", true],
  ["running", "merged", ran(true), "Verify", false],
  ["failed", "merged", ran(false), "Rerun", true],
  ["failed", "merged", ran(true), "Verify", true],
  ["expired", "unmerged", null, "Merge", true],
  // Later commits to the same files do not take a finished fix back a step.
  ["done", "moved", ran(true), "finished", false],
])("a signed proposal that is %s and %s", (status, checkout, run, step, stuck) => {
  expect(stageOf({ status, approval, run }, checkout)).toEqual({ step, stuck });
});

test("merging without a signature skips no step", () => {
  expect(stageOf({ status: "pending", approval: null, run: null }, "merged").step).toBe("Sign");
});
