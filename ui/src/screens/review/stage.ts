import type { Checkout, Proposal } from "../../api/bindings";

export const STEPS = ["Sign", "Merge", "Rerun", "Verify", "BI refresh", "Receipt"] as const;

/** The step that a proposal stands at. `stuck` means that it will go no further. */
export type Stage = { step: (typeof STEPS)[number] | "finished"; stuck: boolean };

type Progressing = Pick<Proposal, "status" | "approval" | "run">;

export function stageOf({ status, approval, run }: Progressing, checkout: Checkout): Stage {
  const afterSigning = checkout === "merged" ? "Rerun" : "Merge";
  const afterMerging = run?.succeeded ? "Verify" : "Rerun";
  switch (status) {
    case "pending":
      return { step: "Sign", stuck: checkout === "moved" };
    case "approved":
      return { step: afterSigning, stuck: checkout === "moved" };
    case "running":
      return { step: afterMerging, stuck: false };
    case "failed":
      return { step: afterMerging, stuck: true };
    case "awaiting_handoff":
      return { step: "BI refresh", stuck: false };
    case "done":
      return { step: "finished", stuck: false };
    case "advice":
    case "draft":
    case "rejected":
    case "superseded":
    case "expired":
      return { step: run ? afterMerging : approval ? afterSigning : "Sign", stuck: true };
  }
}
