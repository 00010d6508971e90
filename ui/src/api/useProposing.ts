import { useLocation } from "wouter";
import { routes } from "../lib/routes";
import type { RequestOf } from "./bridge";
import { useAction } from "./hooks";

const JOBS = {
  propose: "Writing a fix",
  revise: "Rehearsing the edit",
  undo: "Writing the undo",
};

/** Makes a new proposal and opens it, unless the person has gone to another screen meanwhile. */
export function useProposing(operation: keyof typeof JOBS) {
  const [startedAt, navigate] = useLocation();
  const action = useAction(operation, { job: JOBS[operation] });
  const mutate = (request: RequestOf<keyof typeof JOBS>) =>
    void action.mutateAsync(request).then(
      ({ id }) => location.pathname === startedAt && navigate(routes.review(id)),
      () => undefined, // Shown from `error`.
    );
  return { mutate, isPending: action.isPending, error: action.error };
}
