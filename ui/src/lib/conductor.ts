import type { Heartbeat } from "../api/bindings";
import { duration } from "./format";
import type { Label } from "./words";

/** A conductor renews its heartbeat every minute, so this is two missed in a row. */
const SILENT_MILLISECONDS = 3 * 60_000;

type Conductor = Label & { isAlive: boolean };

export function conductorOf(heartbeat: Heartbeat | null, now: number): Conductor {
  if (!heartbeat) return { text: "No conductor has run yet", tone: "neutral", isAlive: false };
  if (now - Date.parse(heartbeat.at) > SILENT_MILLISECONDS) {
    return { text: "No conductor is running", tone: "warn", isAlive: false };
  }
  return heartbeat.error
    ? { text: "The conductor’s last round failed", tone: "bad", isAlive: true }
    : { text: "A conductor is running", tone: "good", isAlive: true };
}

export function schedule(everyMinutes: number): string {
  if (everyMinutes === 0) return "Checks run only after a load";
  const period = duration(everyMinutes * 60).replace(/^1 /, "");
  return `Checks run every ${period}, and after each load`;
}
