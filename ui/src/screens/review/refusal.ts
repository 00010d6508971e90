import type { EngineError, ErrorCode } from "../../api/bindings";
import { withoutCommands } from "../../lib/remedies";

const NEEDS_SETTING_UP: ErrorCode[] = ["no_key", "no_owner", "not_a_member"];

export function needsSettingUp({ code }: EngineError): boolean {
  return NEEDS_SETTING_UP.includes(code);
}

/** The engine's own hint would send a data owner to a terminal. */
export function whyNotSign(refusal: EngineError): string {
  const next =
    refusal.hint.includes("`countersign") && needsSettingUp(refusal)
      ? "Choose Set up signing."
      : withoutCommands(refusal.hint);
  return `${refusal.message} ${next}`;
}
