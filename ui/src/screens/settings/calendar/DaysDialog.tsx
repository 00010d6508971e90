import { useState } from "react";
import type { Expect, SpecialDays, TeamCalendar } from "../../../api/bindings";
import { useAction } from "../../../api/hooks";
import { Checkbox, SelectField, TextField, useFields } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { dayOf } from "../../../lib/format";
import { EXPECTING, replaced } from "./days";

const LATEST = "9998-12-31";

type Props = { calendar: TeamCalendar; existing?: SpecialDays; onClose: () => void };

export function DaysDialog({ calendar: { country, special_days }, existing, onClose }: Props) {
  // An empty date field shows today as if it were set, so neither starts empty.
  const [today] = useState(() => dayOf(new Date()));
  const [typed, bind] = useFields({
    name: existing?.name ?? "",
    from: existing?.from ?? today,
    to: existing?.to ?? "",
    expect: (existing?.expect ?? "") as Expect | "",
  });
  const [yearly, setYearly] = useState(existing?.yearly ?? false);
  const save = useAction("save_calendar", { onDone: onClose });
  const last = typed.to || typed.from;
  const days: SpecialDays = {
    name: typed.name.trim(),
    from: typed.from,
    to: last === typed.from ? null : last,
    yearly,
    expect: typed.expect || null,
  };
  return (
    <FormDialog
      title={existing ? `Edit ${existing.name}` : "Add special days"}
      description="What you expect on them raises no alarm, and baselines learn nothing from them."
      submit="Save"
      action={save}
      disabled={!days.name || !days.from}
      onClose={onClose}
      onSubmit={() =>
        save.mutate({ country, special_days: replaced(special_days, existing, days) })
      }
    >
      <TextField label="Name" placeholder="Such as Summer sale" {...bind("name")} />
      <div className="flex gap-3">
        <TextField label="First day" type="date" max={LATEST} {...bind("from")} />
        <TextField label="Last day" type="date" max={LATEST} {...bind("to")} value={last} />
      </div>
      <SelectField
        label="Expect"
        options={(["", "more", "less"] as const).map((way) => [way, EXPECTING[way]])}
        {...bind("expect")}
      />
      <Checkbox value={yearly} onChange={setYearly}>
        On the same dates every year
      </Checkbox>
    </FormDialog>
  );
}
