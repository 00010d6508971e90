import { Plus, X } from "lucide-react";
import type { AssetSummary } from "../api/bindings";
import { kindOf } from "../lib/words";
import { AssetIcon } from "./AssetLink";
import { IconButton } from "./Button";
import { DialogButton } from "./DialogButton";
import { FieldGroup } from "./Fields";
import { SearchDialog } from "./SearchDialog";

type Props = {
  label: string;
  help: string;
  value: AssetSummary[];
  only?: (asset: AssetSummary) => boolean;
  onChange: (assets: AssetSummary[]) => void;
};

/** Chooses any number of assets by searching for each. */
export function AssetsField({ label, help, value, only, onChange }: Props) {
  const without = ({ id }: AssetSummary) => value.filter((asset) => asset.id !== id);
  return (
    <FieldGroup label={label} help={help}>
      <ul className="rows empty:hidden">
        {value.map((asset) => (
          <li key={asset.id} className="row gap-2 py-1 pr-1">
            <AssetIcon kind={asset.kind} />
            <span className="mr-auto min-w-0 font-medium wrap-anywhere">{asset.name}</span>
            <span className="shrink-0 text-xs text-faint">{kindOf(asset)}</span>
            <IconButton
              label={`Remove ${asset.name}`}
              icon={X}
              onClick={() => onChange(without(asset))}
            />
          </li>
        ))}
      </ul>
      <DialogButton
        icon={Plus}
        className="w-full justify-start font-normal"
        dialog={(close) => (
          <SearchDialog
            only={only}
            onClose={close}
            onPick={({ asset }) => onChange([...without(asset), asset])}
          />
        )}
      >
        {only ? "Add a table…" : "Add a table or a dashboard…"}
      </DialogButton>
    </FieldGroup>
  );
}
