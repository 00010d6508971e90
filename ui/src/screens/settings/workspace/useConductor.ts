import { useQuery } from "@tanstack/react-query";
import { readOptions } from "../../../api/hooks";
import { useWorkspace } from "../../../lib/workspace";
import { conductorOf } from "./conductor";

/** A conductor that dies announces nothing, so this asks again for as long as it is on screen. */
export function useConductor() {
  const { dataUpdatedAt } = useQuery({ ...readOptions("status", {}), refetchInterval: 20_000 });
  return conductorOf(useWorkspace().watch.heartbeat, dataUpdatedAt);
}
