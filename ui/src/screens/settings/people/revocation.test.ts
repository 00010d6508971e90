import { expect, test } from "vitest";
import { domain, teamSeenBy } from "../fixtures";
import { strandedBy } from "./revocation";

test("it names only the domains that could no longer sign", () => {
  const team = teamSeenBy("Ana", "admin");
  team.domains.push(domain("ops", ["Ana", "Cy"]));
  expect(strandedBy(team, "Ana")).toEqual([
    expect.stringContaining("default domain would have no owner"),
    expect.stringContaining("finance domain would have 1 owner for a quorum of 2"),
  ]);
  expect(strandedBy(team, "Cy")).toEqual([]);
});
