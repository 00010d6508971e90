import { useState } from "react";
import { useAction } from "../../api/hooks";
import { PathField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Notice } from "../../components/States";

/** Exports the receipt of `proposal`, or without one every receipt. */
export function ExportDialog({ proposal, onClose }: { proposal?: string; onClose: () => void }) {
  const [folder, setFolder] = useState("");
  const one = useAction("export_receipt");
  const all = useAction("export_receipts");
  const exporting = proposal ? one : all;
  const path = folder.trim();
  return (
    <FormDialog
      title={proposal ? "Export this receipt" : "Export every receipt"}
      description={`${proposal ? "It" : "Each"} becomes a new folder, with a page to read and the files that prove it.`}
      width="medium"
      submit="Export"
      action={exporting}
      disabled={!path}
      dismiss="Close"
      onClose={onClose}
      onSubmit={() => (proposal ? one.mutate({ proposal, folder: path }) : all.mutate({ path }))}
    >
      <PathField
        label="Inside the folder"
        name="folder"
        kind="folder"
        value={folder}
        onChange={setFolder}
      />
      {exporting.data && (
        <Notice tone="good" title="Exported">
          {exporting.data.path}
        </Notice>
      )}
    </FormDialog>
  );
}
