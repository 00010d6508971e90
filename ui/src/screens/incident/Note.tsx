import { CircleCheck } from "lucide-react";
import type { Cause, Diagnosis, IncidentDetail } from "../../api/bindings";
import { CauseFacts } from "../../components/Cause";
import { DataWasRightButton } from "../../components/DataWasRightButton";
import { Rows } from "../../components/Disclosure";
import { NewNormalButton } from "../../components/NewNormalButton";
import { Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { noteOf } from "../../lib/diagnosis";

/** What moved, why, and what the number would be without it. The cause stands out among them. */
export function Note({ diagnosis }: { diagnosis: Diagnosis }) {
  const { cause } = diagnosis;
  const note = noteOf(diagnosis);
  return (
    <div className="space-y-3">
      <div className="max-w-3xl space-y-1.5 text-base">
        {note.map((text, index) => (
          <p
            key={index}
            className={note.length > 1 && text === cause.summary ? "font-medium" : undefined}
          >
            <Prose text={text} />
          </p>
        ))}
      </div>
      <CauseFacts cause={cause} />
    </div>
  );
}

export function NothingToMend({ detail: { incident, charts } }: { detail: IncidentDetail }) {
  const failing = charts.flatMap((metric) =>
    metric.segments
      .filter(({ status }) => metric.definition && status === "failed")
      .map((segment) => ({ metric, segment })),
  );
  // With several, each chart's own button says which is meant.
  const only = failing.length === 1 ? failing[0] : undefined;
  return (
    <div className="mt-4 flex flex-wrap items-center gap-2 rounded-lg bg-hover px-3 py-2.5">
      <CircleCheck className="mt-0.5 self-start text-good" />
      <div className="min-w-56 flex-1">
        <p className="font-medium">Nothing needs fixing</p>
        <p className="text-muted">
          {failing.length > 0
            ? "If the data was right, say so, and the baseline learns from it. If the level will last, mark the new normal."
            : "If the data was right, say so, and the baseline learns from it."}
        </p>
      </div>
      {only && <NewNormalButton {...only} />}
      <DataWasRightButton primary incident={incident.id} />
    </div>
  );
}

export function SideFindings({ causes }: { causes: Cause[] }) {
  if (causes.length === 0) return null;
  return (
    <Section title="Also found" detail="Amiss too, but not the main cause">
      <Rows items={causes} first={3}>
        {(cause) => (
          <div className="space-y-1 px-3 py-2">
            <p>
              <Prose text={cause.summary} />
            </p>
            <div className="text-xs">
              <CauseFacts cause={cause} />
            </div>
          </div>
        )}
      </Rows>
    </Section>
  );
}
