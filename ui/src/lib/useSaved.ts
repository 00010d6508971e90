// State that outlasts the window, such as a draft or a filter. Each workspace has its own.

import { useSyncExternalStore } from "react";
import { useWorkspace } from "./workspace";

const listeners = new Set<() => void>();

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

function parse<T>(text: string | null, initial: T): T {
  try {
    return text === null ? initial : (JSON.parse(text) as T);
  } catch {
    return initial;
  }
}

/** It is written to disk, so it is no place for a secret or a row. Saving `initial` forgets it. */
export function useSaved<T>(name: string, initial: T) {
  const key = `${useWorkspace().path} ${name}`;
  const text = useSyncExternalStore(subscribe, () => localStorage.getItem(key));
  const save = (value: T) => {
    const next = JSON.stringify(value);
    if (next === JSON.stringify(initial)) localStorage.removeItem(key);
    else localStorage.setItem(key, next);
    listeners.forEach((notify) => notify());
  };
  return [parse(text, initial), save] as const;
}
