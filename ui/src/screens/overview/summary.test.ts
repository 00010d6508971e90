import { expect, test } from "vitest";
import type { DashboardState } from "../../api/bindings";
import { latestOfEach, verdictOn } from "./summary";

const verdict = (...states: DashboardState[]) => verdictOn(states.map((state) => ({ state })));

test("the answer is yes only when every dashboard was checked", () => {
  expect(verdict("right", "right")).toEqual({ state: "right", text: "All 2 dashboards are right" });
  expect(verdict("right", "not_checked").state).toBe("not_checked");
  expect(verdict().state).toBe("not_checked");
  expect(verdict("right", "not_checked", "at_risk").text).toBe(
    "1 of 3 dashboards is at risk, and 1 not checked",
  );
});

test("an incident is in the news once, with its newest step", () => {
  const news = ["inc-1", null, "inc-1", null].map((incident, place) => ({ incident, place }));
  expect(latestOfEach(news).map(({ place }) => place)).toEqual([0, 1, 3]);
});
