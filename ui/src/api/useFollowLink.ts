// `countersign://` links, which messages carry.

import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { routes } from "../lib/routes";
import type { Status } from "./bindings";
import { launchLink } from "./bridge";
import { forgetWorkspace, queryClient, readOptions } from "./hooks";
import { runJob } from "./jobs";

export function isLink(text: string): boolean {
  return /^\s*countersign:\/\//i.test(text);
}

async function follow(url: string) {
  const { status, proposal, incident } = await runJob("Opening the link", "follow_link", { url });
  const { queryKey } = readOptions("status", {});
  await queryClient.cancelQueries({ queryKey });
  // Two workspaces may each have a proposal of that id.
  const before = queryClient.getQueryData<Status>(queryKey);
  if (before?.workspace?.path !== status.workspace?.path) forgetWorkspace();
  queryClient.setQueryData(queryKey, status);
  if (proposal) navigate(routes.review(proposal));
  else if (incident) navigate(routes.incident(incident));
}

export function useFollowLink() {
  return useMutation({ mutationFn: follow });
}

/** Follows the link that the app was started with, if there is one. */
export function useLaunchLink() {
  const launch = useMutation({
    mutationFn: async () => {
      const url = await launchLink();
      if (url) await follow(url);
    },
  });
  const { mutate } = launch;
  useEffect(() => mutate(), [mutate]);
  return launch;
}
