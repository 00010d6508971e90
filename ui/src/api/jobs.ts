// Long work in flight. It lives outside React, so that it outlasts the screen that started it.

import { useSyncExternalStore } from "react";
import type { Progress } from "./bindings";
import type { Operation, RequestOf } from "./bridge";
import { call, cancel, newJobId, onProgress, onRoundEnded } from "./bridge";

export type Job = {
  id: string;
  /** Null for a step that is usually quick, which only its own dialog shows. */
  label: string | null;
  progress: Progress | null;
  cancelling: boolean;
  /** The window started it by itself, and would only start it again if it were stopped. */
  automatic: boolean;
  /** Stopping it may end a signed rerun. */
  mayRerun: boolean;
};

/** Automatic work that ends sooner than this is never shown. */
const UNNOTICED_MILLISECONDS = 1500;

/** The host starts the watch's rounds itself, all under this id. */
const WATCH = "watch";

let jobs: Job[] = [];
let round: { job: Job; timer: ReturnType<typeof setTimeout> } | null = null;
const followers = new Map<string, () => void>();
const listeners = new Set<() => void>();

function publish(next: Job[]) {
  jobs = next;
  listeners.forEach((notify) => notify());
}

function update(id: string, change: Partial<Job>) {
  if (!jobs.some((job) => job.id === id)) return;
  publish(jobs.map((job) => (job.id === id ? { ...job, ...change } : job)));
}

/** Most rounds are idle, so one is shown only once it has reported work and kept at it. */
function reportRound(progress: Progress) {
  round ??= {
    job: {
      id: WATCH,
      label: "Watching",
      progress,
      cancelling: false,
      automatic: false,
      mayRerun: true,
    },
    timer: setTimeout(() => round && publish([...jobs, round.job]), UNNOTICED_MILLISECONDS),
  };
  round.job = { ...round.job, progress };
}

function endRound() {
  if (!round) return;
  clearTimeout(round.timer);
  round = null;
  publish(jobs.filter((job) => job.id !== WATCH));
}

export function isRoundAtWork(): boolean {
  return round !== null;
}

export function followProgress() {
  return Promise.all([
    onRoundEnded(endRound),
    onProgress((id, progress) => {
      if (id === WATCH) reportRound(progress);
      update(id, { progress });
      followers.get(id)?.();
    }),
  ]);
}

type RunOptions = { id?: string; automatic?: boolean; signal?: AbortSignal; onStep?: () => void };

export async function runJob<O extends Operation>(
  label: string | null,
  operation: O,
  request: RequestOf<O>,
  { id = newJobId(), automatic = false, signal, onStep }: RunOptions = {},
) {
  const abandon = () => cancelJob(id);
  signal?.addEventListener("abort", abandon);
  if (onStep) followers.set(id, onStep);
  const job = {
    id,
    label,
    progress: null,
    cancelling: false,
    automatic,
    mayRerun: operation === "conduct",
  };
  const show = () => publish([...jobs, job]);
  const timer = automatic ? setTimeout(show, UNNOTICED_MILLISECONDS) : void show();
  try {
    return await call(operation, request, id);
  } finally {
    signal?.removeEventListener("abort", abandon);
    followers.delete(id);
    clearTimeout(timer);
    publish(jobs.filter((job) => job.id !== id));
  }
}

export function cancelJob(id: string) {
  update(id, { cancelling: true });
  cancel(id).catch(() => update(id, { cancelling: false }));
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export function useJobs(): Job[] {
  return useSyncExternalStore(subscribe, () => jobs);
}

/** Unlike an action's `isPending`, it holds after a visit to another screen. */
export function useIsRunning(label: string): boolean {
  return useJobs().some((job) => job.label === label);
}
