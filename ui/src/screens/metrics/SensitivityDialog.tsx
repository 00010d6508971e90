import { useState } from "react";
import type { Metric, MetricView, Sensitivity } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { useLiveRead } from "../../api/useLiveRead";
import { Segmented } from "../../components/Fields";
import { Figures } from "../../components/Figures";
import { LiveResult } from "../../components/LiveResult";
import { MetricCard } from "../../components/MetricCard";
import { FormDialog } from "../../components/Modal";
import { bucketLabel, number } from "../../lib/format";
import {
  alarmsIn,
  describeAlarms,
  SENSITIVITY,
  sensitivityOf,
  withSensitivity,
} from "./sensitivity";

const LEVELS: Sensitivity[] = ["low", "normal", "high"];

export function SensitivityDialog({ metric, onClose }: { metric: Metric; onClose: () => void }) {
  const [chosen, setChosen] = useState(sensitivityOf(metric));
  const changed = withSensitivity(metric, chosen);
  const save = useAction("save_metric", { onDone: onClose });
  return (
    <FormDialog
      title={`Sensitivity of ${metric.name}`}
      description="See what would have alarmed before you save. It takes effect at the next check."
      width="wide"
      submit="Save"
      action={save}
      disabled={chosen === sensitivityOf(metric)}
      onClose={onClose}
      onSubmit={() => save.mutate({ metric: changed, replaces: metric.name })}
    >
      <div className="flex items-center gap-3">
        <Segmented
          label="Sensitivity"
          options={LEVELS.map((level) => [level, SENSITIVITY[level].name])}
          value={chosen}
          onChange={setChosen}
        />
        <span className="text-muted">{SENSITIVITY[chosen].effect}</span>
      </div>
      <div className="min-h-80 space-y-3">
        <Preview key={chosen} metric={changed} />
      </div>
    </FormDialog>
  );
}

function Preview({ metric }: { metric: Metric }) {
  return (
    <LiveResult read={useLiveRead("Judging its history", "preview_metric", metric)}>
      {(view) => (
        <>
          <p role="status" className="text-base font-semibold">
            {!view.problem && describeAlarms(view)}
          </p>
          <MetricCard isPreview metric={view} />
          <Alarms view={view} />
        </>
      )}
    </LiveResult>
  );
}

function Alarms({ view }: { view: MetricView }) {
  const { grain, timezone } = view;
  return (
    <Figures
      columns={["Would have alarmed", "Actual", "Expected range"]}
      rows={alarmsIn(view).map(({ time, segment, value, low, high }) => [
        [bucketLabel(time, grain === "hour", timezone), segment].filter(Boolean).join(" · "),
        value === null ? "No value" : number(value),
        low === null || high === null ? "" : `${number(low)} to ${number(high)}`,
      ])}
    />
  );
}
