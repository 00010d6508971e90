// The link that brought a person here. It is kept until they can act on its page, since on the way
// they may have to join a team, trust a folder and make a key.

import { useSyncExternalStore } from "react";
import type { EngineError } from "./bindings";

type Arrival = {
  url: string;
  /** Why its workspace could not be opened. */
  error?: EngineError;
  /** Set once its workspace is open. */
  page?: { workspace: string; href: string; id: string };
};

let arrival: Arrival | null = null;
const listeners = new Set<() => void>();

export function currentArrival() {
  return arrival;
}

export function setArrival(next: Arrival | null) {
  arrival = next;
  listeners.forEach((notify) => notify());
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export function useArrival() {
  return useSyncExternalStore(subscribe, currentArrival);
}
