import type { Rehearsal } from "../../api/bindings";
import { PassMark } from "../../components/Badge";
import { Code } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Figures } from "../../components/Figures";
import { Section } from "../../components/Page";
import { Notice } from "../../components/States";
import { bucketName, number, signed } from "../../lib/format";

const orUnreadable = (value: number | null) => (value === null ? "Unreadable" : number(value));

const MAX_FAILURE_LINES = 6;

/** A long failure is a program's output, which says what went wrong at its end. */
export function Failures({ noun, failures }: { noun: string; failures: string[] }) {
  return (
    <Notice tone="bad" title={`This ${noun} failed its rehearsal`}>
      {failures.map((failure) => {
        const lines = failure.trim().split("\n");
        if (lines.length <= MAX_FAILURE_LINES) return <p key={failure}>{failure}</p>;
        return (
          <div key={failure}>
            <p>{lines.at(-1)}</p>
            <Disclosure label="The whole message">
              <Code code={failure} />
            </Disclosure>
          </div>
        );
      })}
    </Notice>
  );
}

export function RehearsalResults({ rehearsal }: { rehearsal: Rehearsal }) {
  const { checks, tables, metrics } = rehearsal;
  return (
    <Section
      title="Rehearsal"
      detail={
        rehearsal.passed &&
        (rehearsal.incremental_is_enough
          ? "An ordinary run is enough to reach these numbers"
          : "An ordinary run would not reach these numbers, so the rerun rebuilds")
      }
    >
      <div className="grid grid-cols-2 items-start gap-x-6 gap-y-3">
        <Figures
          columns={["Rows that fail a check", "Now", "After"]}
          rows={checks.map(({ label, now, after }) => [
            <span className="flex items-center gap-2">
              <PassMark passed={after === 0} /> {label}
            </span>,
            orUnreadable(now),
            number(after),
          ])}
        />
        <Figures
          columns={["Rows in the table", "Now", "After", "Change"]}
          rows={tables.map(({ name, rows_now, rows_after }) => [
            name,
            orUnreadable(rows_now),
            number(rows_after),
            rows_now !== null && signed(rows_after - rows_now),
          ])}
        />
      </div>
      <Figures
        columns={["Metric", "Now", "After", "Change", "Usual"]}
        rows={metrics.map((value) => [
          bucketName(value),
          number(value.now),
          number(value.after),
          signed(value.after - value.now),
          value.expected !== null && number(value.expected),
        ])}
      />
      {checks.length + tables.length > 0 && (
        <Disclosure label="The rehearsal’s queries">
          {[...checks, ...tables].map((item, index) => (
            <Disclosure
              key={index}
              label={"label" in item ? item.label : `${item.name}, as it would be`}
            >
              <Code code={item.sql} syntax="sql" />
            </Disclosure>
          ))}
        </Disclosure>
      )}
    </Section>
  );
}
