import { expect, test } from "vitest";
import { describeWait, mineFirst } from "./waiting";

const signature = (...waits_for: string[]) => ({ waits_for, escalated_to: [] });
const escalation = { waits_for: [], escalated_to: ["Ben"] };

test("what waits for me, or was escalated to me, comes first", () => {
  const [hers, ours] = [signature("Ana"), signature("Ana", "Ben")];
  expect(mineFirst([hers, ours, escalation], "Ben")).toEqual([ours, escalation, hers]);
});

test("the reader is called you, and is named first", () => {
  expect(describeWait(signature("Ana", "Ben"), "Ben")).toBe("Can be signed by you and Ana");
  expect(describeWait(signature("Ben"), "Ben")).toBeNull();
  expect(describeWait(escalation)).toBe("Expired, and escalated to Ben");
});
