import { useState } from "react";
import type { MigrationView, MoveView } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Notice } from "../../components/States";
import { commaList } from "../../lib/format";
import { DifferingKeys } from "./DifferingKeys";
import { LIKENESS } from "./parity";

type Props = { migration: MigrationView; table: MoveView; onClose: () => void };

/** Without a declared key, a comparison can say that rows differ but not which. */
export function KeyDialog({ migration, table, onClose }: Props) {
  const [key, setKey] = useState(table.key.join(", "));
  const compare = useAction("compare_table", { job: `Comparing ${table.name}` });
  const { from, to } = migration;
  return (
    <FormDialog
      title={`Compare ${table.name} by a key`}
      description="This finds the rows that differ. It is not stored, and does not count for the wave."
      width="medium"
      submit="Compare"
      dismiss="Close"
      action={compare}
      onClose={onClose}
      onSubmit={() =>
        compare.mutate({
          from,
          to,
          table: table.asset,
          to_table: table.to.join("."),
          key: commaList(key),
        })
      }
    >
      <TextField label="Columns, with commas between" code required value={key} onChange={setKey} />
      {compare.data && (
        <Notice tone={LIKENESS[compare.data.verdict].tone}>{compare.data.summary}</Notice>
      )}
      {!!compare.data?.keys.length && (
        <DifferingKeys
          migration={migration}
          columns={compare.variables?.key ?? []}
          parity={compare.data}
        />
      )}
    </FormDialog>
  );
}
