import { expect, test } from "vitest";
import type { ProposalSummary, Review, Stop } from "../../api/bindings";
import { offersOf } from "./offers";
import type { Machine } from "./deployment";
import { ran, reviewOf } from "./testing";

const stop = { by: "Ana" } as Stop;

function offered(review: Review, machine: Partial<Machine> = {}) {
  const offers = offersOf(review, { is_reviewer: false, stop: null, ...machine });
  return Object.entries(offers).flatMap(([name, isOffered]) => (isOffered ? name : []));
}

test("a reviewer’s machine only decides", () => {
  const machine = { is_reviewer: true };
  expect(offered(reviewOf({}), machine)).toEqual(["sign", "turnDown"]);
  expect(offered(reviewOf({ status: "approved" }), machine)).toEqual(["turnDown"]);
  expect(offered(reviewOf({ status: "failed", run: ran(false) }), machine)).toEqual([]);
});

test("the stop lets a signed fix run, and not one that rests on a level", () => {
  const merged = { checkout: "merged" } as const;
  expect(offered(reviewOf({ status: "approved" }, merged), { stop })).toContain("rerun");
  expect(offered(reviewOf({ autonomy: "L3" }, merged))).toContain("rerun");
  expect(offered(reviewOf({ autonomy: "L3" }, merged), { stop })).not.toContain("rerun");
});

test("only L4 commits an unsigned fix", () => {
  expect(offered(reviewOf({ autonomy: "L3" }))).toEqual(["sign", "turnDown", "edit"]);
  expect(offered(reviewOf({ autonomy: "L4" }))).toContain("rerun");
});

test("a fix that is only a rerun has nothing to undo", () => {
  expect(offered(reviewOf({ status: "failed", diff: null, run: ran(false) }))).toEqual(["propose"]);
});

test("a withdrawn fix can be proposed again, unlike one that was only replaced", () => {
  expect(offered(reviewOf({ status: "superseded", rejection: "It changed." }))).toEqual([
    "propose",
  ]);
  expect(offered(reviewOf({ status: "superseded", rejection: null }))).toEqual([]);
});

test("a dead end leads to its successor, and is not proposed again", () => {
  const others = [{ id: "next", created_at: "2026-09-28T02:41:00.5Z" } as ProposalSummary];
  expect(offered(reviewOf({ status: "changes_requested" }, { others }))).toEqual(["edit", "newer"]);
});
