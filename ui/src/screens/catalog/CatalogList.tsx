// Only the rows in view are drawn, and only the pages that hold them are read.

import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import { memo, useRef } from "react";
import { Link } from "wouter";
import type {
  AssetKind,
  CatalogOrder,
  CatalogPage,
  CatalogQuery,
  CatalogRow,
} from "../../api/bindings";
import { readOptions } from "../../api/hooks";
import { AssetIcon } from "../../components/AssetLink";
import { Dot } from "../../components/Badge";
import { MarkdownLine } from "../../components/Markdown";
import { ErrorNotice } from "../../components/States";
import { count, number } from "../../lib/format";
import { routes } from "../../lib/routes";
import { HEALTH, kindOf } from "../../lib/words";
import type { CatalogView } from "./view";

const PAGE = 100;
const ROW_PIXELS = 52;
const COLUMNS =
  "grid grid-cols-[minmax(0,3fr)_8.5rem_minmax(0,1fr)_6rem_2.5rem_4rem] items-center gap-x-3 px-6 2xl:grid-cols-[minmax(0,1fr)_13rem_13rem_9rem_5rem_6rem]";
const HEADINGS: [CatalogOrder, string][] = [
  ["name", "Name"],
  ["kind", "Kind"],
  ["owner", "Owner"],
  ["health", "Health"],
  ["tests", "Tests"],
  ["readers", "Readers"],
];

/** Nobody owns each of these by itself. */
const PARTS: AssetKind[] = ["chart", "measure"];

/** Back returns to the same place. */
const lastPlace = { view: "", pixels: 0 };

export function pageRequest(view: CatalogView, page: number): CatalogQuery {
  return { ...view, offset: page * PAGE, limit: PAGE };
}

type Props = { view: CatalogView; first: CatalogPage; onSort: (order: CatalogOrder) => void };

export function CatalogList({ view, first, onSort }: Props) {
  const Arrow = view.descending ? ArrowDown : ArrowUp;
  const key = JSON.stringify(view);
  return (
    <>
      <div
        role="group"
        aria-label="Sort by"
        className={`${COLUMNS} h-8 shrink-0 border-b bg-sunken text-xs font-medium text-muted`}
      >
        {HEADINGS.map(([order, name], place) => (
          <button
            key={order}
            type="button"
            aria-pressed={view.order === order}
            onClick={() => onSort(order)}
            className={clsx(
              "flex h-full items-center gap-1 hover:text-ink aria-pressed:text-ink",
              place > 3 && "flex-row-reverse",
            )}
          >
            {name}
            {view.order === order && (
              <Arrow
                role="img"
                aria-label={view.descending ? "descending" : "ascending"}
                className="size-3"
              />
            )}
          </button>
        ))}
      </div>
      <Scroller key={key} place={key} view={view} first={first} />
    </>
  );
}

function Scroller({ place, view, first }: Omit<Props, "onSort"> & { place: string }) {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- The React compiler is not in use.
  const rows = useVirtualizer({
    count: first.total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PIXELS,
    initialOffset: lastPlace.view === place ? lastPlace.pixels : 0,
    overscan: 6,
  });
  const inView = rows.getVirtualItems();
  const pages = [...new Set(inView.map(({ index }) => Math.floor(index / PAGE)))].filter(
    (page) => page > 0,
  );
  const reads = useQueries({
    queries: pages.map((page) => readOptions("catalog", pageRequest(view, page))),
  });
  const rowAt = (index: number) =>
    (index < PAGE ? first : reads[pages.indexOf(Math.floor(index / PAGE))]?.data)?.rows[
      index % PAGE
    ];
  return (
    <>
      <ErrorNotice error={reads.find(({ error }) => error)?.error ?? null} />
      <div
        ref={scroller}
        onScroll={({ currentTarget }) =>
          Object.assign(lastPlace, { view: place, pixels: currentTarget.scrollTop })
        }
        className="min-h-0 flex-1 overflow-y-auto"
      >
        <ul aria-label="Assets" className="relative" style={{ height: rows.getTotalSize() }}>
          {inView.map(({ index, start }) => (
            <li
              key={index}
              aria-setsize={first.total}
              aria-posinset={index + 1}
              className="absolute inset-x-0 border-b"
              style={{ top: start, height: ROW_PIXELS }}
            >
              <Row row={rowAt(index)} />
            </li>
          ))}
        </ul>
      </div>
    </>
  );
}

const Row = memo(function Row({ row }: { row?: CatalogRow }) {
  if (!row) return <div className="mx-6 mt-5 h-3 w-1/4 rounded bg-hover" />;
  const { asset, health, excerpt, tests, readers } = row;
  return (
    <Link href={routes.asset(asset.id)} data-row className={`${COLUMNS} h-full hover:bg-hover/60`}>
      <span className="flex min-w-0 items-center gap-2.5">
        <AssetIcon kind={asset.kind} />
        <span className="min-w-0">
          <span className="block truncate font-medium">{asset.name}</span>
          <span className="block truncate text-xs text-muted">
            {excerpt ? <MarkdownLine text={excerpt} /> : asset.relation}
          </span>
        </span>
      </span>
      <span className="truncate text-muted">{kindOf(asset)}</span>
      <span className="truncate text-muted">
        {asset.owners.join(", ") || (PARTS.includes(asset.kind) ? "" : "–")}
      </span>
      <span className="flex items-center gap-2 whitespace-nowrap text-muted">
        <span aria-hidden className="flex">
          <Dot {...HEALTH[health]} />
        </span>
        {HEALTH[health].text}
      </span>
      <Tally amount={tests} noun="test" />
      <Tally amount={readers} noun="reader" />
    </Link>
  );
});

function Tally({ amount, noun }: { amount: number | null; noun: string }) {
  if (amount === null) return <span />;
  return (
    <span
      title={count(amount, noun)}
      className={clsx("text-right tabular-nums", amount === 0 ? "text-warn" : "text-muted")}
    >
      {number(amount)}
    </span>
  );
}
