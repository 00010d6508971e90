// On a shared store, a change to the team's rules is signed. The keychain's key signs by itself, and
// any other is asked for here, so that no screen needs fields for it.

import { observable } from "../lib/observable";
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

const prompt = observable<Prompt | null>(null);
export const useSignerPrompt = prompt.useValue;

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
    const signer = await new Promise<Signer | null>((answer) => prompt.set({ error, answer }));
    prompt.set(null);
    if (!signer) throw thrown;
    return withSigner(operation, { ...request, signer }, send);
  }
}
