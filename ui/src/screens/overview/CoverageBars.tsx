import { Link } from "wouter";
import type { Coverage } from "../../api/bindings";
import { Section } from "../../components/Page";
import { count, number } from "../../lib/format";
import { routes } from "../../lib/routes";
import { type CatalogView, EVERYTHING, useCatalogView } from "../catalog/view";

export function CoverageBars({ coverage }: { coverage: Coverage }) {
  const [, showInCatalog] = useCatalogView();
  const { tables, checked, with_dbt_tests, with_an_owner } = coverage;
  const bars: [string, number, CatalogView["filters"]][] = [
    ["Checked", checked, { health: ["unwatched", "unknown"] }],
    ["Tested in dbt", with_dbt_tests, { lacks: ["tests"] }],
    ["Owned", with_an_owner, { lacks: ["owner"] }],
  ];
  return (
    <Section title="Coverage" detail={`Of the ${count(tables, "table")} under your dashboards`}>
      <div className="grid grid-cols-3 gap-3">
        {bars.map(([name, some, filters]) => (
          <Link
            key={name}
            href={routes.catalog}
            title="See what is missing, in the catalog"
            onClick={() => showInCatalog({ ...EVERYTHING, filters })}
            className="space-y-2 card p-3 hover:bg-hover/60"
          >
            <span className="flex justify-between gap-2">
              <span className="font-medium">{name}</span>
              <span className="text-muted tabular-nums">
                {number(some)} of {number(tables)}
              </span>
            </span>
            <span className="block h-1.5 overflow-hidden rounded-full bg-ink/10">
              <span
                className="block h-full bg-accent-solid"
                style={{ width: `${(100 * some) / tables}%` }}
              />
            </span>
          </Link>
        ))}
      </div>
    </Section>
  );
}
