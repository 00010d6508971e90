import { Search } from "lucide-react";
import { nameFromId } from "../lib/words";
import { DialogButton } from "./DialogButton";
import { SearchDialog } from "./SearchDialog";

type Props = { label: string; value: string; onChange: (asset: string) => void };

/** Chooses an asset by searching for it. The value is its id. */
export function AssetField({ label, value, onChange }: Props) {
  return (
    <div role="group" aria-label={label} className="min-w-0 flex-1 space-y-1">
      <span className="block text-xs font-medium">{label}</span>
      <DialogButton
        icon={Search}
        className="w-full justify-start font-normal"
        dialog={(close) => (
          <SearchDialog onClose={close} onPick={(hit) => onChange(hit.asset.id)} />
        )}
      >
        <span className="truncate">{value ? nameFromId(value) : "Choose…"}</span>
      </DialogButton>
    </div>
  );
}
