import { useState } from "react";
import { useAction } from "../../api/hooks";
import { PathField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Notice } from "../../components/States";
import { count } from "../../lib/format";
import { filterOf, isNarrowed } from "./search";
import type { Search } from "./search";

type Props = { search: Search; total: number; onClose: () => void };

export function CsvDialog({ search, total, onClose }: Props) {
  const [file, setFile] = useState("");
  const exporting = useAction("export_audit");
  return (
    <FormDialog
      title={`Export ${count(total, "entry", "entries")}`}
      description={`${isNarrowed(search) ? "All that match this search" : "The whole history"}, as a CSV file that is safe to open in a spreadsheet.`}
      width="medium"
      submit="Export"
      action={exporting}
      disabled={!file.trim()}
      dismiss="Close"
      onClose={onClose}
      onSubmit={() => exporting.mutate({ filter: filterOf(search), file: file.trim() })}
    >
      <PathField
        label="Save as"
        name="file"
        kind="file"
        saveAs="countersign-history.csv"
        value={file}
        onChange={setFile}
      />
      {exporting.data && (
        <Notice tone="good" title="Exported">
          {exporting.data.path}
        </Notice>
      )}
    </FormDialog>
  );
}
