import { useSyncExternalStore } from "react";

/** A value that lives outside React, with a hook that follows it. */
export function observable<T>(initial: T) {
  let value = initial;
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (notify: () => void) => {
    listeners.add(notify);
    return () => listeners.delete(notify);
  };
  const set = (next: T) => {
    value = next;
    listeners.forEach((notify) => notify());
  };
  const useValue = () => useSyncExternalStore(subscribe, get);
  return { get, set, useValue };
}
