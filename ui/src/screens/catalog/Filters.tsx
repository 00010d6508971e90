import { Popover } from "@base-ui/react/popover";
import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import type { CatalogPage, Facet } from "../../api/bindings";
import { Checkbox } from "../../components/Fields";
import { number } from "../../lib/format";
import { type CatalogView, FACETS, GAPS, valueName, withValue } from "./view";

type Props = {
  view: CatalogView;
  facets: CatalogPage["facets"];
  onChange: (view: CatalogView) => void;
};

const SEARCHED_FROM = 10;
const CHIP =
  "flex h-6.5 max-w-64 items-center gap-1 rounded-md border px-2 text-xs font-medium whitespace-nowrap hover:bg-hover";
const IN_USE = "border-accent/40 bg-accent-soft text-accent";

export function Filters({ view, facets, onChange }: Props) {
  const menus = (Object.keys(FACETS) as Facet[]).filter((facet) => facet !== "lacks");
  return (
    <div
      role="group"
      aria-label="Filters"
      className="flex shrink-0 flex-wrap justify-between gap-x-6 gap-y-1.5 border-b px-6 py-2"
    >
      <div className="flex flex-wrap gap-1.5">
        {menus.map((facet) => (
          <FacetMenu key={facet} facet={facet} view={view} facets={facets} onChange={onChange} />
        ))}
      </div>
      <div className="flex flex-wrap gap-1.5">
        {Object.entries(GAPS).map(([gap, name]) => {
          const isOn = view.filters.lacks?.includes(gap) ?? false;
          return (
            <button
              key={gap}
              type="button"
              aria-pressed={isOn}
              onClick={() => onChange(withValue(view, "lacks", gap, !isOn))}
              className={clsx(CHIP, isOn ? IN_USE : "border-dashed border-line-strong text-muted")}
            >
              {name}
              <span className="font-normal tabular-nums">
                {number(facets.lacks?.find(({ value }) => value === gap)?.assets ?? 0)}
              </span>
            </button>
          );
        })}
      </div>
    </div>
  );
}

function FacetMenu({ facet, view, facets, onChange }: Props & { facet: Facet }) {
  const [search, setSearch] = useState("");
  const chosen = view.filters[facet] ?? [];
  const found = facets[facet] ?? [];
  // One that is kept from an earlier day may be on no asset now, and must still be offered to untick.
  const gone = chosen.filter((value) => found.every((it) => it.value !== value));
  const values = [...gone.map((value) => ({ value, assets: 0 })), ...found];
  const shown = values.filter(({ value }) =>
    valueName(facet, value).toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <Popover.Root onOpenChange={() => setSearch("")}>
      <Popover.Trigger className={clsx(CHIP, chosen.length > 0 ? IN_USE : "border-line-strong")}>
        <span className="truncate">
          {FACETS[facet]}
          {chosen.length > 0 && `: ${chosen.map((value) => valueName(facet, value)).join(", ")}`}
        </span>
        <ChevronDown className="-mr-0.5 size-3" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Positioner align="start" sideOffset={4}>
          <Popover.Popup
            aria-label={FACETS[facet]}
            className="w-72 space-y-1 card border-line-strong p-1 shadow-xl outline-none"
          >
            {values.length > SEARCHED_FROM && (
              <input
                aria-label="Find a value"
                placeholder="Find…"
                spellCheck={false}
                value={search}
                onChange={({ target }) => setSearch(target.value)}
                className="control"
              />
            )}
            <ul className="max-h-72 overflow-y-auto">
              {shown.map(({ value, assets }) => (
                <li key={value} className="rounded-md *:px-2 *:py-1 hover:bg-hover">
                  <Checkbox
                    value={chosen.includes(value)}
                    onChange={(isOn) => onChange(withValue(view, facet, value, isOn))}
                  >
                    <span className="mr-auto truncate">{valueName(facet, value)}</span>
                    <span className="text-xs text-muted tabular-nums">{number(assets)}</span>
                  </Checkbox>
                </li>
              ))}
              {shown.length === 0 && (
                <li className="px-2 py-1 text-muted">No asset here has one.</li>
              )}
            </ul>
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}
