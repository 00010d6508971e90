import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import type { ReactNode } from "react";
import { openInBrowser } from "../api/bridge";
import { CopyButton } from "./Button";

type Props = { url: string; className?: string; children: ReactNode };

/** It opens in the person's browser, since the window itself loads no other site. */
export function BrowserLink({ url, className, children }: Props) {
  const open = useMutation({
    mutationFn: openInBrowser,
    meta: { isOrphan: () => true, areas: [] },
  });
  return (
    <button
      type="button"
      role="link"
      className={clsx("link text-left", className)}
      title={`Open ${url} in your browser`}
      onClick={() => open.mutate(url)}
    >
      {children}
    </button>
  );
}

export function ExternalLink({ url }: { url: string }) {
  return (
    <span className="flex min-w-0 items-center gap-2">
      <BrowserLink url={url} className="truncate font-mono text-xs">
        {url}
      </BrowserLink>
      <CopyButton text={url} label="Copy link" />
    </span>
  );
}
