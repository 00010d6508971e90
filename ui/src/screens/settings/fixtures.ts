// Teams for the tests in this folder.

import type { Domain, DomainView, Member, Standing, Team } from "../../api/bindings";

export function member(name: string, is_admin = false): Member {
  const key = { public_key: name, fingerprint: name, since: "", state: "current" } as const;
  return { name, is_admin, keys: [key] };
}

export function domain(name: string, owners: string[], quorum = 1): DomainView {
  const rules: Domain = {
    name,
    selectors: name === "default" ? [] : [{ by: "tag", pattern: name }],
    owners,
    quorum,
    escalation: "",
    lifetime_hours: 72,
    proven_after: 3,
  };
  return { domain: rules, assets: 1, level: "L2", votes: [], classes: [] };
}

/** Ana is the admin. Finance needs both her and Ben, and Cy owns nothing. */
export function teamSeenBy(name: string, standing: Standing): Team {
  const members = [member("Ana", true), member("Ben"), member("Cy")];
  return {
    root: "root",
    people: { members, applicants: [], declined: [], recovery_key: null },
    domains: [domain("default", ["Ana"]), domain("finance", ["Ana", "Ben"], 2)],
    stop: null,
    me: { person: { name, public_key: name }, fingerprint: name, standing },
  };
}
