import type { Asset, CheckKind, CheckRule } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { SelectField, TextArea, TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { commaList } from "../../lib/format";
import { CHECK_KIND } from "../../lib/words";

const ADDABLE: CheckKind[] = ["unique", "nulls", "volume", "freshness", "drift", "sql"];

export const isTunable = (kind: CheckKind) => kind !== "unique" && ADDABLE.includes(kind);

const AMOUNT = { type: "number", min: 0, step: "any", required: true };

type Props = { asset: Asset; existing?: CheckRule; onClose: () => void };

export function RuleDialog({ asset, existing, onClose }: Props) {
  const [{ kind, columns, percent, index, hours, name, sql }, bind] = useFields({
    kind: existing?.kind ?? "unique",
    columns: existing?.columns.join(", ") ?? "",
    percent:
      existing?.tolerance == null ? "" : String(Number((existing.tolerance * 100).toFixed(8))),
    index: String(existing?.tolerance ?? ""),
    hours: String(existing?.max_age_hours ?? ""),
    name: existing?.name ?? "",
    sql: existing?.sql ?? "",
  });
  const save = useAction("save_check", { onDone: onClose });
  const hasColumns = kind === "unique" || kind === "nulls" || kind === "drift";
  const limit = kind === "drift" && index ? Number(index) : null;
  const hasTolerance = kind === "nulls" || kind === "volume";
  const rule: CheckRule = {
    asset: asset.id,
    kind,
    mute: existing?.mute ?? false,
    columns: hasColumns ? commaList(columns) : [],
    tolerance: hasTolerance ? Number(percent) / 100 : limit,
    max_age_hours: kind === "freshness" ? Number(hours) : null,
    ...(kind === "sql" && { name, sql }),
  };
  return (
    <FormDialog
      title={
        existing
          ? `Tune the “${CHECK_KIND[kind]}” check on ${asset.name}`
          : `Add a check to ${asset.name}`
      }
      description="The whole team sees it, and it applies from the next check on."
      submit="Save"
      action={save}
      onClose={onClose}
      onSubmit={() => save.mutate(existing ? { rule, overwrite: true } : { rule })}
    >
      {!existing && (
        <SelectField
          label="Kind"
          options={ADDABLE.map((each) => [each, CHECK_KIND[each]])}
          {...bind("kind")}
        />
      )}
      {hasColumns && (
        <TextField
          label="Columns, with commas between"
          code
          required={kind !== "drift"}
          help={
            kind === "drift" ? "Leave it empty to watch every column but ids and times." : undefined
          }
          {...bind("columns")}
        />
      )}
      {kind === "drift" && (
        <TextField
          label="Highest stability index"
          remark="optional"
          help="How far the spread of the values may move from the one first seen. It is 0.2 unless the column’s own history varies more."
          {...AMOUNT}
          max={1}
          required={false}
          {...bind("index")}
        />
      )}
      {hasTolerance && (
        <TextField
          label={
            kind === "nulls" ? "Percent of rows that may be null" : "Percent that a day may be off"
          }
          {...AMOUNT}
          {...bind("percent")}
        />
      )}
      {kind === "freshness" && (
        <TextField label="Hours old that the newest row may be" {...AMOUNT} {...bind("hours")} />
      )}
      {kind === "sql" && (
        <>
          <TextField label="Name" required readOnly={!!existing} {...bind("name")} />
          <TextArea
            label="A query whose rows are failures"
            help="{table} stands for this table."
            placeholder="select * from {table} where amount < 0"
            code
            rows={6}
            required
            {...bind("sql")}
          />
        </>
      )}
    </FormDialog>
  );
}

export function RemoveRuleDialog({ rule, onClose }: { rule: CheckRule; onClose: () => void }) {
  const remove = useAction("remove_check", { onDone: onClose });
  return (
    <FormDialog
      title={`Remove the rule for “${rule.name ?? CHECK_KIND[rule.kind]}”?`}
      submit="Remove"
      danger
      readFirst
      action={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate({ rule })}
    >
      <p>
        {rule.kind === "sql"
          ? "Its query is no longer run."
          : "From the next check on, Countersign goes by what it learns and what dbt declares."}
      </p>
    </FormDialog>
  );
}
