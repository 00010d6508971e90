import { useState } from "react";
import type { Asset, NoteBody } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { AssetField } from "../../components/AssetField";
import { holdsRows } from "../../components/AssetSearch";
import { Checkbox, SelectField, TextArea, TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { commaList } from "../../lib/format";
import { toggled } from "../../lib/lists";
import { WEEKDAYS } from "./describe";

type Kind = Exclude<NoteBody["kind"], "not_sensitive">;

const KINDS: [Kind, string][] = [
  ["text", "Free text"],
  ["owner", "Its owner"],
  ["link", "A dashboard or app that reads it"],
  ["reads", "A table that it reads"],
  ["refresh_window", "How many days each refresh reloads"],
  ["schedule", "When it refreshes"],
  ["mailing", "When it is mailed out"],
  ["cache_timeout", "How long it is cached"],
  ["embedded", "That it is embedded in another site or product"],
];

const TIMES = String.raw`\s*([01]\d|2[0-3]):[0-5]\d(\s*,\s*([01]\d|2[0-3]):[0-5]\d)*\s*`;
const AMOUNT = { type: "number", min: 1, max: 1_000_000, required: true };

type Props = { asset: Asset; first?: Kind; onClose: () => void };

export function NoteDialog({ asset, first = "text", onClose }: Props) {
  const [kind, setKind] = useState<Kind>(first);
  const [weekdays, setWeekdays] = useState([1, 2, 3, 4, 5, 6, 7]);
  const [{ text, name, url, parent, amount, times, timezone }, bind] = useFields({
    text: "",
    name: "",
    url: "",
    parent: "",
    amount: "",
    times: "",
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const add = useAction("add_note", { onDone: onClose });
  const isTimed = kind === "schedule" || kind === "mailing";
  const when = {
    times: commaList(times),
    weekdays: weekdays.length === WEEKDAYS.length ? [] : weekdays,
    timezone,
  };
  const bodies: { [K in Kind]: Extract<NoteBody, { kind: K }> } = {
    text: { kind: "text", text },
    owner: { kind: "owner", name },
    embedded: { kind: "embedded" },
    link: { kind: "link", name, url },
    reads: { kind: "reads", parent, mends: null },
    refresh_window: { kind: "refresh_window", days: Number(amount) },
    cache_timeout: { kind: "cache_timeout", seconds: Number(amount) * 60 },
    schedule: { kind: "schedule", ...when },
    mailing: { kind: "mailing", ...when },
  };

  return (
    <FormDialog
      title={`Add a note to ${asset.name}`}
      description="Record what its files do not say. The whole team sees it, and it is kept when the files change."
      submit="Save note"
      action={add}
      disabled={(kind === "reads" && !parent) || (isTimed && weekdays.length === 0)}
      onClose={onClose}
      onSubmit={() => add.mutate({ asset: asset.id, body: bodies[kind] })}
    >
      <SelectField label="What it records" options={KINDS} value={kind} onChange={setKind} />
      {kind === "text" && <TextArea label="Note" required {...bind("text")} />}
      {(kind === "owner" || kind === "link") && (
        <TextField label="Name" required {...bind("name")} />
      )}
      {kind === "link" && <TextField label="Address" type="url" required {...bind("url")} />}
      {kind === "reads" && <AssetField label="Table" only={holdsRows} {...bind("parent")} />}
      {kind === "refresh_window" && <TextField label="Days" {...AMOUNT} {...bind("amount")} />}
      {kind === "cache_timeout" && <TextField label="Minutes" {...AMOUNT} {...bind("amount")} />}
      {kind === "embedded" && (
        <p className="text-muted">
          Its viewers may then be anyone, so the next scan under Masking puts the sensitive columns
          that it shows first.
        </p>
      )}
      {isTimed && (
        <>
          <div className="flex gap-3">
            <TextField
              label="Times"
              remark="24-hour, such as 08:00"
              placeholder="06:00, 18:30"
              pattern={TIMES}
              required
              {...bind("times")}
            />
            <TextField label="Time zone" required {...bind("timezone")} />
          </div>
          <div role="group" aria-label="Days" className="flex justify-between">
            {WEEKDAYS.map((day, index) => (
              <Checkbox
                key={day}
                value={weekdays.includes(index + 1)}
                onChange={(on) => setWeekdays(toggled(weekdays, index + 1, on).sort())}
              >
                {day}
              </Checkbox>
            ))}
          </div>
        </>
      )}
    </FormDialog>
  );
}
