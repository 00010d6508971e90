import { useMutation } from "@tanstack/react-query";
import { openInBrowser } from "../api/bridge";
import { CopyButton } from "./Button";

/** It opens in the person's browser, since the window itself loads no other site. */
export function ExternalLink({ url }: { url: string }) {
  const open = useMutation({
    mutationFn: openInBrowser,
    meta: { isOrphan: () => true, areas: [] },
  });
  return (
    <span className="flex min-w-0 items-center gap-2">
      <button
        type="button"
        role="link"
        className="cursor-pointer truncate link font-mono text-xs"
        title={`Open ${url} in your browser`}
        onClick={() => open.mutate(url)}
      >
        {url}
      </button>
      <CopyButton text={url} label="Copy link" />
    </span>
  );
}
