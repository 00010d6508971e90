import type { CatalogOrder, CatalogQuery, Facet, Health, Tool } from "../../api/bindings";
import { toggled } from "../../lib/lists";
import { useSaved } from "../../lib/useSaved";
import { HEALTH, TOOL } from "../../lib/words";

export type CatalogView = Omit<CatalogQuery, "offset" | "limit">;

export const EVERYTHING: CatalogView = { text: "", filters: {}, order: "name", descending: false };

export function useCatalogView() {
  return useSaved("catalog", EVERYTHING);
}

export const FACETS: Record<Facet, string> = {
  kind: "Kind",
  health: "Health",
  lacks: "Gaps",
  owner: "Owner",
  domain: "Domain",
  tag: "Tag",
  project: "Project",
  folder: "Folder",
  schema: "Schema",
  tool: "Tool",
};

export const GAPS: Record<string, string> = {
  owner: "No owner",
  tests: "No dbt test",
  description: "No description",
  readers: "No known reader",
};

export function valueName(facet: Facet, value: string): string {
  if (facet === "lacks") return GAPS[value] ?? value;
  if (facet === "health") return HEALTH[value as Health].text;
  if (facet === "tool") return TOOL[value as Tool];
  return facet === "kind"
    ? value.charAt(0).toUpperCase() + value.slice(1).replaceAll("_", " ")
    : value;
}

export function withValue(
  view: CatalogView,
  facet: Facet,
  value: string,
  isOn: boolean,
): CatalogView {
  const all = { ...view.filters, [facet]: toggled(view.filters[facet] ?? [], value, isOn) };
  return {
    ...view,
    filters: Object.fromEntries(Object.entries(all).filter(([, values]) => values.length > 0)),
  };
}

/** A second press turns the order round. */
export function sortedBy(view: CatalogView, order: CatalogOrder): CatalogView {
  return {
    ...view,
    order,
    descending: view.order === order ? !view.descending : order === "readers",
  };
}
