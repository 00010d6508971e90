import { EyeOff } from "lucide-react";
import type { Cause, Evidence, FindingRef, Sample } from "../api/bindings";
import { useLiveRead } from "../api/useLiveRead";
import { verdictOf } from "../lib/diagnosis";
import { firstThose } from "../lib/lists";
import { captionOf, isNumeric } from "../lib/sample";
import { useHasWarehouse } from "../lib/workspace";
import { Badge } from "./Badge";
import { Code } from "./Code";
import { Disclosure, Rows } from "./Disclosure";
import { LiveResult } from "./LiveResult";
import { Section } from "./Page";
import { Prose } from "./Prose";
import { None } from "./States";

/** `id` names the incident or the proposal that holds the evidence. */
type Props = { id: string; cause: Cause; evidence: Evidence[] };

export function EvidenceSection({ id, cause, evidence }: Props) {
  const hasWarehouse = useHasWarehouse();
  if (evidence.length === 0) return null;
  // The engine knows a finding by its place, and what is at fault must not go under the fold.
  const numbered = evidence.map((item, index) => ({ ...item, place: index + 1 }));
  return (
    <Section title="Evidence" detail="Each hop upstream, tested">
      <Rows items={firstThose(numbered, ({ at_fault }) => at_fault)}>
        {(item) => (
          <div className="row items-start">
            <span className="flex w-16 shrink-0">
              <Badge {...verdictOf(item, cause)} />
            </span>
            <div className="min-w-0 flex-1 space-y-0.5">
              <p className="wrap-anywhere">
                <Prose text={item.finding} />
              </p>
              {item.sql && (
                <Disclosure label="Query">
                  <Code code={item.sql} syntax="sql" />
                </Disclosure>
              )}
              {item.rows_sql && (
                // A new diagnosis may put another finding in this place.
                <Disclosure key={item.rows_sql} label="Show rows">
                  {hasWarehouse ? (
                    <FindingRows id={id} finding={item.place} />
                  ) : (
                    <None>Rows are never stored, so they need a machine with the warehouse.</None>
                  )}
                </Disclosure>
              )}
            </div>
          </div>
        )}
      </Rows>
    </Section>
  );
}

function FindingRows(request: FindingRef) {
  const read = useLiveRead(`Reading rows of finding ${request.finding}`, "sample_rows", request);
  return <LiveResult read={read}>{(sample) => <SampleTable sample={sample} />}</LiveResult>;
}

function SampleTable({ sample }: { sample: Sample }) {
  if (sample.rows.length === 0) {
    return <None>No such rows are there now. The data may have changed since the diagnosis.</None>;
  }
  const columns = sample.columns.map((name, place) => ({
    name,
    isMasked: sample.masked.includes(name),
    align: isNumeric(sample, place) ? "text-right" : "text-left",
  }));
  return (
    <>
      <div
        role="group"
        aria-label="Sample rows"
        tabIndex={0}
        className="overflow-x-auto rounded-md border pb-1.5"
      >
        <table className="w-full font-mono text-xs whitespace-nowrap">
          <thead className="bg-sunken text-muted">
            <tr>
              {columns.map(({ name, isMasked, align }, place) => (
                <th key={place} className={`px-2.5 py-1.5 font-medium ${align}`}>
                  {name}
                  {isMasked && (
                    <EyeOff role="img" aria-label="Masked" className="ml-1 inline size-3.5" />
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {sample.rows.map((row, index) => (
              <tr key={index} className="border-t">
                {columns.map(({ isMasked, align }, place) => (
                  <td key={place} className={`max-w-80 truncate px-2.5 py-1 ${align}`}>
                    {isMasked ? (
                      <span className="text-faint">masked</span>
                    ) : (
                      (row[place] ?? <i className="text-faint">null</i>)
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="text-xs text-muted">{captionOf(sample)}</p>
    </>
  );
}
