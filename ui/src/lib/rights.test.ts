import { expect, test } from "vitest";
import { teamSeenBy } from "../screens/settings/fixtures";
import { mayResume } from "./rights";

test("an admin or the owner of any domain may resume automation", () => {
  expect(mayResume(teamSeenBy("Ana", "admin"))).toBe(true);
  expect(mayResume(teamSeenBy("Ben", "member"))).toBe(true);
  expect(mayResume(teamSeenBy("Cy", "member"))).toBe(false);
});

test("an owner's name without their key gives no rights", () => {
  expect(mayResume(teamSeenBy("Ben", "applicant"))).toBe(false);
  expect(mayResume(teamSeenBy("Ben", "revoked"))).toBe(false);
});
