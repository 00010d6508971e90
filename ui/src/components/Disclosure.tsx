import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { useState } from "react";
import type { ReactNode } from "react";
import { number } from "../lib/format";
import { useFold } from "../lib/useFold";

/** Turns down once its row is open. */
export function Caret({ open, className }: { open: boolean; className?: string }) {
  return <ChevronRight className={clsx("size-3.5", open && "rotate-90", className)} />;
}

/** The content is not rendered until it is opened. */
export function Disclosure({ label, children }: { label: string; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <div>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="-ml-0.5 flex items-center gap-0.5 rounded text-xs text-muted outline-offset-1 hover:text-ink"
      >
        <Caret open={open} />
        {label}
      </button>
      {open && <div className="mt-1.5 space-y-2">{children}</div>}
    </div>
  );
}

const PAGE = 100;

type RowsProps<T> = { items: T[]; first?: number; children: (item: T) => ReactNode };

/** A list of any length. It draws the `first` few, and a page more on each request. */
export function Rows<T>({ items, first = 8, children }: RowsProps<T>) {
  const { shown, left, unfold } = useFold(items, first, PAGE);
  return (
    <ul className="rows">
      {shown.map((item, index) => (
        <li key={index}>{children(item)}</li>
      ))}
      {left > 0 && (
        <li>
          <ShowMore left={left} step={PAGE} onClick={unfold} />
        </li>
      )}
    </ul>
  );
}

type MoreProps = { left: number; step?: number; onClick: () => void };

/** The last row of a list that is cut short. */
export function ShowMore({ left, step = left, onClick }: MoreProps) {
  return (
    <button
      type="button"
      onClick={onClick}
      className="row w-full text-xs text-muted hover:bg-hover"
    >
      Show {left > step && `${step} of `}
      {number(left)} more
    </button>
  );
}
