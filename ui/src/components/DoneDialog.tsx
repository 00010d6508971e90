import type { ReactNode } from "react";
import { Button } from "./Button";
import { PlainDialog } from "./Modal";

type Props = { title: string; onClose: () => void; children: ReactNode };

/** Takes a form's place once its work is done, so that it cannot be submitted twice. */
export function DoneDialog({ title, onClose, children }: Props) {
  return (
    <PlainDialog
      title={title}
      buttons={
        <Button variant="primary" autoFocus onClick={onClose}>
          Done
        </Button>
      }
      onClose={onClose}
    >
      {children}
    </PlainDialog>
  );
}
