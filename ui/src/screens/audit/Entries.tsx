import { BadgeCheck } from "lucide-react";
import { Link } from "wouter";
import type { AuditRow } from "../../api/bindings";
import { Dot } from "../../components/Badge";
import { kindLabel } from "../../lib/events";
import { dateTime } from "../../lib/format";
import { routes } from "../../lib/routes";

const COLUMNS =
  "grid grid-cols-[2rem_11.5rem_minmax(0,1fr)_8rem_3.5rem] items-start gap-x-3 px-3 xl:grid-cols-[2rem_11.5rem_8.5rem_minmax(0,1fr)_12rem_3.5rem]";

export function Entries({ rows }: { rows: AuditRow[] }) {
  return (
    <div className="rows">
      <div aria-hidden className={`${COLUMNS} bg-sunken py-1.5 text-xs font-medium text-muted`}>
        <span>No.</span>
        <span>When</span>
        <span className="max-xl:hidden">Event</span>
        <span>What happened</span>
        <span>Who</span>
        <span className="text-right">About</span>
      </div>
      <ol className="divide-y">
        {rows.map((row) => (
          <li key={row.position}>
            <Entry row={row} />
          </li>
        ))}
      </ol>
    </div>
  );
}

function Entry({ row }: { row: AuditRow }) {
  const { proposal, incident } = row;
  const href = proposal ? routes.review(proposal) : incident && routes.incident(incident);
  const kind = kindLabel(row.kind);
  const cells = (
    <>
      <span title={`Hash ${row.hash}`} className="text-xs leading-5 text-faint tabular-nums">
        {row.position}
      </span>
      <time dateTime={row.at} title={row.at} className="text-xs leading-5 text-muted">
        {row.kind === "unreadable" ? "Unknown" : dateTime(row.at)}
      </time>
      <span className="flex items-center gap-2 text-muted max-xl:hidden">
        <Dot {...kind} /> {kind.text}
      </span>
      <span title={row.summary} className="line-clamp-4 wrap-anywhere">
        {row.summary}
      </span>
      <span className="flex flex-wrap items-center gap-x-1.5 wrap-anywhere">
        {row.actor}
        {row.is_signed && (
          <span className="flex items-center gap-0.5 text-xs font-medium text-good">
            <BadgeCheck className="size-3.5" /> Signed
          </span>
        )}
      </span>
      <span className="truncate text-right text-xs leading-5 text-muted">
        {proposal ?? incident}
      </span>
    </>
  );
  return href ? (
    <Link href={href} data-row className={`${COLUMNS} py-2 hover:bg-hover`}>
      {cells}
    </Link>
  ) : (
    <div data-row tabIndex={-1} className={`${COLUMNS} py-2`}>
      {cells}
    </div>
  );
}
