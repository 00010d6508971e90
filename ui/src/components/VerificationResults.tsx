import { CircleDashed } from "lucide-react";
import type { Verification } from "../api/bindings";
import { bucketName, number } from "../lib/format";
import { firstThose } from "../lib/lists";
import { Badge, PassMark } from "./Badge";
import { Rows } from "./Disclosure";
import { Figures } from "./Figures";

/** A failure must never be among the rows that are folded away. */
function failuresFirst<T extends { passed: boolean }>(items: T[]): T[] {
  return firstThose(items, ({ passed }) => !passed);
}

/** An `early` look comes before the change is applied, when a check that does not pass is no fault. */
type Props = { verification: Verification; early?: boolean };

export function VerificationResults({ verification, early }: Props) {
  return (
    <>
      <Figures
        columns={["Metric", "Before", "Rehearsed", "Actual"]}
        rows={failuresFirst(verification.values).map((value) => [
          <span className="flex items-center gap-2">
            <PassMark passed={value.passed} /> {bucketName(value)}
            {value.sources_moved && <Badge text="New data arrived since" />}
          </span>,
          number(value.before),
          number(value.rehearsed),
          <strong className="font-semibold">{number(value.actual)}</strong>,
        ])}
      />
      {verification.checks.length > 0 && (
        <Rows items={failuresFirst(verification.checks)} first={6}>
          {({ label, passed, detail }) => (
            <div className="row gap-2 py-1.5">
              {early && !passed ? (
                <CircleDashed role="img" aria-label="Not yet" className="text-faint" />
              ) : (
                <PassMark passed={passed} />
              )}
              <span className="mr-auto min-w-0 wrap-anywhere">{label}</span>
              <span className="max-w-3/5 shrink-0 text-right wrap-anywhere text-muted">
                {detail}
              </span>
            </div>
          )}
        </Rows>
      )}
    </>
  );
}
