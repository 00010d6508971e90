import clsx from "clsx";
import type { ReactNode } from "react";

type Props = { bars?: boolean; value: string; range: string; outlier: string; children: ReactNode };

/** Names the three marks of a `BandChart`. `children` stand at the far end. */
export function ChartLegend({ bars, value, range, outlier, children }: Props) {
  return (
    <p className="flex flex-wrap items-center gap-x-1.5 text-xs whitespace-nowrap text-muted">
      <span className={clsx("bg-accent", bars ? "size-2.5 rounded-xs" : "h-0.5 w-3")} /> {value}
      <span className="ml-3 size-2.5 rounded-xs bg-accent/20" /> {range}
      <span
        className={clsx("ml-3 bg-bad", bars ? "size-2.5 rounded-xs" : "size-2 rounded-full")}
      />{" "}
      {outlier}
      <span className="ml-auto">{children}</span>
    </p>
  );
}
