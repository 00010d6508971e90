import { KeyRound } from "lucide-react";
import { useState } from "react";
import type { ReactNode } from "react";
import { Button } from "../../../components/Button";
import { Segmented, TextField } from "../../../components/Fields";
import type { Draft } from "./draft";

type Props = {
  label: string;
  draft: Draft;
  /** What this machine's keychain has: nothing, a secret, or one for the address before the edit. */
  saved: "none" | "kept" | "moved";
  onChange: (part: Partial<Draft>) => void;
};

const HELP = {
  none: "Kept in your system’s keychain, and never shown again.",
  kept: "Leave it empty to keep the saved one.",
  moved: "The address has changed, so type the secret again. The saved one is not sent there.",
};

export function SecretField({ label, draft, saved, onChange }: Props) {
  const [replacing, setReplacing] = useState(false);
  // Typing into an input that held such a secret would join its lines.
  const lines = draft.secret.split("\n").length;
  return (
    <div className="relative">
      <div className="absolute top-0 right-0">
        <Segmented
          label="Where the secret is kept"
          options={[
            ["keychain", "Keychain"],
            ["variable", "Environment variable"],
          ]}
          value={draft.source}
          onChange={(source) => onChange({ source })}
        />
      </div>
      <div className="pt-1.5 [&_[data-label]]:mb-2.5">
        {draft.source === "variable" ? (
          <TextField
            label={label}
            name="variable"
            placeholder="NAME_OF_THE_VARIABLE"
            help="Give the variable’s name, not its value. It must be set before Countersign starts."
            pattern="\s*[A-Za-z_]\w*\s*"
            code
            required
            value={draft.variable}
            onChange={(variable) => onChange({ variable })}
          />
        ) : saved === "kept" && !replacing && !draft.secret ? (
          <Held
            label={label}
            text="Saved in this machine’s keychain"
            help="Changing the address needs the secret again."
          >
            <Button small onClick={() => setReplacing(true)}>
              Replace
            </Button>
          </Held>
        ) : lines > 1 ? (
          <Held label={label} text={`Pasted, ${lines} lines`} help={HELP.none}>
            <Button
              small
              onClick={() => {
                setReplacing(true);
                onChange({ secret: "" });
              }}
            >
              Clear
            </Button>
          </Held>
        ) : (
          <TextField
            label={label}
            name="secret"
            type="password"
            help={HELP[saved]}
            autoFocus={replacing}
            value={draft.secret}
            onChange={(secret) => onChange({ secret })}
            onPaste={(event) => {
              // An input drops line breaks, and a private key needs them.
              const secret = event.clipboardData.getData("text/plain").trim();
              if (!secret.includes("\n")) return;
              event.preventDefault();
              onChange({ secret });
            }}
          />
        )}
      </div>
    </div>
  );
}

type HeldProps = { label: string; text: string; help: string; children: ReactNode };

/** Stands in for a secret that is there, and cannot be edited. */
function Held({ label, text, help, children }: HeldProps) {
  return (
    <div className="space-y-1">
      <p data-label className="text-xs font-medium">
        {label}
      </p>
      <div className="flex h-8 items-center gap-2 rounded-md border bg-sunken pr-1 pl-2.5">
        <KeyRound className="text-faint" />
        <span className="mr-auto">{text}</span>
        {children}
      </div>
      <p className="text-xs text-muted">{help}</p>
    </div>
  );
}
