import { useState } from "react";
import type { MetricView, SegmentView } from "../api/bindings";
import { useAction } from "../api/hooks";
import { bucketLabel } from "../lib/format";
import { DialogButton } from "./DialogButton";
import { SelectField } from "./Fields";
import { FormDialog } from "./Modal";
import { Notice } from "./States";

type Props = { metric: MetricView; segment: SegmentView };

/** Offered only for a named metric that is out of its band. */
export function NewNormalButton({
  metric,
  segment,
}: {
  metric: MetricView;
  segment?: SegmentView;
}) {
  if (!metric.definition || segment?.status !== "failed") return null;
  return (
    <DialogButton
      dialog={(close) => <NewNormalDialog metric={metric} segment={segment} onClose={close} />}
    >
      New normal…
    </DialogButton>
  );
}

function NewNormalDialog({ metric, segment, onClose }: Props & { onClose: () => void }) {
  const [since, setSince] = useState("");
  const mark = useAction("new_normal");
  const starts = segment.points
    .filter(({ anomalous }) => anomalous)
    .map(({ time }): [string, string] => [
      time,
      bucketLabel(time, metric.grain === "hour", metric.timezone),
    ]);
  return (
    <FormDialog
      title={`Accept the new level of ${metric.name}${segment.segment ? ` for ${segment.segment}` : ""}`}
      description="For a real change in the business, not a fault in the data."
      submit="Mark as the new normal"
      action={mark}
      disabled={mark.isSuccess}
      dismiss={mark.isSuccess ? "Close" : undefined}
      onClose={onClose}
      onSubmit={() =>
        mark.mutate({ metric: metric.name, segment: segment.segment, since: since || null })
      }
    >
      <SelectField
        label="Since"
        options={[["", "When it left its expected range"], ...starts]}
        value={since}
        onChange={setSince}
      />
      {mark.isSuccess && (
        <Notice tone="good" title="Marked as the new normal">
          The chart and any incident change at the next check.
        </Notice>
      )}
    </FormDialog>
  );
}
