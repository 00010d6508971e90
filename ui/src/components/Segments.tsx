import { percent } from "../lib/format";

export function SegmentChip({ column, value }: { column: string; value: string }) {
  return (
    <code className="max-w-full rounded bg-ink/6 px-1.5 py-0.5 font-mono text-xs wrap-anywhere text-ink">
      <span className="text-muted">{column} =</span> {value}
    </code>
  );
}

/** A part of a change. Segments can offset each other, so the figure may lie beyond the bar. */
export function Share({ share, children }: { share: number; children?: string }) {
  return (
    <span className="inline-flex items-center gap-2 whitespace-nowrap">
      <span aria-hidden className="h-1.5 w-16 overflow-hidden rounded-full bg-ink/10">
        <span
          className="block h-full bg-accent-solid"
          style={{ width: `${Math.min(1, Math.max(0, share)) * 100}%` }}
        />
      </span>
      <span>
        <span className="font-medium text-ink tabular-nums">{percent(share)}</span> {children}
      </span>
    </span>
  );
}
