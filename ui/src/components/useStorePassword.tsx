import { useState } from "react";
import { Button } from "./Button";
import { TextField, useFields } from "./Fields";
import type { ActionState } from "./Modal";

/** The engine's own hint names a command, and here the field is right above. */
const RETYPE = "Type it again, or ask an admin for it.";

/** The password of a team's store: for the keychain, or else the variable that holds it. */
export function useStorePassword(action: ActionState) {
  const { error } = action;
  const [{ password, variable }, bind] = useFields({ password: "", variable: "" });
  const [usesVariable, setUsesVariable] = useState(false);
  return {
    action: {
      ...action,
      error: error?.code === "password_needed" ? { ...error, hint: RETYPE } : error,
    },
    request: usesVariable ? { password_env: variable.trim() } : { password: password || null },
    toggle: (usesVariable || error?.code === "keychain_unavailable") && (
      <Button variant="quiet" onClick={() => setUsesVariable(!usesVariable)}>
        {usesVariable ? "Use the keychain" : "Use a variable"}
      </Button>
    ),
    field: usesVariable ? (
      <TextField
        label="Environment variable that holds the password"
        help="It must be set before Countersign starts."
        placeholder="COUNTERSIGN_STORE_PASSWORD"
        code
        required
        autoFocus
        {...bind("variable")}
      />
    ) : (
      <TextField
        label="Password"
        type="password"
        help="Kept in your system’s keychain, never in a file."
        {...bind("password")}
      />
    ),
  };
}
