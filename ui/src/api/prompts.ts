// What the engine can ask for in the middle of an action. It is asked here, so that no screen needs
// fields for it: a key to sign a team's rule with, and leave to replace what is there.

import { observable } from "../lib/observable";
import type { EngineError, ErrorCode, Signer } from "./bindings";
import type { Operation, RequestOf } from "./bridge";
import { asEngineError } from "./bridge";

type Prompt<T> = { error: EngineError; answer: (answer: T | null) => void };

const SIGNED: Operation[] = [
  "save_check",
  "remove_check",
  "save_contact",
  "save_metric",
  "remove_metric",
  "add_suggested_metrics",
  "add_note",
  "remove_note",
  "move_store",
];
const NEEDS_A_KEY: ErrorCode[] = ["passphrase_needed", "keychain_unavailable"];

const REPLACING: Operation[] = ["save_check", "export_audit", "back_up"];

const signerPrompt = observable<Prompt<Signer> | null>(null);
const replacePrompt = observable<Prompt<true> | null>(null);
export const useSignerPrompt = signerPrompt.useValue;
export const useReplacePrompt = replacePrompt.useValue;

async function ask<T>(prompt: { set: (next: Prompt<T> | null) => void }, error: EngineError) {
  const answer = await new Promise<T | null>((answer) => prompt.set({ error, answer }));
  prompt.set(null);
  if (!answer) throw error;
  return answer;
}

/** Sends the request, and again with each answer that the person gives, until they give up. */
export async function withPrompts<O extends Operation, Reply>(
  operation: O,
  request: RequestOf<O>,
  send: (request: RequestOf<O>) => Promise<Reply>,
): Promise<Reply> {
  try {
    return await send(request);
  } catch (thrown) {
    const error = asEngineError(thrown);
    if (SIGNED.includes(operation) && NEEDS_A_KEY.includes(error.code)) {
      return withPrompts(operation, { ...request, signer: await ask(signerPrompt, error) }, send);
    }
    if (REPLACING.includes(operation) && error.code === "conflict" && !("overwrite" in request)) {
      return withPrompts(
        operation,
        { ...request, overwrite: await ask(replacePrompt, error) },
        send,
      );
    }
    throw thrown;
  }
}
