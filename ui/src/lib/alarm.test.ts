import { expect, test } from "vitest";
import type { Closure } from "../api/bindings";
import { closureLabel, closureTitle, isQuiet, quietNote } from "./alarm";
import { eventLabel } from "./events";

const closed: Closure = { at: "", by: "Ana", reason: "", expected: false, recovered: false };

test("only an open incident that has told nobody is quiet", () => {
  expect(isQuiet({ alarm: "waiting", closed: null })).toBe(true);
  expect(isQuiet({ alarm: "raised", closed: null })).toBe(false);
  expect(isQuiet({ alarm: "quiet", closed })).toBe(false);
});

test("one that waits for its diagnosis is not yet said to be faultless", () => {
  expect(quietNote({ alarm: "quiet", closed: null })?.full).toContain("Nothing is at fault");
  expect(quietNote({ alarm: "waiting", closed: null })?.full).toContain("It alarms if");
});

test("a person's closing claims no recovery", () => {
  expect(closureLabel(closed).text).toBe("Closed");
  expect(closureLabel({ ...closed, recovered: true }).text).toBe("Recovered");
  expect(closureTitle({ ...closed, expected: true })).toBe("Closed as expected by Ana");
});

test("a quiet opening is calm on the timeline", () => {
  expect(eventLabel({ kind: "opened", quiet: true }).tone).toBe("neutral");
  expect(eventLabel({ kind: "opened" }).tone).toBe("bad");
});
