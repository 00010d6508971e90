import { LayoutDashboard } from "lucide-react";
import { Link } from "wouter";
import type { Overview } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { BudgetNotice } from "../../components/BudgetNotice";
import { CheckNowButton } from "../../components/CheckNowButton";
import { DashboardRows } from "../../components/Dashboards";
import { DialogButton } from "../../components/DialogButton";
import { Page } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { Time } from "../../components/Time";
import { isBeforeFirstCheck } from "../../lib/budget";
import { deferred } from "../../lib/deferred";
import { routes } from "../../lib/routes";
import { useHasWarehouse, useWorkspace } from "../../lib/workspace";
import { Notices } from "../inbox/Notices";
import { CoverageBars } from "./CoverageBars";
import { FirstCheck } from "./FirstCheck";
import { GettingStarted } from "./GettingStarted";
import { News, Waiting } from "./Lists";
import { MetricTiles } from "./MetricTiles";
import { verdictOn } from "./summary";
import { useGettingStarted } from "./useGettingStarted";

const DashboardsDialog = deferred(
  async () => (await import("../settings/workspace/DashboardsDialog")).DashboardsDialog,
);

export function OverviewScreen() {
  return (
    <Page wide title="Overview" actions={<CheckNowButton />}>
      <Loaded read={useRead("overview", {})}>{(overview) => <Body overview={overview} />}</Loaded>
    </Page>
  );
}

function Body({ overview }: { overview: Overview }) {
  const { dashboards, metrics, news, coverage, last_check } = overview;
  const workspace = useWorkspace();
  const isFirst =
    useHasWarehouse() && !workspace.is_unfinished_demo && isBeforeFirstCheck(last_check);
  const start = useGettingStarted(last_check);
  // More to watch makes a larger first check, so it is sized again.
  const watched = [workspace.warehouse, workspace.assets, workspace.metrics].join();
  const hasBegun = (last_check?.tables ?? 0) > 0;
  return (
    <>
      <Verdict overview={overview} />
      <BudgetNotice />
      <Notices />
      {isFirst && <FirstCheck key={watched} />}
      {start && !hasBegun && <GettingStarted {...start} />}
      <section aria-label="Dashboards">
        {dashboards.length > 0 ? (
          <DashboardRows dashboards={dashboards} first={6} />
        ) : (
          !start && <NoDashboards />
        )}
      </section>
      <div className="grid grid-cols-2 items-start gap-6">
        <Waiting />
        <News entries={news} />
      </div>
      <MetricTiles metrics={metrics} />
      {coverage.tables > 0 && <CoverageBars coverage={coverage} />}
      {start && hasBegun && <GettingStarted {...start} />}
    </>
  );
}

function Verdict({ overview: { dashboards, last_check } }: { overview: Overview }) {
  const { text } = verdictOn(dashboards);
  const unknown = last_check?.unknown.length ?? 0;
  return (
    <div>
      <h2 className="text-2xl font-semibold">{text}</h2>
      <p className="text-muted">
        {last_check ? (
          <>
            Last checked <Time at={last_check.at} />.
          </>
        ) : (
          "Nothing has been checked yet."
        )}{" "}
        {unknown > 0 && (
          <Link href={routes.inbox} className="link">
            Not everything could be checked.
          </Link>
        )}
      </p>
    </div>
  );
}

function NoDashboards() {
  const { is_reviewer } = useWorkspace();
  return (
    <Empty
      icon={LayoutDashboard}
      title="Add your dashboards"
      action={
        !is_reviewer && (
          <DialogButton dialog={(close) => <DashboardsDialog onClose={close} />}>
            Choose dashboards…
          </DialogButton>
        )
      }
    >
      They come from Tableau, Power BI and Superset files or servers, and from dbt’s exposures.
    </Empty>
  );
}
