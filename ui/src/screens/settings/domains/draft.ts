// A domain while it is edited: its numbers are still text, and a selector may be blank.

import type { Domain, Selector } from "../../../api/bindings";
import { count } from "../../../lib/format";

export const DEFAULT_DOMAIN = "default";

export type Draft = Pick<Domain, "name" | "selectors" | "owners" | "escalation"> &
  Record<"quorum" | "lifetime_hours" | "proven_after", string>;

export const BLANK_SELECTOR: Selector = { by: "tag", pattern: "" };

const NEW_DOMAIN: Domain = {
  name: "",
  selectors: [BLANK_SELECTOR],
  owners: [],
  quorum: 1,
  escalation: "",
  lifetime_hours: 72,
  proven_after: 3,
};

export function draftOf(existing: Domain | null): Draft {
  const domain = existing ?? NEW_DOMAIN;
  return {
    ...domain,
    quorum: String(domain.quorum),
    lifetime_hours: String(domain.lifetime_hours),
    proven_after: String(domain.proven_after),
  };
}

export function domainOf(draft: Draft): Domain {
  return {
    name: draft.name.trim().toLowerCase(),
    selectors: draft.selectors
      .map(({ by, pattern }) => ({ by, pattern: pattern.trim() }))
      .filter(({ pattern }) => pattern !== ""),
    owners: draft.owners,
    quorum: Number(draft.quorum),
    escalation: draft.escalation.trim(),
    lifetime_hours: Number(draft.lifetime_hours),
    proven_after: Number(draft.proven_after),
  };
}

export function selectorText({ by, pattern }: Selector): string {
  return `${by}:${pattern}`;
}

/** Why no fix in the domain can gather its signatures. */
export function quorumProblem({ owners, quorum }: Domain): string | null {
  if (owners.length === 0) return "It has no owner, so none of its fixes can be signed.";
  if (quorum <= owners.length) return null;
  return `It needs ${quorum} signatures but has ${count(owners.length, "owner")}, so none of its fixes can be signed.`;
}

/** Levels were earned on the assets that the old selectors chose. */
export function resetsLevels(before: Domain, after: Domain): boolean {
  const text = (domain: Domain) => domain.selectors.map(selectorText).join("\n");
  return text(before) !== text(after);
}
