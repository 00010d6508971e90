// A repair that deletes rows. It has no diff, so these words are all that warns whoever signs.

import type { Proposal, Removal } from "../../api/bindings";
import { count, listed } from "../../lib/format";
import { nameFromId } from "../../lib/words";

export function removalsOf({ rerun }: Pick<Proposal, "rerun">): Removal[] {
  return rerun.binding?.steps.flatMap(({ removes }) => removes ?? []) ?? [];
}

/** Such as "412 rows". */
export function rowsRemoved(removals: Removal[]): string {
  return count(
    removals.reduce((sum, { rows }) => sum + rows, 0),
    "row",
  );
}

/** Such as "412 rows from order_lines and 1 row from orders". */
export function whatIsRemoved(removals: Removal[]): string {
  return listed(
    removals.map(({ rows, asset }) => `${count(rows, "row")} from ${nameFromId(asset)}`),
  );
}
