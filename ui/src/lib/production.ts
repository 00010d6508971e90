// The form that names production, at set-up and in Settings.

import type { ChooseProduction, Deployer, Production, TargetChoice } from "../api/bindings";

export type ProductionDraft = {
  /** Null until the person has answered, and empty for none of the profile's targets. */
  target: string | null;
  artifacts: string;
  deployed_by: Deployer;
  branch: string;
};

/** Among several targets none is chosen beforehand, since a wrong one would be rebuilt. */
export function firstDraft(targets: TargetChoice[]): ProductionDraft {
  const target = targets.length > 1 ? null : (targets[0]?.name ?? "");
  return { target, artifacts: "", deployed_by: "countersign", branch: "" };
}

/** What a set-up still has to be told. Null when it can go ahead. */
export function missingFrom(draft: ProductionDraft, targets: TargetChoice[]): string | null {
  if (draft.target === null) return "Choose production’s target.";
  const namesNothing = draft.target === "" && draft.artifacts.trim() === "";
  return namesNothing && targets.length > 0 ? "Give the folder of production’s artifacts." : null;
}

export function firstChoice(draft: ProductionDraft): ChooseProduction {
  const { target, artifacts, deployed_by, branch } = draft;
  return {
    target: target || null,
    artifacts: artifacts.trim() || null,
    deployed_by,
    branch: (deployed_by === "ci" && branch.trim()) || null,
  };
}

export function savedDraft({
  target,
  artifacts,
  deployed_by,
  branch,
}: Production): ProductionDraft {
  return { target: target ?? "", artifacts: artifacts ?? "", deployed_by, branch: branch ?? "" };
}

/** Only what differs, since naming a target or artifacts reads the whole graph anew. */
export function changesTo(saved: ProductionDraft, draft: ProductionDraft): ChooseProduction {
  const [artifacts, branch] = [draft.artifacts.trim(), draft.branch.trim()];
  const hasOtherDeployer = draft.deployed_by !== saved.deployed_by;
  return {
    ...(draft.target !== saved.target && { target: draft.target }),
    ...(artifacts !== saved.artifacts && { artifacts }),
    ...(hasOtherDeployer && { deployed_by: draft.deployed_by }),
    // The branch on screen may only have been inferred for CI, and would go with it.
    ...((hasOtherDeployer || branch !== saved.branch) && { branch }),
  };
}

/** Production's target among those found. Never the default for want of another. */
export function productionAmong<T extends TargetChoice>(targets: T[], named: string | null) {
  if (named !== null) return targets.find(({ name }) => name === named);
  return targets.length === 1 ? targets[0] : undefined;
}
