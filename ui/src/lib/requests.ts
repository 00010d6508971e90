// A request is a change that somebody asks for. Nothing is wrong, so it is never called a fix.

import type { Cause, Proposal } from "../api/bindings";

export function isRequest({ cause }: { cause: Cause | Cause["kind"] | null }): boolean {
  return (typeof cause === "string" ? cause : cause?.kind) === "requested";
}

export function nounOf(proposal: Pick<Proposal, "cause">): "change" | "fix" {
  return isRequest(proposal) ? "change" : "fix";
}

/** What the proposal belongs to. */
export function matterOf(proposal: Pick<Proposal, "cause">): "request" | "incident" {
  return isRequest(proposal) ? "request" : "incident";
}

/** Without the step that only quotes a request's reason, which is shown by itself. */
export function stepsOf({ cause, steps }: Pick<Proposal, "cause" | "steps">): string[] {
  return isRequest({ cause })
    ? steps.filter((step) => !step.endsWith(`: ${cause.summary}`))
    : steps;
}
