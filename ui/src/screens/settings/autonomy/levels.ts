// What each level means, and which of them a person can go to from where things stand.

import type { ClassView, DomainView, Level, Team, Vote } from "../../../api/bindings";
import { count, listed } from "../../../lib/format";
import { isOwner, myName } from "../../../lib/rights";

export const DOMAIN_LEVELS: Level[] = ["L0", "L1", "L2"];
export const CLASS_LEVELS: Level[] = [...DOMAIN_LEVELS, "L3", "L4"];

export const LEVEL: Record<Level, { name: string; meaning: string }> = {
  L0: { name: "Manual", meaning: "The watch neither checks nor proposes." },
  L1: { name: "Observe", meaning: "It checks, and logs what it would do." },
  L2: { name: "Propose", meaning: "It proposes a fix, and waits for signatures." },
  L3: { name: "Rerun", meaning: "It reruns unsigned, but never commits a fix." },
  L4: { name: "Autonomous", meaning: "It commits the fix and reruns it, unsigned." },
};

const ROLLS_BACK = "If a rerun fails its verification, it rolls back and this class drops to L2.";

/** What then happens with nobody there. Whoever raises a level signs for this. */
export const UNATTENDED: Record<Level, string[]> = {
  L0: [],
  L1: ["It runs the checks, and logs what it would do.", "It proposes and changes nothing."],
  L2: [
    "It runs the checks, finds the cause, and proposes a rehearsed fix.",
    "Nothing is merged or rerun until the owners have signed that fix.",
  ],
  L3: [
    "A fix that is only a rerun runs against the warehouse at once, with no signature.",
    "A fix that changes code is rerun once a person has merged it. Countersign never commits it.",
    ROLLS_BACK,
  ],
  L4: [
    "It commits its fix to your dbt project. Nobody reads or signs it first.",
    "It reruns the models against the warehouse, and verifies the numbers.",
    ROLLS_BACK,
  ],
};

/** A whole domain, or with `fix` one class of fix in it. */
export type Scope = { view: DomainView; fix?: ClassView };

export const standingOf = ({ view, fix }: Scope) => fix ?? view;

/** Why this machine's person cannot raise it to `level`. Null when they can. */
export function obstacle(team: Team, scope: Scope, level: Level): string | null {
  const { view, fix } = scope;
  if (fix && view.level < "L2" && level > view.level) {
    return `The domain is at ${view.level}, which caps every class. Raise the domain first.`;
  }
  if (fix && level > "L2" && !fix.is_proven) {
    const needed = count(view.domain.proven_after, "verified fix", "verified fixes");
    return `${level} takes ${needed} in a row, and this class has ${fix.record.in_a_row}.`;
  }
  if (!isOwner(team, view.domain)) {
    return `Only an owner of the ${view.domain.name} domain can raise it.`;
  }
  if (signersFor(standingOf(scope).votes, level).some((name) => name === myName(team))) {
    return `You have signed for ${level}. It waits for the other owners.`;
  }
  return null;
}

function signersFor(votes: Vote[], level: Level): string[] {
  return votes.filter((vote) => vote.level === level).map(({ by }) => by);
}

/** Each raise that waits for more owners, such as "Ana signed for L3: 1 of 2". */
export function pendingRaises(scope: Scope): string[] {
  return CLASS_LEVELS.flatMap((level) => {
    const names = signersFor(standingOf(scope).votes, level);
    if (names.length === 0) return [];
    return `${listed(names)} signed for ${level}: ${names.length} of ${scope.view.domain.quorum}`;
  });
}

/** What one more signature for `level` does. */
export function effectOfSigning(scope: Scope, level: Level): string {
  const missing = scope.view.domain.quorum - signersFor(standingOf(scope).votes, level).length - 1;
  return missing > 0
    ? `It takes effect after your signature and ${count(missing, "more owner’s", "more owners’")}.`
    : "It takes effect as soon as you sign.";
}
