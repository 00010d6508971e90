// A request is a change that somebody asks for. Nothing is wrong, so it is never called a fix.

import type { Cause, Class, Proposal } from "../api/bindings";
import { routes } from "./routes";

type Caused = { cause: Cause | Class | null };

/** Each kind of request, with the screen that it is made on. An agent's has none. */
const KINDS: Partial<Record<Class, { name: string; home: string | null }>> = {
  requested: { name: "Request", home: null },
  spend: { name: "Spend", home: routes.spend },
  access: { name: "Access", home: routes.access },
  masking: { name: "Masking", home: routes.masking },
  migration: { name: "Migration", home: routes.migrations() },
  planned: { name: "Changes", home: routes.changes },
};

export function requestKindOf({ cause }: Caused) {
  const kind = typeof cause === "string" ? cause : cause?.kind;
  return kind && KINDS[kind];
}

export function isRequest(caused: Caused): boolean {
  return requestKindOf(caused) !== undefined;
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
