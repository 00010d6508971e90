import { expect, test } from "vitest";
import type { Class, IncidentSummary, Need } from "../../api/bindings";
import { headingOf } from "./headings";

const heading = (need: Need, cause: Class) =>
  headingOf({ need, incident: { cause } as IncidentSummary });

test("a request waits for a signature together with the fixes", () => {
  expect(heading("signature", "requested")).toBe(heading("signature", "feed_gap"));
});

test.each<Need>(["undo", "revision", "source", "diagnosis"])(
  "a request that needs %s is not spoken of as a fault",
  (need) => expect(heading(need, "requested")).not.toMatch(/fix|fix|diagnosis/),
);
