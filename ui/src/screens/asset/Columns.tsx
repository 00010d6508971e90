import clsx from "clsx";
import { ChartBar } from "lucide-react";
import { Link } from "wouter";
import type { Asset, AssetStory, Column } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Button, buttonClass } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { Markdown } from "../../components/Markdown";
import { Section } from "../../components/Page";
import { ErrorNotice } from "../../components/States";
import { count } from "../../lib/format";
import { routes } from "../../lib/routes";
import { nameFromId } from "../../lib/words";
import { useHasWarehouse } from "../../lib/workspace";
import { describeColumn } from "./describe";

const inputsOf = ({ inputs }: Column) =>
  inputs.map(({ asset, column }) => `${nameFromId(asset)}.${column}`).join(", ");

const showOnArrival = (row: HTMLElement | null) => row?.scrollIntoView({ block: "center" });

/** `marked` is the column that a search led to. */
type Props = { asset: Asset; story: AssetStory; marked: string | null };

export function Columns({ asset, story, marked }: Props) {
  const markedAt = asset.columns.findIndex(({ name }) => name === marked);
  const profile = useAction("profile", { job: `Profiling ${asset.name}` });
  const canRead = useHasWarehouse() && asset.relation !== null;
  const read = profile.data;
  return (
    <Section
      title="Columns"
      detail={
        read
          ? `From ${read.is_whole ? "all" : "the first"} ${count(read.rows, "row")}, read live and not stored`
          : asset.columns.length
      }
      action={
        canRead && (
          <Button
            small
            icon={ChartBar}
            title="Reads up to 100,000 rows"
            busy={profile.isPending}
            onClick={() => profile.mutate({ asset: asset.id })}
          >
            Profile
          </Button>
        )
      }
    >
      <ErrorNotice error={profile.error} />
      <Rows items={asset.columns} first={Math.max(10, markedAt + 1)}>
        {(column) => (
          <div
            ref={column.name === marked ? showOnArrival : undefined}
            className={clsx("row items-start py-1.5", column.name === marked && "bg-accent-soft")}
          >
            <div className="w-1/4 shrink-0 text-xs">
              <p className="font-mono leading-6">{column.name}</p>
              <p className="truncate text-faint empty:hidden">{column.data_type?.toLowerCase()}</p>
            </div>
            <div className="mr-auto min-w-0 space-y-0.5 pt-0.5 wrap-anywhere">
              {column.description && <Markdown text={column.description} />}
              <p className="text-xs leading-5 empty:hidden">
                {describeColumn(column.name, story, read).join(" · ")}
              </p>
              {column.inputs.length > 0 && (
                <p className="text-xs text-muted">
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
