// How far a migration has got.

import type { Likeness, MigrationView, MoveView, SourceView, WaveView } from "../../api/bindings";
import type { Label } from "../../lib/words";

export function matching({ tables }: Pick<WaveView, "tables">): number {
  return tables.filter(({ checks }) => checks[0]?.verdict === "same").length;
}

/** Whether the next wave, or a source that is ready, has no proposal on its way. */
export function isStalled({ waves, sources }: Pick<MigrationView, "waves" | "sources">): boolean {
  const next = waves.find(({ is_done }) => !is_done);
  const ready = sources.filter(({ is_cleared, waits_for }) => !is_cleared && !waits_for.length);
  return [...(next ? [next] : []), ...ready].some(({ proposal }) => !proposal?.is_under_way);
}

export function clearanceOf({ is_cleared, proposal }: Omit<SourceView, "asset">): Label {
  if (is_cleared) return { text: "Cleared", tone: "good" };
  // It may have been switched over already, to tables that have since drifted apart.
  if (proposal?.status === "done") return { text: "No longer cleared", tone: "bad" };
  return { text: "Not cleared", tone: "neutral" };
}

const WORST_FIRST: (Likeness | undefined)[] = [
  "different",
  "unknown",
  "missing",
  undefined,
  "same",
];

/** A table that differs must never be among the rows that are folded away. */
export function worstFirst(tables: MoveView[]): MoveView[] {
  const rank = ({ checks }: MoveView) => WORST_FIRST.indexOf(checks[0]?.verdict);
  return tables.toSorted((a, b) => rank(a) - rank(b));
}
