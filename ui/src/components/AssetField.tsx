import { Search } from "lucide-react";
import { nameFromId } from "../lib/words";
import { DialogButton } from "./DialogButton";
import { FieldGroup } from "./Fields";
import { SearchDialog } from "./SearchDialog";

type Props = { label: string; value: string; onChange: (asset: string) => void };

/** Chooses an asset by searching for it. The value is its id. */
export function AssetField({ label, value, onChange }: Props) {
  return (
    <FieldGroup label={label}>
      <DialogButton
        icon={Search}
        className="w-full justify-start font-normal"
        dialog={(close) => (
          <SearchDialog onClose={close} onPick={(hit) => onChange(hit.asset.id)} />
        )}
      >
        <span className="truncate">{value ? nameFromId(value) : "Choose…"}</span>
      </DialogButton>
    </FieldGroup>
  );
}
