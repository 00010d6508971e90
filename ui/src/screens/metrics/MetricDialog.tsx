import { ChartLine, Trash } from "lucide-react";
import type { Grain, Metric } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { AssetField } from "../../components/AssetField";
import { Button } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { SelectField, TextField, useFields } from "../../components/Fields";
import { JobProgress } from "../../components/JobProgress";
import { MetricCard } from "../../components/MetricCard";
import { FormDialog } from "../../components/Modal";
import { ErrorNotice } from "../../components/States";
import { ColumnNames } from "./ColumnNames";
import { Suggested } from "./Suggested";

const GRAINS: [Grain, string][] = [
  ["hour", "Hour"],
  ["day", "Day"],
  ["week", "Week"],
];

const PREVIEWING = "Reading its history";

type Props = { existing?: Metric; onSaved?: () => void; onClose: () => void };

export function MetricDialog({ existing, onSaved, onClose }: Props) {
  const [typed, bind] = useFields({
    name: existing?.name ?? "",
    asset: existing?.asset ?? "",
    value: existing?.value ?? "",
    time: existing?.time ?? "",
    grain: existing?.grain ?? ("day" as Grain),
    by: existing?.by ?? "",
    where: existing?.where ?? "",
    timezone: existing?.timezone ?? "",
  });
  const metric: Metric = {
    name: typed.name.trim(),
    asset: typed.asset,
    grain: typed.grain,
    value: typed.value.trim() || null,
    time: typed.time.trim() || null,
    by: typed.by.trim() || null,
    where: typed.where.trim() || null,
    timezone: typed.timezone.trim() || null,
    sensitivity: existing?.sensitivity ?? undefined,
  };
  const save = useAction("save_metric", {
    onDone: () => {
      onClose();
      onSaved?.();
    },
  });
  const preview = useAction("preview_metric", { job: PREVIEWING });
  const previewIsCurrent = JSON.stringify(preview.variables) === JSON.stringify(metric);
  const complete = metric.name !== "" && metric.asset !== "";
  return (
    <FormDialog
      title={existing ? `Edit ${existing.name}` : "Define a metric"}
      description="The whole team sees it. Each check judges it against its own history."
      width="wide"
      submit="Save"
      action={save}
      disabled={!complete}
      onClose={onClose}
      onSubmit={() => save.mutate({ metric, replaces: existing?.name })}
      pinned={<JobProgress only={PREVIEWING} />}
      secondary={
        <div className="flex gap-2">
          <Button
            icon={ChartLine}
            busy={preview.isPending}
            disabled={!complete}
            onClick={() => preview.mutate(metric)}
          >
            Preview
          </Button>
          {existing && (
            <DialogButton
              variant="quiet"
              icon={Trash}
              dialog={(close) => (
                <RemoveDialog metric={existing.name} onRemoved={onClose} onClose={close} />
              )}
            >
              Remove…
            </DialogButton>
          )}
        </div>
      }
    >
      <div className="grid grid-cols-4 gap-3">
        <TextField label="Name" placeholder="Such as daily_sales" {...bind("name")} />
        <AssetField label="Table" {...bind("asset")} />
        <TextField label="Value" code placeholder="Such as sum(amount)" {...bind("value")} />
        <TextField label="Time column" code list="columns" {...bind("time")} />
        <SelectField label="One value each" options={GRAINS} {...bind("grain")} />
        <TextField label="Split by" remark="optional" code list="columns" {...bind("by")} />
        <TextField label="Only rows where" remark="optional" code {...bind("where")} />
        <TextField label="Time zone" placeholder="UTC" {...bind("timezone")} />
      </div>
      {typed.asset && <ColumnNames id="columns" asset={typed.asset} />}
      {typed.asset && (
        <Suggested
          asset={typed.asset}
          onValue={bind("value").onChange}
          onTime={bind("time").onChange}
        />
      )}
      {typed.asset && !metric.value && (
        <p className="text-xs text-muted">
          Without a value, nothing is read from the warehouse: the metric waits for values pushed in
          from the command line.
        </p>
      )}
      <ErrorNotice error={preview.error} />
      {preview.data && (
        <div className={previewIsCurrent ? undefined : "opacity-50"}>
          <MetricCard isPreview metric={preview.data} />
        </div>
      )}
    </FormDialog>
  );
}

type RemoveProps = { metric: string; onRemoved: () => void; onClose: () => void };

function RemoveDialog({ metric, onRemoved, onClose }: RemoveProps) {
  const remove = useAction("remove_metric", { onDone: onRemoved });
  return (
    <FormDialog
      title={`Remove ${metric}?`}
      submit="Remove"
      danger
      readFirst
      action={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate({ metric })}
    >
      <p>
        It is no longer watched, for the whole team. An incident that rests on it alone closes at
        the next check.
      </p>
    </FormDialog>
  );
}
