import type { Team } from "../../../api/bindings";
import { count } from "../../../lib/format";
import { domainsOf } from "../../../lib/rights";

/** A sentence for each domain that could sign nothing without this person. */
export function strandedBy(team: Team, person: string): string[] {
  return domainsOf(team, person)
    .filter(({ owners, quorum }) => owners.length - 1 < quorum)
    .map(({ name, owners, quorum }) => {
      const left = owners.length - 1;
      const lack = left === 0 ? "no owner" : `${count(left, "owner")} for a quorum of ${quorum}`;
      return `The ${name} domain would have ${lack}, so none of its fixes could be signed.`;
    });
}
