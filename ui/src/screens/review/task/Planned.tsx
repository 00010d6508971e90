// The numbers that a signature on a planned change is for.

import type { PlannedChange } from "../../../api/bindings";
import { MetricShifts } from "../../../components/MetricShifts";
import { Section } from "../../../components/Page";
import { count, number } from "../../../lib/format";
import { shift } from "../../changes/data";
import { DataChange } from "../../changes/DataChange";

export function Planned({ change }: { change: PlannedChange }) {
  return (
    <>
      <MetricShifts {...change} />
      {change.tables.length > 0 && (
        <Section title="Tables that change" detail="Production is verified against these figures">
          {change.tables.map(({ asset, name, rows_before, rows_after, data }) => (
            <article key={asset} aria-label={name} className="overflow-hidden card">
              <div className="row justify-between bg-sunken">
                <h3 className="truncate font-medium">{name}</h3>
                <span className="shrink-0 text-xs text-muted tabular-nums">
                  {rows_after !== null &&
                    shift(
                      rows_before === null || rows_before === rows_after
                        ? undefined
                        : number(rows_before),
                      count(rows_after, "row"),
                    )}
                </span>
              </div>
              <div className="border-t px-3 py-2.5">
                {rows_before === null ? "It is a new table." : <DataChange data={data} />}
              </div>
            </article>
          ))}
        </Section>
      )}
    </>
  );
}
