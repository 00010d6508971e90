import { useLocation } from "wouter";
import { routes } from "../lib/routes";
import { useAction } from "./hooks";

const JOBS = {
  propose: "Writing a fix",
  revise: "Rehearsing the edit",
  undo: "Writing the undo",
};

/** Makes a new proposal and opens it, unless the person has gone to another screen meanwhile. */
export function useProposing<O extends keyof typeof JOBS>(operation: O) {
  const [startedAt, navigate] = useLocation();
  const action = useAction(operation, { job: JOBS[operation] });
  const mutate = (request: Parameters<typeof action.mutate>[0]) =>
    void action.mutateAsync(request).then(
      ({ id }) => location.pathname === startedAt && navigate(routes.review(id)),
      () => undefined, // Shown from `error`.
    );
  return { mutate, isPending: action.isPending, error: action.error };
}
