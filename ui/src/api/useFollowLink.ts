// `countersign://` links, which messages carry.

import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { routes } from "../lib/routes";
import { currentArrival, setArrival } from "./arrival";
import type { Status } from "./bindings";
import { asEngineError, call, launchLink, onFolder, onLink } from "./bridge";
import { forgetWorkspace, queryClient, readOptions } from "./hooks";
import { runJob } from "./jobs";

export function isLink(text: string): boolean {
  return /^\s*countersign:\/\//i.test(text);
}

async function follow(url: string) {
  const { status, proposal, incident } = await runJob("Opening the link", "follow_link", {
    url,
  }).catch((thrown) => {
    setArrival({ url, error: asEngineError(thrown) });
    throw thrown;
  });
  const { queryKey } = readOptions("status", {});
  await queryClient.cancelQueries({ queryKey });
  // Two workspaces may each have a proposal of that id.
  const before = queryClient.getQueryData<Status>(queryKey);
  if (before?.workspace?.path !== status.workspace?.path) forgetWorkspace();
  queryClient.setQueryData(queryKey, status);
  const id = proposal ?? incident;
  // A workspace that is not trusted yet stays closed, and the link waits for it.
  if (!status.workspace || !id) return setArrival({ url });
  const href = proposal ? routes.review(id) : routes.incident(id);
  setArrival({ url, page: { workspace: status.workspace.path, href, id } });
  navigate(href);
}

export function useFollowLink() {
  return useMutation({ mutationFn: follow });
}

async function followHandedLink() {
  const url = await launchLink();
  if (url) await follow(url);
}

/** Whether there was one. A link that fails is kept as the arrival, whose screen says why. */
export async function followLaunchLink(after: Promise<unknown>): Promise<boolean> {
  const [url] = await Promise.all([launchLink().catch(() => null), after]);
  if (url) await follow(url).catch(() => undefined);
  return Boolean(url);
}

async function openHandedFolder(path: string) {
  await call("open", { path });
  forgetWorkspace();
  navigate(routes.overview);
}

/** Follows the links and folders that the desktop hands to the running app. */
export function useLaterLinks() {
  const meta = { isOrphan: () => true };
  const { mutate: followLink } = useMutation({ mutationFn: followHandedLink, meta });
  const { mutate: openFolder } = useMutation({ mutationFn: openHandedFolder, meta });
  useEffect(() => {
    const listening = [onLink(() => followLink()), onFolder((path) => openFolder(path))];
    return () => listening.forEach((it) => void it.then((stop) => stop()));
  }, [followLink, openFolder]);
}

/** Gives a link that is still waiting for its workspace one more try, when a workspace opens. */
export function useWaitingLink(workspace: string | undefined) {
  const { mutate } = useMutation({
    mutationFn: follow,
    meta: { isOrphan: () => true },
    onError: () => setArrival(null),
  });
  useEffect(() => {
    const arrival = currentArrival();
    if (workspace && arrival && !arrival.page) mutate(arrival.url);
  }, [workspace, mutate]);
}
