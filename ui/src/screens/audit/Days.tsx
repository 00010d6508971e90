import { useState } from "react";
import { Select } from "../../components/Fields";
import { lastDays } from "./search";
import type { Search } from "./search";

const PERIODS = [
  [1, "Today"],
  [7, "Last 7 days"],
  [30, "Last 30 days"],
] as const;

type Range = Pick<Search, "from" | "to">;

/** The date fields appear once there is a range, since an empty one shows today as if it were set. */
export function Days({
  days: { from, to },
  onChange,
}: {
  days: Range;
  onChange: (days: Range) => void;
}) {
  const [now] = useState(Date.now);
  const isSet = from !== "" || to !== "";
  const period = PERIODS.find(([days]) => {
    const range = lastDays(days, now);
    return range.from === from && range.to === to;
  });
  return (
    <div className="flex items-center gap-2">
      <div className="w-36">
        <Select
          label="When"
          options={[
            ["", "Any time"],
            ...PERIODS.map(([days, text]): [string, string] => [String(days), text]),
            ["90", "Between dates"],
          ]}
          value={isSet ? String(period?.[0] ?? 90) : ""}
          onChange={(days) => onChange(days ? lastDays(Number(days), now) : { from: "", to: "" })}
        />
      </div>
      {isSet && (
        <>
          <Day label="From" value={from} onChange={(from) => onChange({ from, to })} />
          <span className="text-muted">to</span>
          <Day label="To" value={to} onChange={(to) => onChange({ from, to })} />
        </>
      )}
    </div>
  );
}

function Day({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (day: string) => void;
}) {
  return (
    <input
      type="date"
      aria-label={label}
      max="9998-12-31"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      className="h-8 control w-auto"
    />
  );
}
