import type { Proposal } from "../../api/bindings";
import { Notice } from "../../components/States";
import { removalsOf, whatIsRemoved } from "./removal";

export function RemovalNotice({ proposal }: { proposal: Proposal }) {
  const removals = removalsOf(proposal);
  if (removals.length === 0) return null;
  const what = whatIsRemoved(removals);
  if (proposal.run?.succeeded) {
    return (
      <Notice tone="neutral">{`It was signed to delete ${what}, which cannot be undone.`}</Notice>
    );
  }
  return (
    <Notice tone="bad" title={`This deletes ${what}. It cannot be undone.`}>
      The source has already deleted them, so nothing can build them again. A signature lets no more
      than that many go.
    </Notice>
  );
}
