// Entries of the ledger down a line, and the form that adds a comment to them.

import clsx from "clsx";
import type { ReactNode } from "react";
import type { Entry } from "../api/bindings";
import { eventLabel } from "../lib/events";
import { Dot } from "./Badge";
import { Button } from "./Button";
import { TextArea } from "./Fields";
import type { ActionState } from "./Modal";
import { Prose } from "./Prose";
import { ErrorNotice } from "./States";
import { Time } from "./Time";

type ThreadProps = { entries: Entry[]; footnote?: (entry: Entry) => ReactNode };

export function Thread({ entries, footnote }: ThreadProps) {
  return (
    <ol className="empty:hidden">
      {entries.map((entry, index) => (
        <li key={index} className="group flex gap-3">
          <div className="flex flex-col items-center gap-1.5 pt-1.5">
            <Dot {...eventLabel(entry.event)} />
            <span className="w-px flex-1 bg-line group-last:hidden" />
          </div>
          <div className="min-w-0 flex-1 pb-3">
            <p
              className={clsx(
                "wrap-anywhere whitespace-pre-line",
                entry.event.kind === "commented" && "mb-1 card px-3 py-2",
              )}
            >
              {entry.event.kind === "diagnosed" ? <Prose text={entry.summary} /> : entry.summary}
            </p>
            <p className="text-xs text-faint">
              {entry.actor} · <Time at={entry.at} />
              {footnote?.(entry)}
            </p>
          </div>
        </li>
      ))}
    </ol>
  );
}

type FormProps = {
  label: string;
  name: string;
  submit: string;
  text: string;
  onChange: (text: string) => void;
  onSubmit: () => void;
  action: ActionState;
  autoFocus?: boolean;
  /** Another button. */
  beside?: ReactNode;
};

/** Ctrl-Enter, or Cmd-Enter, sends it. Esc hands the keys back to the screen. */
export function CommentForm({ submit, text, onSubmit, action, beside, ...field }: FormProps) {
  const isBlank = !text.trim();
  return (
    <form
      className="space-y-2"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBlank && !action.isPending) onSubmit();
      }}
    >
      <TextArea
        {...field}
        rows={2}
        value={text}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
          if (key === "Escape") currentTarget.blur();
        }}
      />
      <div className="flex gap-2">
        <Button type="submit" busy={action.isPending} disabled={isBlank}>
          {submit}
        </Button>
        {beside}
      </div>
      <ErrorNotice error={action.error} />
    </form>
  );
}
