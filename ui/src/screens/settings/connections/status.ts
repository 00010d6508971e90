import type { ConnectionStatus } from "../../../api/bindings";
import type { Label } from "../../../lib/words";

export function statusLabel(status: ConnectionStatus | null): Label {
  if (!status) return { text: "Not tested", tone: "neutral" };
  if (!status.health) return { text: "Could not check", tone: "warn" };
  return status.health.is_healthy
    ? { text: "Healthy", tone: "good" }
    : { text: "Unhealthy", tone: "bad" };
}
