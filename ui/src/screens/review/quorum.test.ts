import { expect, test } from "vitest";
import { describeQuorum } from "./quorum";

test.each<[number, string[], string[], string]>([
  [1, ["Ana"], ["Ben"], "Signed by Ana."],
  [1, [], ["Ana", "Ben"], "Waits for Ana or Ben."],
  [2, [], ["Ana", "Ben"], "Waits for Ana and Ben."],
  [2, [], ["Ana", "Ben", "Cy"], "Waits for any 2 of Ana, Ben and Cy."],
  [2, ["Ana"], ["Ben", "Cy"], "Signed by Ana. Waits for Ben or Cy."],
])("%i needed, with %j signed and %j left", (needed, signed, waiting, text) => {
  expect(describeQuorum({ domain: "sales", needed, signed, waiting })).toBe(text);
});

test("a domain with too few owners left says so", () => {
  expect(describeQuorum({ domain: "sales", needed: 2, signed: [], waiting: ["Ben"] })).toMatch(
    /^It needs 2 signatures, but only Ben can still sign/,
  );
});
