import { Dialog } from "@base-ui/react/dialog";
import type { AssetSummary, SearchHit } from "../api/bindings";
import { useFollowLink } from "../api/useFollowLink";
import { AssetSearch } from "./AssetSearch";
import { Modal } from "./Modal";

type Props = {
  onPick: (hit: SearchHit) => void;
  onClose: () => void;
  followsLinks?: boolean;
  only?: (asset: AssetSummary) => boolean;
};

export function SearchDialog({ onPick, onClose, followsLinks, only }: Props) {
  const follow = useFollowLink();
  const open = (url: string) => follow.isPending || follow.mutate(url, { onSuccess: onClose });
  return (
    <Modal onClose={onClose} width="medium">
      <Dialog.Title className="sr-only">Search</Dialog.Title>
      <AssetSearch
        only={only}
        links={followsLinks ? { error: follow.error, open } : undefined}
        onPick={(hit) => {
          onClose();
          onPick(hit);
        }}
      />
    </Modal>
  );
}
