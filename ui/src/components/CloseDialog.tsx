import { useForEach } from "../api/useForEach";
import { listed } from "../lib/format";
import { useSaved } from "../lib/useSaved";
import { TextArea } from "./Fields";
import { FormDialog } from "./Modal";
import { Notice } from "./States";
import { useVoidingOf } from "./useVoiding";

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
  incidents: string[];
  isRequest?: boolean;
  /** A reason to start from. */
  reason?: string;
  onClose: () => void;
};

export function CloseDialog({ incidents, isRequest, reason = "", onClose }: Props) {
  const [text, setText] = useSaved(`closing ${incidents.join()}`, reason);
  const close = useForEach("close_incident", () => {
    setText(reason);
    onClose();
  });
  const voiding = useVoidingOf(incidents);
  return (
    <FormDialog
      {...(isRequest ? CLOSING.request : CLOSING.incident)}
      {...(incidents.length > 1 && { submit: `Close ${listed(incidents)}` })}
      action={close}
      keepsDraft
      disabled={!text.trim() || voiding.isUnanswered}
      onClose={onClose}
      onSubmit={() => close.start(incidents.map((incident) => ({ incident, text })))}
    >
      <TextArea label="Why" value={text} onChange={setText} />
      {voiding.question ||
        (!isRequest && voiding.unsigned.length > 0 && (
          <Notice tone="warn">
            This withdraws {listed(voiding.unsigned)}, which nobody has signed yet. If you reopen
            the incident, a fix is worked out afresh.
          </Notice>
        ))}
    </FormDialog>
  );
}
