import { useRead } from "../../../api/hooks";
import { useWorkspace } from "../../../lib/workspace";
import { conductorOf } from "./conductor";

/** Whether a conductor was alive when the status was last read. */
export function useConductor() {
  const { dataUpdatedAt } = useRead("status", {});
  return conductorOf(useWorkspace().watch.heartbeat, dataUpdatedAt);
}
