import { useState } from "react";
import type { ComponentProps, ReactNode } from "react";
import { Button } from "./Button";

type Props = ComponentProps<typeof Button> & { dialog: (close: () => void) => ReactNode };

/** The dialog is rendered afresh each time, so its form always starts clean. */
export function DialogButton({ dialog, ...button }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" {...button} onClick={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
