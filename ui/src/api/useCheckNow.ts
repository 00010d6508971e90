import { useIsMutating, useMutation } from "@tanstack/react-query";
import { isBeforeFirstCheck } from "../lib/budget";
import { kept } from "../lib/kept";
import { useHasWarehouse } from "../lib/workspace";
import type { Estimate } from "./bindings";
import { call } from "./bridge";
import { refreshReads } from "./hooks";
import { runJob } from "./jobs";

export const CHECK_NOW = ["check now"];

/** The estimate of a large first check that was asked for. The shell shows it, and asks again. */
export const useHeldCheck = kept<Estimate | null>(null);

type Way = { sweep?: boolean; hasSeenEstimate?: boolean };

/** Checks, then takes each incident as far as it can go. The shell reports what went wrong. */
export function useCheckNow() {
  const hasWarehouse = useHasWarehouse();
  const [, hold] = useHeldCheck();
  const { mutate } = useMutation({
    mutationKey: CHECK_NOW,
    mutationFn: async ({ sweep, hasSeenEstimate }: Way) => {
      const mayBeLarge = hasWarehouse && !hasSeenEstimate;
      if (mayBeLarge && isBeforeFirstCheck((await call("inbox", {})).last_check)) {
        const estimate = await runJob("Sizing the tables", "estimate", {});
        if (estimate.is_large) {
          hold(() => estimate);
          return null;
        }
      }
      await runJob(sweep ? "Sweeping every table" : "Checking the data", "check", { sweep });
      void refreshReads();
      return runJob("Following up", "conduct", {});
    },
  });
  const running = useIsMutating({ mutationKey: CHECK_NOW }) > 0;
  const startAs = (way: Way) => () => running || mutate(way);
  return {
    start: startAs({}),
    sweep: startAs({ sweep: true }),
    startAsEstimated: startAs({ hasSeenEstimate: true }),
    running,
  };
}
