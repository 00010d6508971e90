import { expect, test } from "vitest";
import type { Awaiting, Deployment, Review } from "../../api/bindings";
import type { Machine } from "./deployment";
import { guidance } from "./guidance";
import { offersOf } from "./offers";
import { reviewOf } from "./testing";

const here: Machine = { is_reviewer: false, stop: null };
const byCi: Machine = { ...here, production: { deployed_by: "ci", branch: "main" } };
const onBranch: Machine = { ...here, production: { deployed_by: "countersign", branch: "main" } };
const branch = { name: "fix", commit: "c0", is_pushed: true };
const sent: Deployment = { production: "main", is_by_ci: true, branch, reported: null };
const merge: Awaiting = { step: "merge", summary: "It waits to be merged.", commands: [] };
const repair: Awaiting = { step: "repair", summary: "Production has it.", commands: ["dbt run"] };

const signed = (deployment: Deployment | null, review: Partial<Review> = {}) =>
  reviewOf({ status: "approved", deployment }, { can_merge: false, ...review });
const merged = { checkout: "merged" } as const;

test.each<[string, Review, Machine, string[]]>([
  ["goes out next as a branch", signed(null), byCi, ["send"]],
  ["Countersign then reruns it", signed(null), onBranch, ["send"]],
  ["merged. Your CI then runs", signed(sent, { awaiting: merge }), byCi, ["look"]],
  ["Production has it", signed(sent, { ...merged, awaiting: repair }), here, ["look", "report"]],
  ["Production has it", signed(null, { ...merged, awaiting: repair }), byCi, ["look", "report"]],
  [
    "Production has it",
    signed({ ...sent, reported: true }, { ...merged, awaiting: repair }),
    byCi,
    ["look"],
  ],
  ["ready to rerun", signed({ ...sent, is_by_ci: false }, merged), onBranch, ["rerun"]],
  [
    "gone out as the branch fix",
    signed(sent, { checkout: "unavailable" }),
    { ...here, is_reviewer: true },
    [],
  ],
])("a signed fix says “%s”", (words, review, machine, offers) => {
  expect(guidance(review, machine)).toContain(words);
  const offered = Object.entries(offersOf(review, machine)).filter(([, isOffered]) => isOffered);
  expect(offered.map(([name]) => name).sort()).toEqual([...offers, "turnDown"].sort());
});

test("an unsigned fix waits for nothing but its signature", () => {
  expect(guidance(reviewOf({}, merged), byCi)).toContain("until an owner signs");
  expect(offersOf(reviewOf({}, merged), byCi)).toMatchObject({ look: false, report: false });
});

test("a revert that went out unsigned asks for its signature first", () => {
  const review = reviewOf({ deployment: sent }, { awaiting: merge });
  expect(guidance(review, byCi)).toContain("until an owner signs");
  expect(offersOf(review, byCi)).toMatchObject({ sign: true, look: false });
});
