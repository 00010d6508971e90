import { ChartLine, Pencil, Plus } from "lucide-react";
import { Link } from "wouter";
import type { MetricView } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { buttonClass } from "../../components/Button";
import { CheckNowButton } from "../../components/CheckNowButton";
import { DialogButton } from "../../components/DialogButton";
import { MetricCard } from "../../components/MetricCard";
import { NewNormalButton } from "../../components/NewNormalButton";
import { Page } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { routes } from "../../lib/routes";
import { nameFromId } from "../../lib/words";
import { MetricDialog } from "./MetricDialog";

export default function MetricsScreen() {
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
      <Loaded read={useRead("metrics", {})}>
        {(metrics) =>
          metrics.length === 0 ? (
            <Empty icon={ChartLine} title="No metrics yet">
              Name a number that people rely on, such as daily sales. Countersign learns its rhythm
              from its history, and opens an incident when it strays.
            </Empty>
          ) : (
            metrics.map((metric) => <Defined key={metric.name} metric={metric} />)
          )
        }
      </Loaded>
    </Page>
  );
}

function Defined({ metric }: { metric: MetricView }) {
  const { asset, definition } = metric;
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
    />
  );
}
