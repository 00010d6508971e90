import { expect, test } from "vitest";
import type { Cause, Class, Diagnosis } from "../api/bindings";
import { causeHeading, isSound, noteOf, verdictOf } from "./diagnosis";
import { percent } from "./format";

const causeOf = (kind: Class) => ({ kind, summary: "Rows came twice." }) as Cause;

test("an old diagnosis reads as its summary", () => {
  const cause = causeOf("duplicate_delivery");
  expect(noteOf({ cause, note: [] })).toEqual(["Rows came twice."]);
  expect(noteOf({ cause, note: ["Sales rose.", "It is copies."] })).toHaveLength(2);
});

test("an incident looks calm only while its diagnosis is current", () => {
  const diagnosis = { cause: causeOf("no_fault_found") } as Diagnosis;
  expect(isSound({ diagnosis, diagnosis_is_stale: false })).toBe(true);
  expect(isSound({ diagnosis, diagnosis_is_stale: true })).toBe(false);
  expect(isSound({ diagnosis: null, diagnosis_is_stale: false })).toBe(false);
});

test.each<[Class, string, string]>([
  ["join_miss", "What went wrong", "At fault"],
  ["no_fault_found", "What happened", "Noted"],
  ["unknown", "What is known", "Noted"],
])("%s is headed “%s”, and its findings are “%s”", (kind, heading, verdict) => {
  expect(causeHeading(causeOf(kind))).toBe(heading);
  expect(verdictOf({ at_fault: true }, causeOf(kind)).text).toBe(verdict);
});

test("a step that could not be run clears nothing", () => {
  expect(verdictOf({ at_fault: false, untested: true }, causeOf("unknown")).text).toBe(
    "Not tested",
  );
});

test.each([
  [1, "100%"],
  [0.9998, "99.9%"],
  [0.634, "63.4%"],
  [0.0002, "under 0.1%"],
  [0, "0%"],
  [1.2, "120%"],
  [-0.2, "−20%"],
])("a share of %d is %s", (share, text) => {
  expect(percent(share)).toBe(text);
});
