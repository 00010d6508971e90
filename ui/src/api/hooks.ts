// Screens read with `useRead` and write with `useAction`. The engine says which areas each operation
// touches, so a write refreshes the reads that it may have changed, and no others.

import {
  keepPreviousData,
  MutationCache,
  QueryClient,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { areasOf, overlaps } from "./areas";
import type { Area, EngineError } from "./bindings";
import { call, onChanged } from "./bridge";
import type { Operation, ReplyOf, RequestOf } from "./bridge";
import { runJob } from "./jobs";
import { withSigner } from "./signer";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: EngineError;
    /** An orphan's component has gone, so the shell must show its failure. */
    mutationMeta: { isOrphan?: () => boolean; areas?: readonly Area[] };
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
  mutationCache: new MutationCache({
    onSettled: (_reply, _error, _request, _result, { meta }) => refreshReads(meta?.areas),
  }),
});

/** Without `areas`, anything may have changed. */
export function refreshReads(areas?: readonly Area[]) {
  return queryClient.invalidateQueries({
    predicate: ({ queryKey }) => overlaps(areas, areasOf(queryKey[0] as Operation)),
  });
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
  return onChanged((areas) => void refreshReads(areas));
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
    meta: { isOrphan: () => alerts || !mounted.current, areas: areasOf(operation) },
    mutationFn: (request: RequestOf<O>) =>
      withSigner(operation, request, (signed) =>
        job ? runJob(job, operation, signed) : call(operation, signed),
      ),
    onSettled: (reply) => {
      if (reply !== undefined) onDone?.(reply);
    },
  });
}
