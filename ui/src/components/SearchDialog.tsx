import { Dialog } from "@base-ui/react/dialog";
import type { SearchHit } from "../api/bindings";
import { AssetSearch } from "./AssetSearch";
import { Modal } from "./Modal";

type Props = { onPick: (hit: SearchHit) => void; onClose: () => void };

export function SearchDialog({ onPick, onClose }: Props) {
  return (
    <Modal onClose={onClose} width="medium">
      <Dialog.Title className="sr-only">Search</Dialog.Title>
      <AssetSearch
        onPick={(hit) => {
          onClose();
          onPick(hit);
        }}
      />
    </Modal>
  );
}
