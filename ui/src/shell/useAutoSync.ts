import { useEffect, useState } from "react";
import type { EngineError } from "../api/bindings";
import { asEngineError } from "../api/bridge";
import { queryClient, refreshReads } from "../api/hooks";
import { isRoundAtWork, runJob } from "../api/jobs";
import { useWorkspace } from "../lib/workspace";

/** Coming back to the window looks at once, so this only serves a window that is left in view. */
const EVERY_MILLISECONDS = 20_000;

/** Notices new dbt artifacts and BI files. Returns why the last attempt failed, if it did. */
export function useAutoSync(): EngineError | null {
  const { store, watch, is_reviewer, is_unfinished_demo } = useWorkspace();
  // A shared graph is the conductor's to write: this machine's checkout may be on any branch.
  const isMine = !is_reviewer && !is_unfinished_demo && (!store.is_shared || watch.is_on);
  const [error, setError] = useState<EngineError | null>(null);
  useEffect(() => {
    let syncing = false;
    const sync = async () => {
      // A rerun rewrites the artifacts as it goes, and they are not worth reading until it ends.
      if (!isMine || syncing || isRoundAtWork() || queryClient.isMutating() > 0) return;
      syncing = true;
      try {
        const { changed } = await runJob("Reading the project", "sync", {}, { automatic: true });
        if (changed) void refreshReads();
        setError(null);
      } catch (thrown) {
        setError(asEngineError(thrown));
      } finally {
        syncing = false;
      }
    };
    // The command line may have changed the workspace while the window was in the background.
    const onFocus = () => void sync().then(() => refreshReads());
    void sync();
    const timer = setInterval(sync, EVERY_MILLISECONDS);
    addEventListener("focus", onFocus);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", onFocus);
    };
  }, [isMine]);
  return isMine ? error : null;
}
