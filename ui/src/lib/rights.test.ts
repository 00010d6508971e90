import { expect, test } from "vitest";
import { teamSeenBy } from "../screens/settings/fixtures";
import { mayLiftStop } from "./rights";

test("an admin or the owner of any domain may lift the stop", () => {
  expect(mayLiftStop(teamSeenBy("Ana", "admin"))).toBe(true);
  expect(mayLiftStop(teamSeenBy("Ben", "member"))).toBe(true);
  expect(mayLiftStop(teamSeenBy("Cy", "member"))).toBe(false);
});

test("an owner's name without their key gives no rights", () => {
  expect(mayLiftStop(teamSeenBy("Ben", "applicant"))).toBe(false);
  expect(mayLiftStop(teamSeenBy("Ben", "revoked"))).toBe(false);
});
