import { Workflow } from "lucide-react";
import { Link } from "wouter";
import type { AssetPage } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { BudgetNotice } from "../../components/BudgetNotice";
import { buttonClass } from "../../components/Button";
import { CheckRecords } from "../../components/CheckRecords";
import { Code } from "../../components/Code";
import { Disclosure, Rows } from "../../components/Disclosure";
import { MetricCard } from "../../components/MetricCard";
import { Facts, Page, Section, WithAside } from "../../components/Page";
import { Dotted, Prose } from "../../components/Prose";
import { Loaded, Notice } from "../../components/States";
import { IncidentRow } from "../../components/Summaries";
import { Time } from "../../components/Time";
import { routes } from "../../lib/routes";
import { useQueryString } from "../../lib/useQueryString";
import { HEALTH, kindOf } from "../../lib/words";
import { Checks } from "./Checks";
import { Columns } from "./Columns";
import { describeExposure, describeRefresh } from "./describe";
import { Lineage } from "./Lineage";
import { Notes } from "./Notes";
import { ScoreCard } from "./ScoreCard";

export default function AssetScreen() {
  const query = useQueryString();
  const [asset, column] = [query.get("asset") ?? "", query.get("column")];
  const read = useRead("asset", { asset });
  return (
    <Page
      key={query.toString()}
      wide
      parent={{ title: "Graph", href: routes.graph(asset) }}
      title={read.data?.asset.name ?? ""}
      actions={
        <>
          {read.data && <Badge {...HEALTH[read.data.health]} />}
          <Link href={routes.graph(asset, column)} className={buttonClass()}>
            <Workflow /> Show in graph
          </Link>
        </>
      }
    >
      <Loaded read={read}>{(page) => <Body page={page} column={column} />}</Loaded>
    </Page>
  );
}

function Body({ page, column }: { page: AssetPage; column: string | null }) {
  const { asset, incidents, problems, metrics, records } = page;
  return (
    <WithAside aside={<Aside page={page} />}>
      <p className="text-base wrap-anywhere whitespace-pre-line">
        {asset.description.trim() || <span className="text-muted">It has no description.</span>}
      </p>
      {problems.map(({ message, hint }) => (
        <Notice key={message} tone="warn" title={message}>
          <Prose text={hint} />{" "}
          <Link href={routes.links} className="link">
            Unresolved links
          </Link>
        </Notice>
      ))}
      {incidents.length > 0 && (
        <Section title="Incidents">
          <Rows items={incidents} first={4}>
            {(incident) => <IncidentRow incident={incident} />}
          </Rows>
        </Section>
      )}
      {asset.relation && <BudgetNotice />}
      {asset.relation && <Checks page={page} />}
      {records.length > 0 && (
        <Section title="Alarms by check" detail="How often each was right">
          <CheckRecords records={records} />
        </Section>
      )}
      {metrics.map((metric) => (
        <MetricCard key={metric.name} metric={metric} />
      ))}
      {asset.columns.length > 0 && <Columns asset={asset} marked={column} />}
      <Lineage page={page} initialColumn={column} />
      {asset.definition && (
        <Section title="Definition" detail={asset.path}>
          <Code code={asset.definition.code} syntax={asset.definition.language} />
          {asset.dbt?.compiled_sql && (
            <Disclosure label="As dbt compiled it">
              <Code code={asset.dbt.compiled_sql.trim()} syntax="sql" />
            </Disclosure>
          )}
        </Section>
      )}
    </WithAside>
  );
}

function Aside({ page }: { page: AssetPage }) {
  const { asset } = page;
  const { dbt } = asset;
  const lastRun = dbt?.last_run;
  return (
    <>
      <ScoreCard title="Trust" score={page.trust} open />
      {page.quality.value !== null && <ScoreCard title="Quality" score={page.quality} />}
      <Facts
        narrow
        facts={[
          ["Kind", kindOf(asset)],
          ["Stands for", dbt?.exposure_type && describeExposure(dbt.exposure_type)],
          ["Reads", dbt?.read_columns.join(", ")],
          ["Owner", asset.owners.join(", ") || <span className="text-muted">Nobody yet</span>],
          ["Table", asset.relation && <Dotted text={asset.relation.join(".")} />],
          ["Built as", [dbt?.materialized, dbt?.incremental_strategy].filter(Boolean).join(", ")],
          ["Key", dbt?.keys.map((key) => key.join(" + ")).join("; ")],
          ["Refresh", asset.refresh && describeRefresh(asset.refresh)],
          [
            "Last run",
            lastRun && (
              <>
                {lastRun.status} {lastRun.at && <Time at={lastRun.at} />}
              </>
            ),
          ],
          ["Group", dbt?.group],
          ["Tags", asset.tags.join(", ")],
          ["File", asset.path && <Dotted text={asset.path} />],
          ["Address", asset.url],
        ]}
      />
      <Notes asset={asset} notes={page.notes} />
    </>
  );
}
