import { useState } from "react";
import type { EngineError } from "../api/bindings";
import { Button } from "./Button";
import { PathField, TextField, useFields } from "./Fields";

/**
 * The fields that unlock a signing key. They stay out of the way until the engine asks for a
 * passphrase, the keychain cannot be reached, or the person wants a key file.
 */
export function useSigningKey(error: EngineError | null) {
  const [{ file, passphrase }, bind] = useFields({ file: "", passphrase: "" });
  const [wantsFile, setWantsFile] = useState(false);
  const showFile = wantsFile || file !== "" || error?.code === "keychain_unavailable";
  const showPassphrase = showFile || passphrase !== "" || error?.code === "passphrase_needed";
  return {
    request: { key_file: file.trim() || null, passphrase: passphrase || null },
    isAsking: showPassphrase,
    toggle: !showFile && (
      <Button variant="quiet" onClick={() => setWantsFile(true)}>
        Use a key file
      </Button>
    ),
    fields: (
      <>
        {showFile && <PathField label="OpenSSH key file" kind="file" autoFocus {...bind("file")} />}
        {showPassphrase && (
          <TextField
            label="The key’s passphrase"
            type="password"
            autoFocus={!showFile}
            {...bind("passphrase")}
          />
        )}
      </>
    ),
  };
}
