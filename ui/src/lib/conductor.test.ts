import { expect, test } from "vitest";
import { conductorOf, schedule } from "./conductor";

const beat = { machine: "etl-1", at: "2026-09-28T02:41:00Z", error: null };
const after = (minutes: number) => Date.parse(beat.at) + minutes * 60_000;

test("a conductor outlives one late heartbeat, and no more", () => {
  expect(conductorOf(beat, after(2)).tone).toBe("good");
  expect(conductorOf(beat, after(4)).isAlive).toBe(false);
  expect(conductorOf(null, after(0)).isAlive).toBe(false);
});

test("a conductor whose round failed is not shown as well", () => {
  const error = { code: "unreachable", message: "", hint: "" } as const;
  expect(conductorOf({ ...beat, error }, after(0))).toMatchObject({ tone: "bad", isAlive: true });
});

test("the schedule reads as a sentence", () => {
  expect(schedule(60)).toBe("Checks run every hour, and after each load");
  expect(schedule(15)).toBe("Checks run every 15 minutes, and after each load");
  expect(schedule(0)).toBe("Checks run only after a load");
});
