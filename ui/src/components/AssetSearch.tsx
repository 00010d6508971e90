import { Autocomplete } from "@base-ui/react/autocomplete";
import { Search } from "lucide-react";
import { useState } from "react";
import type { AssetKind, AssetSummary, EngineError, SearchHit } from "../api/bindings";
import { useRead } from "../api/hooks";
import { isLink } from "../api/useFollowLink";
import { count } from "../lib/format";
import { kindOf } from "../lib/words";
import { AssetIcon } from "./AssetLink";
import { ErrorNotice } from "./States";

const MAX_HITS = 30;

type Props = {
  onPick: (hit: SearchHit) => void;
  /** Leaves out the assets that would make no sense. */
  only?: (asset: AssetSummary) => boolean;
  /** Takes a `countersign://` link, as soon as it is pasted. */
  links?: { open: (url: string) => void; error: EngineError | null };
};

/** The engine's search, answered on each key, with the arrow keys and Enter to choose. */
export function AssetSearch({ onPick, only, links }: Props) {
  const [query, setQuery] = useState("");
  const { data, error } = useRead(
    "search",
    { query, limit: only ? 10 * MAX_HITS : MAX_HITS },
    { keepPrevious: true },
  );
  const hits = data?.hits.filter(({ asset }) => !only || only(asset)).slice(0, MAX_HITS) ?? [];
  const link = isLink(query) ? links : undefined;
  return (
    <Autocomplete.Root
      open
      inline
      mode="none"
      items={link ? [] : hits}
      value={query}
      onValueChange={(text, { reason }) => reason === "input-change" && setQuery(text)}
      itemToStringValue={(hit: SearchHit) => hit.asset.name}
      autoHighlight="always"
      keepHighlight
    >
      <div className="flex shrink-0 items-center gap-2.5 border-b px-4">
        <Search className="text-faint" />
        <Autocomplete.Input
          autoFocus
          aria-label="Search"
          spellCheck={false}
          placeholder={`Search tables, dashboards, columns and docs${links ? ", or paste a link" : ""}`}
          onKeyDown={(event) => event.key === "Enter" && link?.open(query)}
          onPaste={(event) => {
            const text = event.clipboardData.getData("text/plain");
            if (!links || !isLink(text)) return;
            event.preventDefault();
            setQuery(text.trim());
            links.open(text);
          }}
          className="h-11 flex-1 text-base outline-none placeholder:text-faint"
        />
      </div>
      <div className="p-1.5 empty:hidden">
        <ErrorNotice error={link ? link.error : error} />
      </div>
      <Autocomplete.List className="max-h-96 min-h-0 overflow-y-auto p-1.5 empty:hidden">
        {(hit: SearchHit) => (
          <Autocomplete.Item
            key={`${hit.asset.id} ${hit.column}`}
            value={hit}
            onClick={() => onPick(hit)}
            className="cursor-pointer rounded-md px-2.5 py-1.5 data-highlighted:bg-hover"
          >
            <div className="flex items-center gap-2.5">
              <AssetIcon kind={hit.asset.kind} />
              <span className="truncate font-medium">
                {hit.asset.name}
                {hit.column && <span className="text-accent">.{hit.column}</span>}
              </span>
              <span className="ml-auto shrink-0 text-xs text-faint">{kindOf(hit.asset)}</span>
            </div>
            <p className="truncate pl-6.5 text-xs text-muted">
              {hit.excerpt || hit.asset.relation}
            </p>
          </Autocomplete.Item>
        )}
      </Autocomplete.List>
      <p role="status" className="shrink-0 border-t px-4 py-2 text-xs text-faint">
        {link
          ? "Enter opens this link."
          : data
            ? tally(hits.length, only ? hits.length : data.total)
            : "Searching"}
      </p>
    </Autocomplete.Root>
  );
}

function tally(shown: number, total: number): string {
  if (total === 0) return "Nothing matches.";
  return `${shown < total ? `The best ${shown} of ` : ""}${count(total, "match", "matches")}`;
}

const HOLDERS: AssetKind[] = ["data_source", "dataset", "semantic_model"];

/** A table, or a BI tool's copy of some. */
export function holdsRows({ relation, kind, tool }: AssetSummary): boolean {
  return (relation !== null && kind !== "function") || (tool !== "dbt" && HOLDERS.includes(kind));
}
