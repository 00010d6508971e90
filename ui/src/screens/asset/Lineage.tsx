import { useState } from "react";
import type { AssetPage } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Segmented, Select } from "../../components/Fields";
import { Section } from "../../components/Page";
import { ReachList, reachSummary } from "../../components/ReachList";
import { Loaded } from "../../components/States";
import { optionsOf } from "../../lib/lists";

const MAX_LISTED = 300;

export function Lineage({
  page,
  initialColumn,
}: {
  page: AssetPage;
  initialColumn: string | null;
}) {
  const { id, columns } = page.asset;
  const [way, setWay] = useState<"blast_radius" | "lineage">(
    page.downstream.total > 0 ? "blast_radius" : "lineage",
  );
  const [column, setColumn] = useState(initialColumn ?? "");
  const read = useRead(way, { asset: id, column: column || null, limit: MAX_LISTED });
  const options = optionsOf(columns.map(({ name }) => name));
  return (
    <Section
      title="Lineage"
      detail={read.data && reachSummary(read.data)}
      action={
        <>
          {columns.length > 0 && (
            <div className="w-36 shrink-0">
              <Select
                label="Column"
                options={[["", "All columns"], ...options]}
                value={column}
                onChange={setColumn}
              />
            </div>
          )}
          <Segmented
            label="Direction"
            options={[
              ["lineage", "Upstream"],
              ["blast_radius", "Blast radius"],
            ]}
            value={way}
            onChange={setWay}
          />
        </>
      }
    >
      <Loaded read={read}>
        {(reach) => <ReachList reach={reach} start={page.asset} upstream={way === "lineage"} />}
      </Loaded>
    </Section>
  );
}
