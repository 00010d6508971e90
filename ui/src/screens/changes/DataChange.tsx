// How one model's rows and columns differ between the two sides.

import clsx from "clsx";

import type { ColumnValues, DataDiff, DiffSample, ModelValues } from "../../api/bindings";
import { Figures } from "../../components/Figures";
import { number } from "../../lib/format";
import { figuresOf, rowsInWords, shift } from "./data";

export function DataChange({ data, values }: { data: DataDiff; values?: ModelValues }) {
  return (
    <div className="space-y-2">
      <p>{rowsInWords(data)}</p>
      <Figures
        columns={["Column", "Values that differ", "Nulls", "Distinct", "Mean"]}
        rows={data.columns.map((column) => [
          <span className="font-mono text-xs">{column.name}</span>,
          column.before ? number(column.differing) : "New column",
          ...figuresOf(column),
        ])}
      />
      {values && values.columns.length > 0 && (
        <div className="grid grid-cols-[repeat(auto-fill,minmax(16rem,1fr))] items-start gap-2">
          {values.columns.map((column) => (
            <TopValues key={column.name} column={column} />
          ))}
        </div>
      )}
      {values?.sample && <Sample sample={values.sample} />}
    </div>
  );
}

function TopValues({ column: { name, before, after, top } }: { column: ColumnValues }) {
  const most = Math.max(1, ...top.flatMap((it) => [it.before, it.after]));
  const bar = (rows: number, fill: string) => (
    <div className={clsx("h-1 rounded-full", fill)} style={{ width: `${(rows / most) * 100}%` }} />
  );
  return (
    <section
      aria-label={`Top values of ${name}`}
      className="space-y-1.5 rounded-md border p-2.5 text-xs"
    >
      <h4 className="truncate font-mono font-medium">{name}</h4>
      {after && (
        <p className="wrap-anywhere text-muted">
          Range {shift(before?.join(" to "), after.join(" to "))}
        </p>
      )}
      {most === 1 && <p className="text-muted">No value repeats.</p>}
      {(most > 1 ? top : []).map((it, index) => (
        <div key={index} className="space-y-0.5">
          <p className="flex justify-between gap-2">
            <Value value={it.value} />
            <span className="shrink-0 text-muted tabular-nums">
              {shift(number(it.before), number(it.after))}
            </span>
          </p>
          {bar(it.before, "bg-line-strong")}
          {bar(it.after, "bg-accent")}
        </div>
      ))}
    </section>
  );
}

function Sample({ sample: { columns, rows } }: { sample: DiffSample }) {
  return (
    <div
      tabIndex={0}
      role="region"
      aria-label="Rows that differ"
      className="overflow-x-auto rounded-md border"
    >
      <table className="figures text-xs whitespace-nowrap">
        <thead>
          <tr>
            <th>Sample row</th>
            {columns.map((column) => (
              <th key={column} className="font-mono">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ before, after }, row) => (
            <tr key={row} className={clsx(!before && "bg-good-soft", !after && "bg-bad-soft")}>
              <td>{!before ? "Added" : !after ? "Removed" : "Changed"}</td>
              {(after ?? before ?? []).map((value, at) => (
                <td key={at}>
                  {before && after && before[at] !== value && (
                    <del className="mr-2 text-bad">
                      <Value value={before[at] ?? null} />
                    </del>
                  )}
                  <Value value={value} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Value({ value }: { value: string | null }) {
  if (value === null) return <span className="text-faint italic">null</span>;
  return <span className="truncate font-mono">{value === "" ? "''" : value}</span>;
}
