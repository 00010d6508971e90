import { useLocation } from "wouter";
import { routes } from "../lib/routes";
import type { RequestOf } from "./bridge";
import { useAction } from "./hooks";

const JOBS = {
  propose: "Writing a fix",
  revise: "Rehearsing the edit",
  choose: "Rehearsing the option",
  undo: "Writing the undo",
  propose_saving: "Drafting the saving",
  request_access: "Drafting the grant",
  propose_masking: "Drafting the mask",
  propose_change: "Reviewing it for the signature",
};

/** Makes a new proposal and opens it, unless the person has gone to another screen meanwhile. */
export function useProposing<O extends keyof typeof JOBS>(operation: O, onFiled?: () => void) {
  const [startedAt, navigate] = useLocation();
  const action = useAction<keyof typeof JOBS>(operation, {
    job: JOBS[operation],
    onDone: ({ id }) => {
      onFiled?.();
      if (location.pathname === startedAt) navigate(routes.review(id));
    },
  });
  return { ...action, mutate: (request: RequestOf<O>) => action.mutate(request) };
}
