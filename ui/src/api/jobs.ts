// Long work in flight. It lives outside React, so that it outlasts the screen that started it.

import { useSyncExternalStore } from "react";
import type { Progress } from "./bindings";
import { call, cancel, newJobId, onProgress } from "./bridge";
import type { Operation, RequestOf } from "./bridge";

export type Job = { id: string; label: string; progress: Progress | null; cancelling: boolean };

let jobs: Job[] = [];
const listeners = new Set<() => void>();

function publish(next: Job[]) {
  jobs = next;
  listeners.forEach((notify) => notify());
}

function update(id: string, change: Partial<Job>) {
  if (!jobs.some((job) => job.id === id)) return;
  publish(jobs.map((job) => (job.id === id ? { ...job, ...change } : job)));
}

export function followProgress() {
  return onProgress((id, progress) => update(id, { progress }));
}

export async function runJob<O extends Operation>(
  label: string,
  operation: O,
  request: RequestOf<O>,
) {
  const id = newJobId();
  publish([...jobs, { id, label, progress: null, cancelling: false }]);
  try {
    return await call(operation, request, id);
  } finally {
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
