// The steps that the inbox takes for several incidents, and an incident's page for one.

import { useState } from "react";
import type { IncidentSummary } from "../api/bindings";
import { useAction, useRead } from "../api/hooks";
import { useForEach } from "../api/useForEach";
import { duration, listed } from "../lib/format";
import { activeNames, myName } from "../lib/rights";
import { RadioRows, Select, SelectField } from "./Fields";
import { FormDialog } from "./Modal";
import { useVoidingOf } from "./useVoiding";

const SNOOZE_HOURS = [1, 4, 24, 72, 168];
const UNCHANGED = "\0";

type AssignProps = { incidents: string[]; assignee?: string | null; onDone?: () => void };

/** Without an `assignee`, the incidents may each have another. */
export function AssignSelect({ incidents, assignee, onDone }: AssignProps) {
  const team = useRead("team", {}).data;
  const assign = useAction("assign", { alerts: true, onDone });
  const names = new Set([...(team ? activeNames(team) : []), ...(assignee ? [assignee] : [])]);
  const named = [...names].map((name): [string, string] => [
    name,
    team && name === myName(team) ? `${name} (you)` : name,
  ]);
  const prompt: [string, string][] = assignee === undefined ? [[UNCHANGED, "Assign to…"]] : [];
  return (
    <Select
      label="Assignee"
      options={[...prompt, ...named, ["", "Nobody"]]}
      value={assignee === undefined ? UNCHANGED : (assignee ?? "")}
      onChange={(to) => to !== UNCHANGED && assign.mutate({ incidents, to: to || null })}
    />
  );
}

type SnoozeProps = { incidents: string[]; isAsleep?: boolean; onClose: () => void };

export function SnoozeDialog({ incidents, isAsleep, onClose }: SnoozeProps) {
  const choices = isAsleep ? [0, ...SNOOZE_HOURS] : SNOOZE_HOURS;
  const [hours, setHours] = useState(isAsleep ? "0" : "24");
  const snooze = useForEach("snooze", onClose);
  return (
    <FormDialog
      title={`Snooze ${listed(incidents)}`}
      description="What is snoozed stays open, and waits at the foot of the inbox."
      submit={hours === "0" ? "Wake" : "Snooze"}
      action={snooze}
      onClose={onClose}
      onSubmit={() =>
        snooze.start(incidents.map((incident) => ({ incident, hours: Number(hours) })))
      }
    >
      <SelectField
        label="For"
        options={choices.map((n) => [String(n), n ? duration(n * 3600) : "No longer: wake it now"])}
        value={hours}
        onChange={setHours}
      />
    </FormDialog>
  );
}

type MergeProps = { incidents: string[]; candidates: IncidentSummary[]; onClose: () => void };

/** Each of `incidents` goes into the one that is chosen among the `candidates`. */
export function MergeDialog({ incidents, candidates, onClose }: MergeProps) {
  const [into, setInto] = useState<string | null>(null);
  const merge = useAction("merge_incidents", { onDone: onClose });
  const merged = incidents.filter((id) => id !== into);
  const voiding = useVoidingOf(into ? merged : []);
  return (
    <FormDialog
      title="Merge incidents"
      description="For one cause that has opened several. The others close, and their signals go on in the one that stays. This cannot be undone."
      width="medium"
      submit={into ? `Merge into ${into}` : "Merge"}
      action={merge}
      disabled={!into || voiding.isUnanswered}
      onClose={onClose}
      onSubmit={() => into && merge.mutate({ incidents: merged, into })}
    >
      <RadioRows
        label="Which one stays?"
        rows={candidates.map(({ id, title }) => ({ value: id, title: id, detail: title }))}
        value={into}
        onChange={setInto}
      />
      {voiding.question}
    </FormDialog>
  );
}
