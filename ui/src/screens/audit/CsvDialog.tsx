import { useState } from "react";
import type { EngineError } from "../../api/bindings";
import { asEngineError, pickSavePath } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import { Button } from "../../components/Button";
import { TextField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { ErrorNotice, Notice } from "../../components/States";
import { count } from "../../lib/format";
import { filterOf, isNarrowed } from "./search";
import type { Search } from "./search";

type Props = { search: Search; total: number; onClose: () => void };

export function CsvDialog({ search, total, onClose }: Props) {
  const [file, setFile] = useState("");
  const [pickerError, setPickerError] = useState<EngineError | null>(null);
  const exporting = useAction("export_audit");
  const browse = () =>
    pickSavePath("countersign-history.csv").then(
      (path) => path && setFile(path),
      (thrown) => setPickerError(asEngineError(thrown)),
    );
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
      <TextField
        label="Save as"
        name="file"
        value={file}
        onChange={setFile}
        beside={<Button onClick={browse}>Browse…</Button>}
      />
      <ErrorNotice error={pickerError} />
      {exporting.data && (
        <Notice tone="good" title="Exported">
          {exporting.data.path}
        </Notice>
      )}
    </FormDialog>
  );
}
