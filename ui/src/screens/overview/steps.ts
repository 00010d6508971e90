// What a new workspace still lacks, in the order to add it.

import type { CheckSummary, Team, WorkspaceStatus } from "../../api/bindings";
import { activeNames, isAdmin } from "../../lib/rights";

export type StepName = "warehouse" | "dashboards" | "metric" | "check" | "key" | "owner" | "alerts";

export type Known = {
  workspace: Pick<WorkspaceStatus, "warehouse" | "bi" | "metrics" | "channels">;
  team: Team;
  check: Pick<CheckSummary, "tables"> | null;
};

export type Step = { name: StepName; isDone: boolean; isPossible: boolean };

export function stepsOf({ workspace, team, check }: Known): Step[] {
  const { metrics, channels } = workspace;
  const [hasWarehouse, hasBi] = [workspace.warehouse !== null, workspace.bi.length > 0];
  const step = (name: StepName, isDone: boolean, isPossible = true) => ({
    name,
    isDone,
    isPossible,
  });
  return [
    step("warehouse", hasWarehouse),
    step("dashboards", hasBi),
    step("metric", metrics > 0),
    step("check", (check?.tables ?? 0) > 0, hasWarehouse),
    step("key", team.root !== null),
    step("owner", activeNames(team).length > 1, isAdmin(team)),
    step("alerts", channels > 0),
  ];
}
