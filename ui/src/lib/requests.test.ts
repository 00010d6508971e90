import { expect, test } from "vitest";
import type { Cause } from "../api/bindings";
import { stepsOf } from "./requests";

const steps = ["In the words of Claude Code: Finance asked.", "Ana edited orders.sql."];
const cause = (kind: Cause["kind"]) => ({ kind, summary: "Finance asked." }) as Cause;

test("a request's reason is not repeated as a step, and a fix keeps every step", () => {
  expect(stepsOf({ cause: cause("requested"), steps })).toEqual(["Ana edited orders.sql."]);
  expect(stepsOf({ cause: cause("feed_gap"), steps })).toEqual(steps);
});
