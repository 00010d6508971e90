import { CopyButton } from "./Button";

/** The window opens no other site, so an address is shown to be copied. */
export function ExternalLink({ url }: { url: string }) {
  return (
    <span className="flex min-w-0 items-center gap-2">
      <span className="truncate font-mono text-xs text-muted" title={url}>
        {url}
      </span>
      <CopyButton text={url} label="Copy link" />
    </span>
  );
}
