import { useAction } from "./hooks";
import { useIsRunning } from "./jobs";

const JOB = "Building the demo";

/** The demo opens at once, and each result appears as it is worked out. */
export function useDemo() {
  const action = useAction("demo", { job: JOB, showsSteps: true });
  return { ...action, start: () => action.mutate({ play: false }), isBuilding: useIsRunning(JOB) };
}
