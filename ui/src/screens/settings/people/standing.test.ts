import { expect, test } from "vitest";
import { member, teamSeenBy } from "../fixtures";
import { restsOnOneKey, standingText } from "./standing";

test("each person is told what they can sign, or whom to call", () => {
  expect(standingText(teamSeenBy("Ana", "admin"))).toContain("default and finance domains");
  expect(standingText(teamSeenBy("Cy", "member"))).toContain("own no domain");
  expect(standingText(teamSeenBy("Di", "applicant"))).toContain("fingerprint to Ana");
});

test("a second admin ends the warning about a lone key", () => {
  const team = teamSeenBy("Ana", "admin");
  expect(restsOnOneKey(team)).toBe(true);
  team.people.members.push(member("Di", true));
  expect(restsOnOneKey(team)).toBe(false);
});
