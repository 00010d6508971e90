import { expect, test } from "vitest";
import { describeNote, describeRefresh } from "./describe";

test("a schedule counts its days from Monday, and none means every day", () => {
  const schedule = { kind: "schedule" as const, times: ["06:00:00"], timezone: "UTC" };
  expect(describeNote({ ...schedule, weekdays: [1, 7] })).toBe("Refreshes Mon, Sun at 06:00 (UTC)");
  expect(describeNote({ ...schedule, weekdays: [] })).toBe("Refreshes every day at 06:00 (UTC)");
});

test("an incremental extract is told apart from a full one", () => {
  expect(describeRefresh({ mode: "extract", increment: null })).toBe("Extract, reloaded in full");
  expect(describeRefresh({ mode: "extract", increment: { key: "id", replaced_days: 3 } })).toBe(
    "Extract that appends by id, replacing the last 3 days",
  );
});
