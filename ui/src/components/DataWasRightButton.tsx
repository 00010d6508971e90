import { Check } from "lucide-react";
import { useState } from "react";
import type { Cause } from "../api/bindings";
import { useAction } from "../api/hooks";
import { isFault } from "../lib/diagnosis";
import { DialogButton } from "./DialogButton";
import { TextArea } from "./Fields";
import { FormDialog } from "./Modal";
import { Notice } from "./States";
import { useVoidingOf } from "./useVoiding";

type Props = { incident: string; cause?: Cause };

/** Closes an incident as expected. */
export function DataWasRightButton({ primary, ...props }: Props & { primary?: boolean }) {
  return (
    <DialogButton
      variant={primary ? "primary" : "plain"}
      icon={Check}
      dialog={(close) => <ExpectedDialog {...props} onClose={close} />}
    >
      The data was right…
    </DialogButton>
  );
}

function ExpectedDialog({ incident, cause, onClose }: Props & { onClose: () => void }) {
  const [text, setText] = useState("");
  const voiding = useVoidingOf([incident]);
  const close = useAction("close_incident", { onDone: onClose });
  return (
    <FormDialog
      title="The data was right"
      description="The incident closes, and the baseline learns from it, so that the same event does not alarm again."
      submit="Close as expected"
      action={close}
      disabled={voiding.isUnanswered}
      onClose={onClose}
      onSubmit={() => close.mutate({ incident, text, expected: true })}
    >
      {cause && isFault(cause) && (
        <Notice tone="warn" title="The diagnosis found a fault">
          {cause.summary}
        </Notice>
      )}
      <TextArea
        label="What happened"
        remark="optional"
        placeholder="Such as a sale, or a day off"
        value={text}
        onChange={setText}
      />
      {voiding.question}
    </FormDialog>
  );
}
