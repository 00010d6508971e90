import { expect, test } from "vitest";
import type { Team } from "../../api/bindings";
import { stepsOf } from "./steps";
import type { Known } from "./steps";

const unfounded: Team = {
  root: null,
  people: { members: [], applicants: [], recovery_key: null },
  domains: [],
  stop: null,
  me: null,
};

function open(known: Partial<Known>) {
  const workspace = { warehouse: null, bi: [], metrics: 0, channels: 0 };
  return stepsOf({
    workspace,
    team: unfounded,
    check: null,
    ...known,
  })
    .filter(({ isDone, isPossible }) => !isDone && isPossible)
    .map(({ name }) => name);
}

test("a check needs a warehouse and something to watch, and an invitation needs an admin", () => {
  expect(open({})).toEqual(["warehouse", "dashboards", "metric", "key", "alerts"]);
});

test("a check of no tables is not the first check", () => {
  const workspace = { warehouse: "PostgreSQL", bi: ["bi"], metrics: 0, channels: 0 };
  expect(open({ workspace, check: { tables: 0 } })).toContain("check");
  expect(open({ workspace, check: { tables: 1 } })).not.toContain("check");
});
