import { Dialog } from "@base-ui/react/dialog";
import type { ReactNode } from "react";
import { Button } from "../../../components/Button";
import { Modal } from "../../../components/Modal";

type Props = { title: string; onClose: () => void; children: ReactNode };

/** Takes a form's place once its work is done, so that it cannot be submitted twice. */
export function Outcome({ title, onClose, children }: Props) {
  return (
    <Modal onClose={onClose}>
      <div className="space-y-3 px-5 py-4">
        <Dialog.Title className="text-base font-semibold">{title}</Dialog.Title>
        {children}
      </div>
      <div className="flex justify-end border-t bg-sunken px-5 py-3">
        <Button variant="primary" autoFocus onClick={onClose}>
          Done
        </Button>
      </div>
    </Modal>
  );
}
