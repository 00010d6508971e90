// Screens read with `useRead` and write with `useAction`. The engine says which areas each operation
// touches, so a write refreshes the reads that it may have changed, and no others.

import {
  keepPreviousData,
  MutationCache,
  QueryClient,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { observable } from "../lib/observable";
import { areasOf, overlaps } from "./areas";
import type { Area, EngineError } from "./bindings";
import type { Operation, ReplyOf, RequestOf } from "./bridge";
import { call, newJobId, onChanged } from "./bridge";
import { cancelJob, runJob } from "./jobs";
import { withPrompts } from "./prompts";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: EngineError;
    /** An orphan's component has gone, so the shell must show its failure. */
    mutationMeta: { isOrphan?: () => boolean; areas?: readonly Area[] };
  }
}

/** Several parts of a screen ask for the same, and one reply serves them all. */
const FRESH_MILLISECONDS = 1000;

const CANCELLED: EngineError = { code: "cancelled", message: "It was cancelled.", hint: "" };

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // The engine is in this process: being offline is no reason to wait, nor a refusal to retry.
    queries: { networkMode: "always", retry: false, staleTime: FRESH_MILLISECONDS },
    // A request may hold a passphrase, so none is kept once its form has gone.
    mutations: { networkMode: "always", gcTime: 0 },
  },
  // Failures too: a rerun that fails has still changed the proposal. Their error does not wait for that.
  mutationCache: new MutationCache({
    onSettled: (_reply, error, _request, _result, { meta }) => {
      const refreshed = refreshReads(meta?.areas);
      return error ? undefined : refreshed;
    },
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
  const read = <O extends "status" | "overview" | "inbox" | "team" | "problems">(operation: O) => {
    const options = readOptions(operation, {});
    // The screen that needs it asks again, and shows why it failed.
    return queryClient.fetchQuery(options).catch(() => {
      queryClient.removeQueries({ queryKey: options.queryKey, type: "inactive" });
      return undefined;
    });
  };
  const [status] = await Promise.all([
    read("status"),
    read("overview"),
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

/** A snooze lapses and a deadline passes without anything being written. */
const BY_THE_CLOCK: Operation[] = ["inbox", "overview"];
const CLOCK_MILLISECONDS = 60_000;

/** With `keepPrevious`, the last reply stays on screen while a changed request is answered. */
export function useRead<O extends Operation>(
  operation: O,
  request: RequestOf<O>,
  { keepPrevious = false, enabled = true } = {},
) {
  return useQuery<ReplyOf<O>>({
    ...readOptions(operation, request),
    enabled,
    refetchInterval: BY_THE_CLOCK.includes(operation) && CLOCK_MILLISECONDS,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

type ActionOptions<O extends Operation> = {
  /** Shows the work under this name, with its progress and a way to cancel it. */
  job?: string;
  /** Its control has no room for a failure, so the shell shows that. */
  alerts?: boolean;
  /** What it has done so far is shown at each step. */
  showsSteps?: boolean;
  /** Runs after the reads are refreshed, even if that has removed the component. */
  onDone?: (reply: ReplyOf<O>) => void;
};

/** Set when work had ended before its cancellation reached it. */
export const tooLate = observable(false);

export function useAction<O extends Operation>(
  operation: O,
  { job, alerts = false, showsSteps = false, onDone }: ActionOptions<O> = {},
) {
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => void (mounted.current = false);
  }, []);
  const flight = useRef<{ id: string; request: string; isCancelled: boolean } | null>(null);
  const [jobId, setJobId] = useState<string>();
  const mutation = useMutation({
    meta: { isOrphan: () => alerts || !mounted.current, areas: areasOf(operation) },
    mutationFn: async (request: RequestOf<O>) => {
      const own = flight.current;
      const options = { id: own?.id, onStep: showsSteps ? () => void refreshReads() : undefined };
      try {
        const reply = await withPrompts(operation, request, (answered) =>
          runJob(job ?? null, operation, answered, options),
        );
        if (!own?.isCancelled) return reply;
        // What would follow it, such as a rerun after a merge, does not.
        tooLate.set(true);
        throw CANCELLED;
      } finally {
        if (flight.current === own) flight.current = null;
      }
    },
    onSettled: (reply) => {
      if (reply !== undefined) onDone?.(reply);
    },
  });
  const mutate: typeof mutation.mutate = (...args) => {
    const request = JSON.stringify(args[0]);
    // A second press comes before the button is drawn as busy.
    if (flight.current?.request === request) return;
    flight.current = { id: newJobId(), request, isCancelled: false };
    setJobId(flight.current.id);
    mutation.mutate(...args);
  };
  const cancel = () => {
    if (!flight.current) return;
    flight.current.isCancelled = true;
    cancelJob(flight.current.id);
  };
  const { isPending, isSuccess, error, data, variables, submittedAt, reset } = mutation;
  return {
    mutate,
    cancel,
    jobId,
    isPending,
    isSuccess,
    error,
    data,
    variables,
    submittedAt,
    reset,
  };
}
