// What the person has picked to review, and the request that it makes.

import type { Branches, OpenPull, ReviewChange } from "../../api/bindings";

export const WORKING_TREE = "";

export type Choice = {
  source: "branch" | "pull";
  head: string;
  /** Null when the repository has no branch. */
  base: string | null;
  pull: OpenPull | null;
};

/** How much is compared and shown. */
export type Scope = {
  project: string;
  samples: boolean;
  extent: "usual" | "whole" | "since";
  since: string;
};

export type Picked = Partial<
  Pick<Choice, "source" | "head"> & Scope & { base: string; pull: number }
>;

/** What goes with the request, whatever is reviewed. */
export function scopeOf({ project, samples = false, extent, since }: Picked): ReviewChange {
  const from = extent === "since" && since ? since : null;
  return {
    project: project || null,
    depth: { values: true, samples, whole: extent === "whole", since: from },
  };
}

/** What was never picked, or has gone since, falls back to the likeliest. */
export function choiceOf(picked: Picked, { names, current, usual_base, pulls }: Branches): Choice {
  const existing = (name?: string) => names.find((other) => other === name);
  return {
    source: picked.source ?? "branch",
    head: existing(picked.head) ?? WORKING_TREE,
    base: existing(picked.base) ?? usual_base ?? current ?? names[0] ?? null,
    pull:
      pulls?.find(({ number }) => number === picked.pull) ??
      pulls?.find(({ is_from_fork }) => !is_from_fork) ??
      pulls?.[0] ??
      null,
  };
}

/** Null when the choice cannot be reviewed. */
export function requestOf({ source, head, base, pull }: Choice): ReviewChange | null {
  if (source === "pull") return pull && !pull.is_from_fork ? { pull: pull.number } : null;
  if (base === null || base === head) return null;
  return { base, head: head === WORKING_TREE ? null : head };
}

export function isChosen(reviewed: ReviewChange, choice: Choice): boolean {
  const chosen = requestOf(choice);
  return (["base", "head", "pull"] as const).every((key) => reviewed[key] === chosen?.[key]);
}
