import type { Quorum } from "../../api/bindings";
import { count, listed } from "../../lib/format";

type QuorumState = "met" | "waiting" | "unreachable";

export function stateOf({ needed, signed, waiting }: Quorum): QuorumState {
  if (signed.length >= needed) return "met";
  return signed.length + waiting.length >= needed ? "waiting" : "unreachable";
}

/** Who has signed for one domain, and who still could. */
export function describeQuorum(quorum: Quorum): string {
  const { signed } = quorum;
  const sentences = [signed.length > 0 && `Signed by ${listed(signed)}.`, whatIsMissing(quorum)];
  return sentences.filter(Boolean).join(" ");
}

function whatIsMissing(quorum: Quorum): string | null {
  const { needed, signed, waiting } = quorum;
  const missing = needed - signed.length;
  switch (stateOf(quorum)) {
    case "met":
      return null;
    case "waiting":
      if (missing === waiting.length) return `Waits for ${listed(waiting)}.`;
      if (missing === 1) return `Waits for ${listed(waiting, "or")}.`;
      return `Waits for any ${missing} of ${listed(waiting)}.`;
    case "unreachable": {
      const left = waiting.length > 0 ? `only ${listed(waiting)}` : "no owner";
      return `It needs ${count(missing, signed.length > 0 ? "more signature" : "signature")}, but ${left} can still sign. Authors cannot sign their own fix, so an admin must add an owner.`;
    }
  }
}
