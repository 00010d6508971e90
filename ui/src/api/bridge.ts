// The only module that knows Tauri.

import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import { open, save } from "@tauri-apps/plugin-dialog";
import type { Area, EngineError, Operations, Progress } from "./bindings";

export type Operation = keyof Operations;
export type RequestOf<O extends Operation> = Operations[O]["request"];
export type ReplyOf<O extends Operation> = Operations[O]["reply"];

// A reloaded page must not reuse the id of a job that is still running.
const pageId = Date.now().toString(36);
let jobCount = 0;

export function newJobId(): string {
  return `${pageId}-${++jobCount}`;
}

/** Runs an engine operation. It rejects with an `EngineError`, whatever went wrong. */
export async function call<O extends Operation>(
  operation: O,
  request: RequestOf<O>,
  job = newJobId(),
): Promise<ReplyOf<O>> {
  try {
    return await invoke("call", { operation, request, job });
  } catch (thrown) {
    throw asEngineError(thrown);
  }
}

export function asEngineError(thrown: unknown): EngineError {
  if (typeof thrown === "object" && thrown !== null && "code" in thrown && "hint" in thrown) {
    return thrown as EngineError;
  }
  return {
    code: "internal",
    message: thrown instanceof Error ? thrown.message : String(thrown),
    hint: "This is a fault in Countersign. Try again, and report it if it happens twice.",
  };
}

export function cancel(job: string): Promise<void> {
  return invoke("cancel", { job });
}

/** The `countersign://` link that the app was started with. */
export function launchLink(): Promise<string | null> {
  return invoke("launch_link");
}

/** The desktop has handed the running app another link, which `launchLink` now gives. */
export function onLink(handle: () => void) {
  return listen("deep-link://new-url", () => handle());
}

/** The app was started again with a workspace's folder. */
export function onFolder(handle: (path: string) => void) {
  return listen<string>("folder", ({ payload }) => handle(payload));
}

export function openInBrowser(url: string): Promise<void> {
  return invoke("open_in_browser", { url });
}

export function revealLog(): Promise<void> {
  return invoke("reveal_log");
}

export function onProgress(handle: (job: string, progress: Progress) => void) {
  return listen<{ job: string; progress: Progress }>("progress", ({ payload }) =>
    handle(payload.job, payload.progress),
  );
}

/** The window's own watch has finished a round, whether or not it did anything. */
export function onRoundEnded(handle: () => void) {
  return listen("round-ended", () => handle());
}

/** The ledger has grown, on this machine or another, or the watch has checked or failed. */
export function onChanged(handle: (areas: readonly Area[] | undefined) => void) {
  return listen<Area[] | null>("changed", ({ payload }) => handle(payload ?? undefined));
}

/** Null when the person closes the picker. */
export function pickPath(kind: "folder" | "file"): Promise<string | null> {
  return open({ directory: kind === "folder", multiple: false });
}

/** Where to write a new file. Null when the person closes the picker. */
export function pickSavePath(defaultName: string): Promise<string | null> {
  return save({ defaultPath: defaultName });
}
