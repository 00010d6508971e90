import type { Proposal } from "../../api/bindings";
import { listed } from "../../lib/format";

type Written = Pick<
  Proposal,
  "author" | "coauthors" | "status" | "approvals" | "rehearsal" | "diff"
>;

/** Who wrote what an agent or a model drafted, and how far it has been checked. */
export function provenanceOf(proposal: Written): string {
  const { author, coauthors, status, approvals, rehearsal, diff } = proposal;
  const names = listed([author, ...coauthors].map(({ name }) => name));
  const written = `${diff === null ? "Asked for" : "Written"} by ${names}.`;
  if (status !== "pending") return written;
  const advice = `Read ${diff === null ? "what it runs" : "the diff"} before you sign.`;
  const hasMetAPerson = approvals.length > 0 || author.public_key !== null;
  if (hasMetAPerson) return `${written} ${advice}`;
  return `${written} Nobody has checked it${rehearsal ? " but the rehearsal" : ""}. ${advice}`;
}
