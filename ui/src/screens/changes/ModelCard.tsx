import type { ReactNode } from "react";
import type {
  AssetSummary,
  ColumnChange,
  ModelChange,
  ModelValues,
  Reached,
  Risk,
} from "../../api/bindings";
import { AssetIcon, AssetLink } from "../../components/AssetLink";
import { Badge } from "../../components/Badge";
import { Disclosure } from "../../components/Disclosure";
import { Facts } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { count, number, signed } from "../../lib/format";
import { firstThose } from "../../lib/lists";
import { useFold } from "../../lib/useFold";
import { hasSomethingToShow } from "./data";
import { DataChange } from "./DataChange";
import { COLUMN_TOUCH, differingRows, RISK, TOUCH } from "./findings";

export function ModelCard({ model, values }: { model: ModelChange; values?: ModelValues }) {
  const { data, asset, change, failure, breaks, risks, reaches, parents_added, parents_removed } =
    model;
  const differing = differingRows(model);
  const columns = firstThose(model.columns, (column) => column.breaks.length > 0);
  return (
    <article aria-label={asset.name} className="overflow-hidden card">
      <div className="row bg-sunken">
        {/* The graph is of the checkout, which may not have a model that a branch adds. */}
        {change === "added" ? (
          <span className="flex min-w-0 items-center gap-1.5 font-medium">
            <AssetIcon kind={asset.kind} />
            <span className="truncate">{asset.name}</span>
          </span>
        ) : (
          <AssetLink asset={asset} />
        )}
        <Badge {...TOUCH[change]} />
        {failure !== null && (
          <Badge
            text={model.needs_full_refresh ? "Needs a full refresh" : "Would not build"}
            tone="bad"
          />
        )}
        <span className="ml-auto shrink-0 text-xs text-muted tabular-nums">
          <RowCounts model={model} />
          {differing !== null && (
            <strong className="font-semibold text-ink">
              {" "}
              · {count(differing, "row differs", "rows differ")}
            </strong>
          )}
        </span>
      </div>
      <div className="border-t px-3 py-2.5 has-[dl:empty]:hidden [&_dl]:space-y-2.5">
        <Facts
          narrow
          facts={[
            ["Failure", failure && <Failure text={failure} isOurs={model.needs_full_refresh} />],
            ["Effect", breaks.length > 0 && <Breaks assets={breaks} />],
            [
              "Lineage",
              parents_added.length + parents_removed.length > 0 && (
                <>
                  <Parents verb="Now reads" names={parents_added} />
                  <Parents verb="No longer reads" names={parents_removed} />
                </>
              ),
            ],
            [
              "Columns",
              columns.length > 0 && (
                <ul className="space-y-1.5">
                  {columns.map((column) => (
                    <Column key={`${column.kind} ${column.name}`} column={column} />
                  ))}
                </ul>
              ),
            ],
            [
              "Data",
              data && hasSomethingToShow(data) && <DataChange data={data} values={values} />,
            ],
            ["Risks", risks.length > 0 && <Risks risks={risks} />],
            ["Reaches", reaches.length > 0 && <Assets assets={reaches} />],
          ]}
        />
      </div>
    </article>
  );
}

/** The warehouse's own error keeps its layout. */
function Failure({ text, isOurs }: { text: string; isOurs: boolean }) {
  return isOurs ? (
    <p className="wrap-anywhere text-bad">
      <Prose text={text} />
    </p>
  ) : (
    <p className="max-h-40 overflow-y-auto font-mono text-xs leading-5 whitespace-pre-wrap text-bad">
      {text}
    </p>
  );
}

function RowCounts({ model: { change, data, rows_before, rows_after } }: { model: ModelChange }) {
  if (rows_before === null) {
    if (rows_after === null)
      return data ? "The change does not reach its data" : "Rows not counted";
    return `${count(rows_after, "row")}${change === "added" ? "" : " after, not counted before"}`;
  }
  if (rows_after === null) {
    return `${count(rows_before, "row")} before${change === "removed" ? "" : ", not counted after"}`;
  }
  if (rows_before === rows_after) return `${count(rows_after, "row")}, as many as before`;
  return (
    <>
      {number(rows_before)} → {count(rows_after, "row")}{" "}
      <strong className="font-semibold text-ink">({signed(rows_after - rows_before)})</strong>
    </>
  );
}

function Parents({ verb, names }: { verb: string; names: string[] }) {
  if (names.length === 0) return null;
  return (
    <p>
      {verb} <span className="font-mono text-xs font-medium">{names.join(", ")}</span>
    </p>
  );
}

function Column({ column: { name, kind, before, after, breaks } }: { column: ColumnChange }) {
  const isReplaced = kind === "retyped" || kind === "rewired";
  return (
    <li className="flex items-start gap-2">
      <span className="flex w-20 shrink-0">
        <Badge {...COLUMN_TOUCH[kind]} />
      </span>
      <div className="min-w-0 flex-1 space-y-0.5">
        <p className="font-mono text-xs leading-5">
          <span className="mr-1 font-medium">
            {kind === "renamed" ? `${name} → ${after}` : name}
          </span>{" "}
          <span className="text-muted">
            {isReplaced
              ? `${before || "no column"} → ${after || "no column"}`
              : kind !== "renamed" && (after ?? before)}
          </span>
        </p>
        <Breaks assets={breaks} />
      </div>
    </li>
  );
}

/** Those that the base had too are folded away, since they are not this change's doing. */
function Risks({ risks }: { risks: Risk[] }) {
  const old = risks.filter(({ is_new }) => !is_new);
  return (
    <div className="space-y-1.5">
      {risks
        .filter(({ is_new }) => is_new)
        .map(({ kind, warning }, index) => (
          <div key={index} className="flex items-start gap-2">
            <span className="flex w-20 shrink-0">
              <Badge text="New risk" tone="warn" />
            </span>
            <div className="min-w-0 flex-1">
              <p className="font-medium">{RISK[kind]}</p>
              <Prose text={warning} />
            </div>
          </div>
        ))}
      {old.length > 0 && (
        <div className="pt-px text-muted">
          <Disclosure label={`${number(old.length)} that the base has too`}>
            {old.map(({ warning }, index) => (
              <p key={index}>
                <Prose text={warning} />
              </p>
            ))}
          </Disclosure>
        </div>
      )}
    </div>
  );
}

function Breaks({ assets }: { assets: Reached[] }) {
  const certain = assets.filter(({ is_certain }) => is_certain);
  const possible = assets.filter(({ is_certain }) => !is_certain);
  return (
    <>
      <Assets label={<span className="text-bad">Breaks</span>} assets={certain} />
      <Assets label={<span className="text-warn">May break</span>} assets={possible} />
    </>
  );
}

const FIRST_ASSETS = 8;

function Assets({ label, assets }: { label?: ReactNode; assets: AssetSummary[] }) {
  const { shown, left, unfold } = useFold(assets, FIRST_ASSETS);
  if (assets.length === 0) return null;

  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-0.5 [&_a]:font-normal">
      {label}
      {shown.map((asset) => (
        <AssetLink key={asset.id} asset={asset} />
      ))}
      {left > 0 && (
        <button type="button" onClick={unfold} className="link">
          Show {number(left)} more
        </button>
      )}
    </div>
  );
}
