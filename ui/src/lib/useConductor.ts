import { useRead } from "../api/hooks";
import { conductorOf } from "./conductor";
import { useWorkspace } from "./workspace";

/** Whether a conductor was alive when the status was last read. */
export function useConductor() {
  const { dataUpdatedAt } = useRead("status", {});
  return conductorOf(useWorkspace().watch.heartbeat, dataUpdatedAt);
}
