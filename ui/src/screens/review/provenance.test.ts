import { expect, test } from "vitest";
import type { Approval, Proposal, Rehearsal } from "../../api/bindings";
import { provenanceOf } from "./provenance";

const agent = { name: "Claude Code", public_key: null };
const rehearsal = {} as Rehearsal;

const words = (rest: Partial<Proposal>) =>
  provenanceOf({
    status: "pending",
    diff: "--- a/orders.sql",
    approvals: [],
    author: agent,
    coauthors: [],
    rehearsal,
    ...rest,
  } as Proposal);

test("a fresh draft says who wrote it, and that only the rehearsal has checked it", () => {
  expect(words({})).toBe(
    "Written by Claude Code. Nobody has checked it but the rehearsal. Read the diff before you sign.",
  );
});

test("it claims no rehearsal that did not happen", () => {
  expect(words({ diff: null, rehearsal: null })).toBe(
    "Asked for by Claude Code. Nobody has checked it. Read what it runs before you sign.",
  );
});

test.each<Partial<Proposal>>([
  { approvals: [{} as Approval] },
  { author: { name: "Ana", public_key: "key" }, coauthors: [agent] },
  { status: "done" },
])("it is not called unchecked once a person has signed or edited it", (rest) => {
  expect(words(rest)).not.toContain("Nobody");
});
