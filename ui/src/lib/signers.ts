import type { Receipt } from "../api/bindings";
import { listed } from "./format";

/** One owner may have raised the level in several domains, and is named once. */
export function signersOf({ approvals }: Pick<Receipt, "approvals">): string {
  return listed([...new Set(approvals.map(({ by }) => by.name))]);
}
