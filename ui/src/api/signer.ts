// On a shared store, a change to the team's rules is signed. The keychain's key signs by itself, and
// any other is asked for here, so that no screen needs fields for it.

import { useSyncExternalStore } from "react";
import type { EngineError, ErrorCode, Signer } from "./bindings";
import { asEngineError } from "./bridge";
import type { Operation, RequestOf } from "./bridge";

type Prompt = { error: EngineError; answer: (signer: Signer | null) => void };

const SIGNED: Operation[] = [
  "save_check",
  "save_metric",
  "remove_metric",
  "add_suggested_metrics",
  "add_note",
  "remove_note",
  "move_store",
];
const NEEDS_A_KEY: ErrorCode[] = ["passphrase_needed", "keychain_unavailable"];

let prompt: Prompt | null = null;
const listeners = new Set<() => void>();

function show(next: Prompt | null) {
  prompt = next;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useSignerPrompt() {
  return useSyncExternalStore(subscribe, () => prompt);
}

/** Sends the request, and again with each key that the person gives, until they give up. */
export async function withSigner<O extends Operation, Reply>(
  operation: O,
  request: RequestOf<O>,
  send: (request: RequestOf<O>) => Promise<Reply>,
): Promise<Reply> {
  try {
    return await send(request);
  } catch (thrown) {
    const error = asEngineError(thrown);
    if (!SIGNED.includes(operation) || !NEEDS_A_KEY.includes(error.code)) throw thrown;
    const signer = await new Promise<Signer | null>((answer) => show({ error, answer }));
    show(null);
    if (!signer) throw thrown;
    return withSigner(operation, { ...request, signer }, send);
  }
}
