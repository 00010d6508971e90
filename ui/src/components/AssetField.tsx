import { Search } from "lucide-react";
import type { AssetSummary } from "../api/bindings";
import { nameFromId } from "../lib/words";
import { DialogButton } from "./DialogButton";
import { FieldGroup } from "./Fields";
import { SearchDialog } from "./SearchDialog";

type Props = {
  label: string;
  value: string;
  only?: (asset: AssetSummary) => boolean;
  onChange: (asset: string) => void;
};

/** Chooses an asset by searching for it. The value is its id. */
export function AssetField({ label, value, only, onChange }: Props) {
  return (
    <FieldGroup label={label}>
      <DialogButton
        icon={Search}
        className="w-full justify-start font-normal"
        dialog={(close) => (
          <SearchDialog only={only} onClose={close} onPick={(hit) => onChange(hit.asset.id)} />
        )}
      >
        <span className="truncate">{value ? nameFromId(value) : "Choose…"}</span>
      </DialogButton>
    </FieldGroup>
  );
}
