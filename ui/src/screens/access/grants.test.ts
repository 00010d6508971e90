import { expect, test } from "vitest";
import type { GrantState, GrantView, ProposalStatus } from "../../api/bindings";
import { canRevoke, grouped } from "./grants";

test("a grant that could not be checked is listed with the outlived, and never as active", () => {
  const states: GrantState[] = ["revoked", "active", "unknown", "outlived"];
  expect(grouped(states.map((state) => ({ state })))).toEqual([
    ["Needs attention", [{ state: "unknown" }, { state: "outlived" }]],
    ["Active", [{ state: "active" }]],
    ["Ended", [{ state: "revoked" }]],
  ]);
});

test.each<[GrantState, ProposalStatus, ProposalStatus | null, boolean]>([
  ["active", "done", null, true],
  ["unknown", "done", null, true],
  ["unknown", "expired", null, true],
  ["outlived", "done", "rejected", true],
  ["outlived", "done", "pending", false],
  ["signed", "approved", null, false],
  ["revoked", "done", "done", false],
])("revoking one that is %s and %s, after a revoke that is %s", (state, status, revoke, can) => {
  const view = {
    state,
    proposal: { is_under_way: status === "approved" },
    revoke: revoke && { is_under_way: revoke === "pending" },
  } as GrantView;
  expect(canRevoke(view)).toBe(can);
});
