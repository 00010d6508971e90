import { useIsMutating, useMutation } from "@tanstack/react-query";
import { refreshReads } from "./hooks";
import { runJob } from "./jobs";

export const CHECK_NOW = ["check now"];

/** Checks, then takes each incident as far as it can go. The shell reports what went wrong. */
export function useCheckNow() {
  const { mutate } = useMutation({
    mutationKey: CHECK_NOW,
    mutationFn: async () => {
      await runJob("Checking the data", "check", {});
      void refreshReads();
      return runJob("Following up", "conduct", {});
    },
  });
  const running = useIsMutating({ mutationKey: CHECK_NOW }) > 0;
  return { start: () => running || mutate(), running };
}
