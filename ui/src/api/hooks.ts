// Screens read with `useRead` and write with `useAction`. Every write refreshes every read, so no
// screen has to know which others its change touches.

import {
  keepPreviousData,
  MutationCache,
  QueryClient,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import type { EngineError } from "./bindings";
import { call, onChanged } from "./bridge";
import type { Operation, ReplyOf, RequestOf } from "./bridge";
import { runJob } from "./jobs";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: EngineError;
    /** An orphan's component has gone, so the shell must show its failure. */
    mutationMeta: { isOrphan?: () => boolean };
  }
}

/** Several parts of a screen ask for the same, and one reply serves them all. */
const FRESH_MILLISECONDS = 1000;

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // The engine is in this process: being offline is no reason to wait, nor a refusal to retry.
    queries: { networkMode: "always", retry: false, staleTime: FRESH_MILLISECONDS },
    // A request may hold a passphrase, so none is kept once its form has gone.
    mutations: { networkMode: "always", gcTime: 0 },
  },
  // Failures too: a rerun that fails has still changed the proposal.
  mutationCache: new MutationCache({ onSettled: () => refreshReads() }),
});

export function refreshReads() {
  return queryClient.invalidateQueries();
}

/** Asks at once for what the first screen would ask for one after the other. Gives the status. */
export async function readAhead() {
  const read = <O extends "status" | "inbox" | "team" | "problems">(operation: O) => {
    const options = readOptions(operation, {});
    // The screen that needs it asks again, and shows why it failed.
    return queryClient.fetchQuery(options).catch(() => {
      queryClient.removeQueries({ queryKey: options.queryKey, type: "inactive" });
      return undefined;
    });
  };
  const [status] = await Promise.all([
    read("status"),
    read("inbox"),
    read("team"),
    read("problems"),
  ]);
  return status;
}

/** Other people, and the conductor, write too. */
export function followChanges() {
  return onChanged(() => void refreshReads());
}

/** Drops what was read from a workspace, when it is closed. */
export function forgetWorkspace() {
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "status" });
}

export function readOptions<O extends Operation>(operation: O, request: RequestOf<O>) {
  return { queryKey: [operation, request], queryFn: () => call(operation, request) };
}

/** With `keepPrevious`, the last reply stays on screen while a changed request is answered. */
export function useRead<O extends Operation>(
  operation: O,
  request: RequestOf<O>,
  { keepPrevious = false, enabled = true } = {},
) {
  return useQuery<ReplyOf<O>>({
    ...readOptions(operation, request),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

type ActionOptions<O extends Operation> = {
  /** Shows the work under this name, with its progress and a way to cancel it. */
  job?: string;
  /** Its control has no room for a failure, so the shell shows that. */
  alerts?: boolean;
  /** Runs after the reads are refreshed, even if that has removed the component. */
  onDone?: (reply: ReplyOf<O>) => void;
};

export function useAction<O extends Operation>(
  operation: O,
  { job, alerts = false, onDone }: ActionOptions<O> = {},
) {
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => void (mounted.current = false);
  }, []);
  return useMutation({
    meta: { isOrphan: () => alerts || !mounted.current },
    mutationFn: (request: RequestOf<O>) =>
      job ? runJob(job, operation, request) : call(operation, request),
    onSettled: (reply) => {
      if (reply !== undefined) onDone?.(reply);
    },
  });
}
