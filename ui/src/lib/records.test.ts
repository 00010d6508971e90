import { expect, test } from "vitest";
import { describeRecord } from "./records";

const none = { real: 0, expected: 0, no_fault: 0, undecided: 0 };

test("a record says how many alarms were real, unless none has a verdict", () => {
  expect(describeRecord({ ...none, alarms: 4, real: 1, expected: 3 })).toBe(
    "4 alarms: 1 real, 3 expected",
  );
  expect(describeRecord({ ...none, alarms: 2, no_fault: 2 })).toBe(
    "2 alarms: none real, 2 with no fault",
  );
  expect(describeRecord({ ...none, alarms: 1, undecided: 1 })).toBe("1 alarm: 1 undecided");
});
