import { useState } from "react";
import { useAction } from "../api/hooks";
import { TextArea } from "./Fields";
import { FormDialog } from "./Modal";

const CLOSING = {
  incident: {
    title: "Close without a fix",
    description:
      "What fails now is accepted, and opens no new incident until it changes. The baseline does not learn from it.",
    submit: "Close incident",
  },
  request: {
    title: "Close this request",
    description: "It leaves the inbox, and what it proposes can no longer be signed.",
    submit: "Close request",
  },
};

type Props = {
  incident: string;
  isRequest?: boolean;
  /** A reason to start from. */
  reason?: string;
  onClose: () => void;
};

export function CloseDialog({ incident, isRequest, reason = "", onClose }: Props) {
  const [text, setText] = useState(reason);
  const close = useAction("close_incident", { onDone: onClose });
  return (
    <FormDialog
      {...(isRequest ? CLOSING.request : CLOSING.incident)}
      action={close}
      disabled={!text.trim()}
      onClose={onClose}
      onSubmit={() => close.mutate({ incident, text })}
    >
      <TextArea label="Why" value={text} onChange={setText} />
    </FormDialog>
  );
}
