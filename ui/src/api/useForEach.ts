import { useRef } from "react";
import type { RequestOf } from "./bridge";
import { useAction } from "./hooks";

/** Sends several requests in turn, and stops at the first that is refused. */
export function useForEach<O extends "snooze" | "close_incident" | "add_note">(
  operation: O,
  onDone: () => void,
) {
  const left = useRef<RequestOf<O>[]>([]);
  const next = () => {
    const request = left.current.shift();
    if (request) action.mutate(request);
    else onDone();
  };
  const action = useAction(operation, { onDone: () => next() });
  const start = (requests: RequestOf<O>[]) => {
    left.current = [...requests];
    next();
  };
  const cancel = () => {
    left.current = [];
    action.cancel();
  };
  return { ...action, start, cancel };
}
