import { CircleCheck } from "lucide-react";
import type { ClassView } from "../../../api/bindings";

type Props = { fix: ClassView; needed: number };

/** Verified fixes in a row, against the number that proves a class. */
export function Streak({ fix: { record, is_proven }, needed }: Props) {
  return is_proven ? (
    <span className="inline-flex items-center gap-1.5 align-top text-good">
      <CircleCheck className="size-3.5" /> {record.in_a_row}, proven
    </span>
  ) : (
    <span className={record.in_a_row === 0 ? "text-faint" : undefined}>
      {record.in_a_row} of {needed}
    </span>
  );
}

export function TrackRecord({ fix, needed }: Props) {
  const figures = {
    Verified: fix.record.verified,
    Failed: fix.record.failed,
    Undone: fix.record.undone,
    "In a row": <Streak fix={fix} needed={needed} />,
  };
  return (
    <dl className="flex divide-x rounded-lg border bg-sunken">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name} className="flex-auto px-3 py-2">
          <dt className="text-xs text-muted">{name}</dt>
          <dd className="font-medium tabular-nums">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
