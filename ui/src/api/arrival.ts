// The link that brought a person here. It is kept until they can act on its page, since on the way
// they may have to join a team, trust a folder and make a key.

import { observable } from "../lib/observable";
import type { EngineError } from "./bindings";

type Arrival = {
  url: string;
  /** Why its workspace could not be opened. */
  error?: EngineError;
  /** Set once its workspace is open. */
  page?: { workspace: string; href: string; id: string };
};

export const {
  get: currentArrival,
  set: setArrival,
  useValue: useArrival,
} = observable<Arrival | null>(null);
