import { expect, test } from "vitest";
import { domain } from "../fixtures";
import { BLANK_SELECTOR, domainOf, draftOf, quorumProblem, resetsLevels } from "./draft";

const finance = domain("finance", ["Ana", "Ben"], 2).domain;

test("a blank selector changes nothing", () => {
  const draft = { ...draftOf(finance), selectors: [...finance.selectors, BLANK_SELECTOR] };
  expect(domainOf(draft)).toEqual(finance);
});

test("only other selectors reset the levels", () => {
  expect(resetsLevels(finance, { ...finance, quorum: 1 })).toBe(false);
  const byGroup = { ...finance, selectors: [{ by: "group", pattern: "finance" } as const] };
  expect(resetsLevels(finance, byGroup)).toBe(true);
});

test("a quorum needs as many owners", () => {
  expect(quorumProblem(finance)).toBeNull();
  expect(quorumProblem({ ...finance, owners: ["Ana"] })).toContain("2 signatures but has 1 owner");
  expect(quorumProblem({ ...finance, owners: [] })).toContain("no owner");
});
