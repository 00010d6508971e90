import { useEffect, useState } from "react";
import type { EngineError } from "./bindings";
import type { ReplyOf, RequestOf } from "./bridge";
import { runJob } from "./jobs";

type Outcome<T> = { reply?: T; error?: EngineError };

export type LiveRead<T> = Outcome<T> & { job: string; retry: () => void };

/**
 * Reads the warehouse once, when the component appears, so give that a `key` for its request.
 * The reply stays out of the cache: rows must go with their view, and a refresh would bill a scan.
 */
export function useLiveRead<O extends "explain" | "sample_rows" | "estimate" | "preview_metric">(
  job: string,
  operation: O,
  request: RequestOf<O>,
): LiveRead<ReplyOf<O>> {
  const [asked, setAsked] = useState({ job, operation, request });
  const [outcome, setOutcome] = useState<Outcome<ReplyOf<O>>>({});
  useEffect(() => {
    const reading = new AbortController();
    const { signal } = reading;
    runJob(asked.job, asked.operation, asked.request, { signal }).then(
      (reply) => signal.aborted || setOutcome({ reply }),
      (error: EngineError) => signal.aborted || setOutcome({ error }),
    );
    return () => reading.abort();
  }, [asked]);
  const retry = () => {
    setOutcome({});
    setAsked({ ...asked });
  };
  return { ...outcome, job: asked.job, retry };
}
