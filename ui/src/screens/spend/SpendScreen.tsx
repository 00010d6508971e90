import { Coins, Gauge } from "lucide-react";
import { useState } from "react";
import type { SavingView, SpendReport } from "../../api/bindings";
import { useAction, useRead } from "../../api/hooks";
import { useIsRunning } from "../../api/jobs";
import { Button } from "../../components/Button";
import { Segmented, Select } from "../../components/Fields";
import { JobProgress } from "../../components/JobProgress";
import { NeedsWarehouse } from "../../components/NeedsWarehouse";
import { Page } from "../../components/Page";
import { Empty, ErrorNotice, Loaded, Notice } from "../../components/States";
import { Attribution } from "./Attribution";
import { Queries } from "./Queries";
import { Savings } from "./Savings";
import { Trend } from "./Trend";

const JOB = "Measuring spend";
const PERIODS = [7, 30, 90, 180];
const USUAL_PERIOD = 30;

export default function SpendScreen() {
  const read = useRead("spend", {});
  const [chosen, setChosen] = useState<string | null>(null);
  const measured = PERIODS.find((days) => days === read.data?.report?.run_time.days.length);
  const period = chosen ?? String(measured ?? USUAL_PERIOD);
  const measure = useAction("measure_spend", { job: JOB });
  const isMeasuring = useIsRunning(JOB);
  const button = (variant: "plain" | "primary") => (
    <Button
      variant={variant}
      icon={Gauge}
      busy={isMeasuring}
      onClick={() => measure.mutate({ days: Number(period) })}
    >
      Measure
    </Button>
  );
  return (
    <Page
      title="Spend"
      actions={
        <NeedsWarehouse>
          <Select
            label="Period to measure"
            options={PERIODS.map((days) => [String(days), `Last ${days} days`])}
            value={period}
            onChange={setChosen}
          />
          {button("plain")}
        </NeedsWarehouse>
      }
    >
      <JobProgress only={JOB} />
      <ErrorNotice error={measure.error} />
      <Loaded read={read}>
        {({ report, savings }) =>
          report ? (
            <Report report={report} savings={savings} />
          ) : (
            <Empty
              icon={Coins}
              title="Spend has not been measured"
              action={<NeedsWarehouse>{button("primary")}</NeedsWarehouse>}
            >
              See which models and dashboards cost the most, and what could be saved. Snowflake and
              BigQuery meter their queries. On PostgreSQL and DuckDB there is only dbt’s run time.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

type Account = "metered" | "run_time";

const ACCOUNTS: [Account, string][] = [
  ["metered", "Metered spend"],
  ["run_time", "dbt run time"],
];

function Report({ report, savings }: { report: SpendReport; savings: SavingView[] }) {
  const [account, setAccount] = useState<Account>("metered");
  const breakdown = report[account] ?? report.run_time;
  return (
    <>
      {report.unknown.length > 0 && (
        <Notice tone="warn" title="Not everything could be measured">
          {report.unknown.join("\n")}
        </Notice>
      )}
      <Trend
        breakdown={breakdown}
        measuredAt={report.until}
        beside={
          report.metered ? (
            <Segmented label="Account" options={ACCOUNTS} value={account} onChange={setAccount} />
          ) : (
            <p className="max-w-96 text-right text-xs text-muted">
              This is dbt’s time, and not money. Queries are metered on Snowflake, on BigQuery, and
              on PostgreSQL with pg_stat_statements.
            </p>
          )
        }
      />
      <Savings savings={savings} />
      <Attribution key={breakdown.unit} breakdown={breakdown} />
      <Queries breakdown={breakdown} />
    </>
  );
}
