import { Library, SearchX } from "lucide-react";
import { Link } from "wouter";
import { useRead } from "../../api/hooks";
import { Button, buttonClass } from "../../components/Button";
import { PageHeader } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { count } from "../../lib/format";
import { settingsTab } from "../../lib/settingsTabs";
import { CatalogList, pageRequest } from "./CatalogList";
import { Filters } from "./Filters";
import { sortedBy, useCatalogView } from "./view";

export default function CatalogScreen() {
  const [view, setView] = useCatalogView();
  const read = useRead("catalog", pageRequest(view, 0), { keepPrevious: true });
  const isFiltered = view.text !== "" || Object.keys(view.filters).length > 0;
  const clear = () => setView({ ...view, text: "", filters: {} });
  return (
    <>
      <PageHeader
        title="Catalog"
        actions={
          <>
            {isFiltered && (
              <Button variant="quiet" onClick={clear}>
                Clear the filters
              </Button>
            )}
            <span role="status" className="mx-1 text-muted tabular-nums">
              {read.data && count(read.data.total, "asset")}
            </span>
            <input
              type="search"
              aria-label="Filter by name or description"
              placeholder="Filter by name or description"
              spellCheck={false}
              value={view.text}
              onChange={({ target }) => setView({ ...view, text: target.value })}
              className="control max-w-72"
            />
          </>
        }
      />
      <Loaded read={read}>
        {(first) => (
          <>
            <Filters view={view} facets={first.facets} onChange={setView} />
            {first.total > 0 ? (
              <CatalogList
                view={view}
                first={first}
                onSort={(order) => setView(sortedBy(view, order))}
              />
            ) : isFiltered ? (
              <Empty
                icon={SearchX}
                title="No asset matches"
                action={<Button onClick={clear}>Clear the filters</Button>}
              >
                Each filter narrows the list further.
              </Empty>
            ) : (
              <Empty
                icon={Library}
                title="The catalog is empty"
                action={
                  <Link href={settingsTab("workspace")} className={buttonClass()}>
                    Choose what to read
                  </Link>
                }
              >
                It is made from a dbt project or its manifest, and from your BI files.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
