import type { Selector } from "../../../api/bindings";
import { useRead } from "../../../api/hooks";
import { count } from "../../../lib/format";

/** What the selectors hold, as they are typed. It keeps its height, so the form does not jump. */
export function Preview({ selectors }: { selectors: Selector[] }) {
  return (
    <div aria-live="polite" className="h-14 rounded-md border bg-sunken px-3 py-2 text-muted">
      {selectors.length > 0 ? <Matches selectors={selectors} /> : "Matching tables appear here."}
    </div>
  );
}

function Matches({ selectors }: { selectors: Selector[] }) {
  const { data, error } = useRead("preview_domain", { selectors }, { keepPrevious: true });
  if (error) return <p className="line-clamp-2 text-bad">{error.message}</p>;
  if (!data) return "Looking for tables…";
  if (data.total === 0) return <p className="text-warn">No table matches today.</p>;
  const names = data.assets.map(({ name }) => name).join(", ");
  return (
    <p className="line-clamp-2 wrap-anywhere">
      <span className="font-medium text-ink">{count(data.total, "table")}:</span> {names}
      {data.total > data.assets.length && ", …"}
    </p>
  );
}
