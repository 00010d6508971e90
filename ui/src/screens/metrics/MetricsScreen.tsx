import { ChartLine, Pencil, Plus, SlidersHorizontal } from "lucide-react";
import { Link } from "wouter";
import type { WatchedMetricView } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { BudgetNotice } from "../../components/BudgetNotice";
import { buttonClass } from "../../components/Button";
import { CheckNowButton } from "../../components/CheckNowButton";
import { CheckRecords } from "../../components/CheckRecords";
import { DialogButton } from "../../components/DialogButton";
import { MetricCard } from "../../components/MetricCard";
import { NewNormalButton } from "../../components/NewNormalButton";
import { Page } from "../../components/Page";
import { RuleSourceLabel } from "../../components/RuleSource";
import { Empty, Loaded } from "../../components/States";
import { routes } from "../../lib/routes";
import { nameFromId } from "../../lib/words";
import { useWorkspace } from "../../lib/workspace";
import { MetricDialog } from "./MetricDialog";
import { SENSITIVITY, sensitivityOf } from "./sensitivity";
import { SensitivityDialog } from "./SensitivityDialog";
import { SuggestedMetrics } from "./SuggestedMetrics";

export default function MetricsScreen() {
  const { is_reviewer } = useWorkspace();
  return (
    <Page
      title="Metrics"
      actions={
        <>
          <CheckNowButton />
          <DialogButton
            variant="primary"
            icon={Plus}
            dialog={(close) => <MetricDialog onClose={close} />}
          >
            Define a metric…
          </DialogButton>
        </>
      }
    >
      <BudgetNotice />
      <Loaded read={useRead("metrics", {})}>
        {(metrics) => (
          <>
            {metrics.length === 0 && (
              <div className="*:py-6">
                <Empty icon={ChartLine} title="No metrics yet">
                  Name a number that people rely on, such as daily sales. Countersign learns its
                  usual range from its history, and opens an incident when it leaves that range.
                </Empty>
              </div>
            )}
            {metrics.map((metric) => (
              <Defined key={metric.name} metric={metric} />
            ))}
            {!is_reviewer && <SuggestedMetrics isFirst={metrics.length === 0} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Defined({ metric }: { metric: WatchedMetricView }) {
  const { asset, definition, records } = metric;
  const { is_reviewer } = useWorkspace();
  return (
    <MetricCard
      metric={metric}
      actions={(segment) => (
        <>
          <NewNormalButton metric={metric} segment={segment} />
          {asset && (
            <Link href={routes.asset(asset)} className={buttonClass("quiet")}>
              {nameFromId(asset)}
            </Link>
          )}
          {definition && !is_reviewer && (
            <DialogButton
              icon={SlidersHorizontal}
              dialog={(close) => <SensitivityDialog metric={definition} onClose={close} />}
            >
              {SENSITIVITY[sensitivityOf(definition)].name} sensitivity…
            </DialogButton>
          )}
          {definition && (
            <DialogButton
              icon={Pencil}
              dialog={(close) => <MetricDialog existing={definition} onClose={close} />}
            >
              Edit…
            </DialogButton>
          )}
        </>
      )}
    >
      {records.length > 0 && <CheckRecords records={records} first={2} />}
      <p>
        <RuleSourceLabel source={metric.source} />
      </p>
    </MetricCard>
  );
}
