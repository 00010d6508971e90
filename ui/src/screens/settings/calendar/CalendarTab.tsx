import { Plus } from "lucide-react";
import { useState } from "react";
import type { CalendarView, SpecialDays } from "../../../api/bindings";
import { useAction, useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { CountryField } from "../../../components/CountryField";
import { DialogButton } from "../../../components/DialogButton";
import { FormDialog } from "../../../components/Modal";
import { Section } from "../../../components/Page";
import { ErrorNotice, Loaded, None } from "../../../components/States";
import { INFER } from "../../../lib/countries";
import { useWorkspace } from "../../../lib/workspace";
import { SettingRow } from "../SettingRow";
import { describeDates, describeHolidays, EXPECTING, replaced } from "./days";
import { DaysDialog } from "./DaysDialog";

type Props = { calendar: CalendarView };

export function CalendarTab() {
  const read = useRead("calendar", {});
  if (useWorkspace().is_reviewer) {
    return <None>The calendar is kept on the conductor’s machine, which runs the checks.</None>;
  }
  return (
    <Loaded read={read}>
      {(calendar) => (
        <>
          <Holidays calendar={calendar} />
          <Special calendar={calendar} />
          <p className="text-muted">
            The calendar is kept in countersign.toml. A change takes effect at the next check.
          </p>
        </>
      )}
    </Loaded>
  );
}

function Holidays({ calendar }: Props) {
  const { countries, country, special_days } = calendar;
  const [chosen, setChosen] = useState<string | null>(null);
  const save = useAction("save_calendar", { onDone: () => setChosen(null) });
  const isChanged = chosen !== null && chosen !== (country ?? INFER);
  return (
    <Section title="Public holidays" detail="For metrics, volume and freshness">
      <div className="space-y-2 card p-4">
        <div className="flex items-end gap-2 *:first:flex-1">
          <CountryField codes={countries} value={chosen ?? country ?? INFER} onChange={setChosen} />
          {isChanged && (
            <Button
              variant="primary"
              busy={save.isPending}
              onClick={() => save.mutate({ country: chosen || null, special_days })}
            >
              Save
            </Button>
          )}
        </div>
        <p role="status" className="text-muted">
          {isChanged ? "Not saved yet." : describeHolidays(calendar)}
        </p>
        <ErrorNotice error={save.error} />
      </div>
    </Section>
  );
}

function Special({ calendar }: Props) {
  // Held here, since saving moves or removes the row.
  const [open, setOpen] = useState<{ to: "edit" | "remove"; days: SpecialDays } | null>(null);
  const close = () => setOpen(null);
  const all = calendar.special_days.toSorted((a, b) => a.from.localeCompare(b.from));
  return (
    <Section
      title="Special days"
      detail="Your own sales, launches and shutdowns"
      action={
        <DialogButton
          small
          icon={Plus}
          dialog={(close) => <DaysDialog calendar={calendar} onClose={close} />}
        >
          Add days…
        </DialogButton>
      }
    >
      {all.length === 0 ? (
        <None>None yet. Add the days that you know will be unusual, past or to come.</None>
      ) : (
        <div className="rows">
          {all.map((days, index) => (
            <SettingRow
              key={index}
              title={days.name}
              action={
                <>
                  <Button
                    small
                    variant="quiet"
                    aria-haspopup="dialog"
                    onClick={() => setOpen({ to: "remove", days })}
                  >
                    Remove…
                  </Button>
                  <Button
                    small
                    aria-haspopup="dialog"
                    onClick={() => setOpen({ to: "edit", days })}
                  >
                    Edit…
                  </Button>
                </>
              }
            >
              {describeDates(days)} · {EXPECTING[days.expect ?? ""]}
            </SettingRow>
          ))}
        </div>
      )}
      {open?.to === "edit" && (
        <DaysDialog calendar={calendar} existing={open.days} onClose={close} />
      )}
      {open?.to === "remove" && (
        <RemoveDialog calendar={calendar} days={open.days} onClose={close} />
      )}
    </Section>
  );
}

function RemoveDialog(props: Props & { days: SpecialDays; onClose: () => void }) {
  const { calendar, days, onClose } = props;
  const save = useAction("save_calendar", { onDone: onClose });
  return (
    <FormDialog
      danger
      title={`Remove ${days.name}`}
      description={describeDates(days)}
      submit="Remove"
      action={save}
      onClose={onClose}
      onSubmit={() =>
        save.mutate({
          country: calendar.country,
          special_days: replaced(calendar.special_days, days),
        })
      }
    >
      <p>These days will be judged like any others.</p>
    </FormDialog>
  );
}
