import { useState } from "react";
import type { CheckSummary, Team } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { isAdmin } from "../../lib/rights";
import { useWorkspace } from "../../lib/workspace";
import type { Step } from "./steps";
import { stepsOf } from "./steps";

export type Start = { steps: Step[]; team: Team; hide: () => void };

/** Null once all is done or hidden, and for anyone who is not setting the workspace up. */
export function useGettingStarted(check: CheckSummary | null): Start | null {
  const workspace = useWorkspace();
  const key = `started ${workspace.path}`;
  const [isHidden, setHidden] = useState(() => localStorage.getItem(key) !== null);
  const isWanted = !isHidden && !workspace.is_demo && !workspace.is_reviewer;
  const team = useRead("team", {}).data;
  if (!isWanted || !team || (team.root && !isAdmin(team))) return null;
  const steps = stepsOf({ workspace, team, check });
  const hide = () => {
    localStorage.setItem(key, "hidden");
    setHidden(true);
  };
  return steps.every(({ isDone }) => isDone) ? null : { steps, team, hide };
}
