import { expect, test } from "vitest";
import type { Class, InboxItem } from "../../api/bindings";
import { describeWait, toReview } from "./waiting";

const signature = (...waits_for: string[]) => ({ waits_for, escalated_to: [] });
const escalation = { waits_for: [], escalated_to: ["Ben"] };

test("the reader is called you, and is named first", () => {
  expect(describeWait(signature("Ana", "Ben"), "Ben")).toBe("Can be signed by you and Ana");
  expect(describeWait(signature("Ben"), "Ben")).toBeNull();
  expect(describeWait(escalation)).toBe("Expired, and escalated to Ben");
});

test("a question opens its options, and a real change its chart", () => {
  const decision = (cause: Class) =>
    ({ need: "decision", incident: { cause }, proposal: { id: "fix-1" } }) as InboxItem;
  expect(toReview(decision("new_category"))?.id).toBe("fix-1");
  expect(toReview(decision("no_fault_found"))).toBeNull();
});
