// The picker and the last review live outside React, so that they outlast a visit to an asset.

import { useSyncExternalStore } from "react";
import type { EngineError, ReviewChange, ReviewedChange } from "../../api/bindings";
import { asEngineError } from "../../api/bridge";
import { refreshReads } from "../../api/hooks";
import { runJob } from "../../api/jobs";
import { useWorkspace } from "../../lib/workspace";
import type { Picked } from "./choice";

export const JOB = "Reviewing";

export type Finished = { request: ReviewChange; reply: ReviewedChange; at: string };

type State = {
  picked: Picked;
  isPending: boolean;
  error: EngineError | null;
  finished: Finished | null;
};

const UNTOUCHED: State = { picked: {}, isPending: false, error: null, finished: null };

const byWorkspace = new Map<string, State>();
const listeners = new Set<() => void>();

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export function useLastReview() {
  const { path } = useWorkspace();
  const current = () => byWorkspace.get(path) ?? UNTOUCHED;
  const update = (change: Partial<State>) => {
    byWorkspace.set(path, { ...current(), ...change });
    listeners.forEach((notify) => notify());
  };
  const pick = (part: Picked) => update({ picked: { ...current().picked, ...part } });
  const start = async (request: ReviewChange) => {
    update({ isPending: true, error: null });
    try {
      const reply = await runJob(JOB, "review_change", request);
      const finished = { request, reply, at: new Date().toISOString() };
      update({ isPending: false, finished });
    } catch (thrown) {
      const error = asEngineError(thrown);
      // An earlier verdict under a failure could be taken for this change's.
      update({ isPending: false, ...(error.code !== "cancelled" && { error, finished: null }) });
    }
    void refreshReads();
  };
  return { ...useSyncExternalStore(subscribe, current), pick, start };
}
