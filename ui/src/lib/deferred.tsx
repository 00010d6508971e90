// Code that the first picture does without. It is fetched just after, so nobody waits for it.

import { createElement, Suspense, use } from "react";
import type { ComponentType, ReactNode } from "react";

const loaders: (() => Promise<unknown>)[] = [];

/** Unlike React's `lazy`, it never suspends once loaded, which would hold a fallback for 300 ms. */
export function deferred<Props extends object>(
  importIt: () => Promise<ComponentType<Props>>,
  fallback?: ReactNode,
) {
  let loaded: ComponentType<Props> | undefined;
  let loading: Promise<ComponentType<Props>> | undefined;
  const load = () => (loading ??= importIt().then((component) => (loaded = component)));
  loaders.push(load);
  const Awaited = (props: Props) => createElement(loaded ?? use(load()), props);
  const Deferred = (props: Props) => (
    <Suspense fallback={fallback}>
      <Awaited {...props} />
    </Suspense>
  );
  return Object.assign(Deferred, { load });
}

/** One at a time, so that keys and clicks get their turn. A failure shows where the code is used. */
export async function loadDeferred() {
  for (const load of loaders) await load().catch(() => undefined);
}
