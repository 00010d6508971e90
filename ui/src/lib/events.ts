// What the window calls each kind of entry in the ledger.

import type { Event } from "../api/bindings";
import type { Label } from "./words";

const KINDS: Record<Event["kind"], Label> = {
  decreed: { text: "Policy changed", tone: "accent" },
  declined: { text: "Declined", tone: "neutral" },
  lowered: { text: "Level lowered", tone: "warn" },
  stopped: { text: "Automation paused", tone: "bad" },
  rewound: { text: "History rewound", tone: "bad" },
  moved: { text: "Store moved", tone: "neutral" },
  checks_blocked: { text: "Checks blocked", tone: "bad" },
  checks_resumed: { text: "Checks resumed", tone: "neutral" },
  opened: { text: "Opened", tone: "neutral" },
  reopened: { text: "Reopened", tone: "neutral" },
  alarmed: { text: "Alarmed", tone: "bad" },
  updated: { text: "Updated", tone: "neutral" },
  diagnosed: { text: "Diagnosed", tone: "neutral" },
  observed: { text: "Only observed", tone: "neutral" },
  proposed: { text: "Proposed", tone: "neutral" },
  approved: { text: "Approved", tone: "accent" },
  rejected: { text: "Rejected", tone: "bad" },
  changes_requested: { text: "Changes requested", tone: "warn" },
  withdrawn: { text: "Withdrawn", tone: "neutral" },
  expired: { text: "Expired", tone: "warn" },
  merge_started: { text: "Merge started", tone: "neutral" },
  merged: { text: "Merged", tone: "neutral" },
  delivery_started: { text: "Delivery started", tone: "neutral" },
  delivered: { text: "Sent out", tone: "neutral" },
  delivery_closed: { text: "Delivery closed", tone: "neutral" },
  run_reported: { text: "Run reported", tone: "neutral" },
  rerun_started: { text: "Rerun started", tone: "neutral" },
  run_queued: { text: "Run queued", tone: "neutral" },
  rerun_finished: { text: "Rerun ended", tone: "neutral" },
  verified: { text: "Verification", tone: "neutral" },
  rollback_started: { text: "Rollback started", tone: "warn" },
  rollback_finished: { text: "Rollback ended", tone: "warn" },
  handoff_confirmed: { text: "BI refreshed", tone: "neutral" },
  receipt_issued: { text: "Receipt issued", tone: "good" },
  commented: { text: "Comment", tone: "neutral" },
  commented_in_thread: { text: "Comment on a line", tone: "neutral" },
  thread_resolved: { text: "Thread", tone: "neutral" },
  assigned: { text: "Assigned", tone: "neutral" },
  acknowledged: { text: "Acknowledged", tone: "accent" },
  reminded: { text: "Reminder", tone: "warn" },
  channel_failed: { text: "Not delivered", tone: "warn" },
  snoozed: { text: "Snoozed", tone: "neutral" },
  closed: { text: "Closed", tone: "good" },
  settled: { text: "Stayed away", tone: "good" },
  rules_changed: { text: "Rules changed", tone: "neutral" },
  noted: { text: "Note", tone: "neutral" },
};

/** The kind alone does not say how a run came out or whether anyone was woken, nor does its label. */
export function kindLabel(kind: string): Label {
  if (Object.hasOwn(KINDS, kind)) return KINDS[kind as Event["kind"]];
  return { text: kind.replaceAll("_", " "), tone: "neutral" };
}

export function eventLabel(event: Event): Label {
  const label = KINDS[event.kind];
  switch (event.kind) {
    case "opened":
    case "reopened":
      return event.quiet ? { ...label, text: `${label.text} quietly` } : { ...label, tone: "bad" };
    case "rerun_finished":
      return { ...label, tone: event.succeeded ? "good" : "bad" };
    case "verified":
      return { ...label, tone: event.passed ? "good" : "bad" };
    case "run_reported":
    case "rollback_finished":
      return event.succeeded ? label : { ...label, tone: "bad" };
    default:
      return label;
  }
}

/** The proposal that it is about. */
export function proposalOf(event: Event): string | null {
  if (event.kind === "rerun_started") return event.terms.proposal;
  return "proposal" in event ? event.proposal : null;
}
