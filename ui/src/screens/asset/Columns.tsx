import clsx from "clsx";
import { Link } from "wouter";
import type { Asset, Column } from "../../api/bindings";
import { Badge } from "../../components/Badge";
import { buttonClass } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { routes } from "../../lib/routes";
import { nameFromId } from "../../lib/words";

const inputsOf = ({ inputs }: Column) =>
  inputs.map(({ asset, column }) => `${nameFromId(asset)}.${column}`).join(", ");

const showOnArrival = (row: HTMLElement | null) => row?.scrollIntoView({ block: "center" });

/** `marked` is the column that a search led to. */
export function Columns({ asset, marked }: { asset: Asset; marked: string | null }) {
  const markedAt = asset.columns.findIndex(({ name }) => name === marked);
  return (
    <Section title="Columns" detail={asset.columns.length}>
      <Rows items={asset.columns} first={Math.max(10, markedAt + 1)}>
        {(column) => (
          <div
            ref={column.name === marked ? showOnArrival : undefined}
            className={clsx("row items-start py-1.5", column.name === marked && "bg-accent-soft")}
          >
            <span className="w-1/4 shrink-0 font-mono text-xs leading-6 wrap-anywhere">
              {column.name}
            </span>
            <span
              title={column.data_type ?? undefined}
              className="w-24 shrink-0 truncate text-xs leading-6 text-faint"
            >
              {column.data_type?.toLowerCase()}
            </span>
            <div className="mr-auto min-w-0 wrap-anywhere">
              {column.description && <p className="pt-0.5">{column.description}</p>}
              {column.inputs.length > 0 && (
                <p className="py-[3px] text-xs text-muted">
                  {column.copied ? "From" : "Computed from"} {inputsOf(column)}
                </p>
              )}
            </div>
            {column.untraced && <Badge text="Not traced" tone="warn" />}
            <Link
              href={routes.graph(asset.id, column.name)}
              aria-label={`Follow ${column.name}`}
              className={buttonClass("quiet", true)}
            >
              Follow
            </Link>
          </div>
        )}
      </Rows>
    </Section>
  );
}
