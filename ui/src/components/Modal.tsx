import { Dialog } from "@base-ui/react/dialog";
import clsx from "clsx";
import type { ReactNode } from "react";
import { useState } from "react";
import type { EngineError } from "../api/bindings";
import { Button } from "./Button";
import { JobProgress } from "./JobProgress";
import { ErrorNotice, Notice } from "./States";

const WIDTHS = { narrow: "w-120", medium: "w-168", wide: "w-240" };

type ModalProps = {
  onClose: () => void;
  width?: keyof typeof WIDTHS;
  /** A stray click outside must not throw away what was typed. */
  holdsInput?: boolean;
  children: ReactNode;
};

/** Open for as long as it is rendered. */
export function Modal({ onClose, width = "narrow", holdsInput, children }: ModalProps) {
  return (
    <Dialog.Root
      open
      disablePointerDismissal={holdsInput}
      onOpenChange={(open) => open || onClose()}
    >
      <Dialog.Portal>
        <Dialog.Backdrop forceRender className="fixed inset-0 bg-scrim" />
        <Dialog.Popup
          className={clsx(
            "fixed inset-x-0 top-[7vh] mx-auto flex max-h-[86vh] max-w-[94vw] flex-col overflow-hidden card border-line-strong shadow-2xl outline-none",
            WIDTHS[width],
          )}
        >
          {children}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

type Heading = { title: string; description?: string };

function Header({ title, description }: Heading) {
  return (
    <div className="px-5 pt-4 pb-2">
      <Dialog.Title className="text-base font-semibold wrap-anywhere">{title}</Dialog.Title>
      <Dialog.Description className="text-muted">{description}</Dialog.Description>
    </div>
  );
}

const BODY = "min-h-0 scroll-py-2 space-y-4 overflow-y-auto px-5 pt-2 pb-4 outline-none";
const FOOTER = "flex justify-end gap-2 border-t bg-sunken px-5 py-3";

type PlainProps = Omit<ModalProps, "holdsInput"> & Heading & { buttons: ReactNode };

/** A dialog with nothing to submit. */
export function PlainDialog({ title, description, buttons, children, ...modal }: PlainProps) {
  return (
    <Modal {...modal}>
      <Header title={title} description={description} />
      <div className={BODY}>{children}</div>
      <div className={FOOTER}>{buttons}</div>
    </Modal>
  );
}

/** As much of an action as a form shows. */
export type ActionState = {
  isPending: boolean;
  error: EngineError | null;
  jobId?: string;
  cancel?: () => void;
};

type FormProps = Omit<ModalProps, "holdsInput"> &
  Heading & {
    submit: string;
    /** In place of "Cancel", for a dialog that stays open to show its result. */
    dismiss?: string;
    onSubmit: () => void;
    action: ActionState;
    disabled?: boolean;
    /** What is typed is saved as it goes, so leaving loses nothing. */
    keepsDraft?: boolean;
    /** Submitting halts or destroys something. */
    danger?: boolean;
    /** The text takes the first focus, so that it opens at its top and a held Enter cannot submit. */
    readFirst?: boolean;
    /** Another button, at the far end from the submit button. */
    secondary?: ReactNode;
    /** Kept in view above the buttons, however long the form is. */
    pinned?: ReactNode;
  };

/** Leaving it cancels its action, which may be waiting for other work. */
export function FormDialog({ title, description, action, onClose, ...form }: FormProps) {
  const [typing, setTyping] = useState<"none" | "begun" | "warned">("none");
  const leave = () => {
    action.cancel?.();
    onClose();
  };
  const escape = () =>
    typing === "begun" && !form.keepsDraft && !action.isPending ? setTyping("warned") : leave();
  return (
    <Modal onClose={escape} width={form.width} holdsInput>
      <form
        onInput={({ target }) =>
          target instanceof Element &&
          target.matches("textarea, input:not([type=checkbox], [type=radio])") &&
          setTyping("begun")
        }
        className="flex min-h-0 flex-col"
        onSubmit={(event) => {
          event.preventDefault();
          // A dialog inside another form would submit that one too.
          event.stopPropagation();
          setTyping("none");
          if (!action.isPending && !form.disabled) form.onSubmit();
        }}
      >
        <Header title={title} description={description} />
        <div tabIndex={form.readFirst ? 0 : undefined} className={BODY}>
          {form.children}
        </div>
        <div className="space-y-2 px-5 pb-4 empty:hidden">
          {form.pinned}
          <ErrorNotice error={action.error} />
          {action.isPending && action.jobId && <JobProgress id={action.jobId} />}
          {typing === "warned" && (
            <Notice tone="warn">What you typed is not saved. Press Esc again to discard it.</Notice>
          )}
        </div>
        <div className={FOOTER}>
          <div className="mr-auto">{form.secondary}</div>
          <Button onClick={leave}>{form.dismiss ?? "Cancel"}</Button>
          <Button
            type="submit"
            variant={form.danger ? "danger" : "primary"}
            busy={action.isPending}
            disabled={form.disabled}
            className="max-w-1/2"
          >
            <span className="truncate">{form.submit}</span>
          </Button>
        </div>
      </form>
    </Modal>
  );
}
