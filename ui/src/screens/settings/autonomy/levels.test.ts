import { expect, test } from "vitest";
import type { ClassView } from "../../../api/bindings";
import { domain, teamSeenBy } from "../fixtures";
import { effectOfSigning, obstacle, pendingRaises } from "./levels";

const view = domain("finance", ["Ana", "Ben"], 2);
const ana = teamSeenBy("Ana", "admin");
const fix: ClassView = {
  class: "duplicate_delivery",
  level: "L2",
  record: { verified: 3, failed: 0, undone: 0, in_a_row: 3 },
  is_proven: true,
  votes: [],
};

test("an owner raises a proven class, and nobody else does", () => {
  expect(obstacle(ana, { view, fix }, "L4")).toBeNull();
  expect(obstacle(teamSeenBy("Cy", "admin"), { view, fix }, "L4")).toContain("Only an owner");
});

test("a class needs a record only above L2", () => {
  const scope = { view, fix: { ...fix, level: "L0", is_proven: false } as const };
  expect(obstacle(ana, scope, "L2")).toBeNull();
  expect(obstacle(ana, scope, "L3")).toContain("3 verified fixes in a row");
});

test("a domain below L2 caps its classes, but not itself", () => {
  const capped = { ...view, level: "L1" } as const;
  expect(obstacle(ana, { view: capped, fix }, "L2")).toContain("caps every class");
  expect(obstacle(ana, { view: capped }, "L2")).toBeNull();
});

test("a signature counts only towards the level that it names", () => {
  const scope = { view, fix: { ...fix, votes: [{ by: "Ana", level: "L3" } as const] } };
  expect(pendingRaises(scope)).toEqual(["Ana signed for L3: 1 of 2"]);
  expect(obstacle(ana, scope, "L3")).toContain("You have signed");
  expect(effectOfSigning(scope, "L3")).toContain("as soon as you sign");
  expect(effectOfSigning(scope, "L4")).toContain("1 more owner");
});
