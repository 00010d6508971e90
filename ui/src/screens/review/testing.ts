// A review for tests, with only the fields that its next step depends on.

import type { Proposal, Review, Run, Task } from "../../api/bindings";

export const ran = (succeeded: boolean) => ({ succeeded, machine: "night" }) as Run;

/** The fields that make a proposal a task. By default it is a grant, with no diff. */
export function taskOf(task: Partial<Task> = {}) {
  const grant = {
    connection: "warehouse",
    statements: ["grant"],
    undo: ["revoke"],
    goal: { kind: "granted" },
  };
  return {
    cause: { kind: "access" },
    diff: null,
    rerun: { commands: [] },
    task: { ...grant, ...task },
  } as unknown as Partial<Proposal>;
}

export function reviewOf(proposal: Partial<Proposal>, review: Partial<Review> = {}): Review {
  const usual = {
    status: "pending",
    cause: { kind: "duplicate_delivery", asset: "source.shop.raw.orders" },
    evidence: [],
    options: [],
    blast_radius: { assets: [] },
    created_at: "2026-09-28T02:41:00Z",
    expires_at: "2026-10-01T02:41:00Z",
    diff: "--- a/orders.sql",
    rerun: { commands: [["run"]] },
    undo: {},
    undoes: null,
    task: null,
    handoff: [],
    autonomy: null,
    pull_request: null,
    deployment: null,
    run: null,
    rollback: null,
    approvals: [],
    quorums: [],
    escalated_to: [],
  };
  return {
    proposal: { ...usual, ...proposal },
    incident: { closed: null },
    checkout: "unmerged",
    can_merge: true,
    awaiting: null,
    commands: [],
    refusal: null,
    others: [],
    ...review,
  } as Review;
}
