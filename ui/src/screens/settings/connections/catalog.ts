import type { ConnectionKind, ConnectionRole, ConnectionView } from "../../../api/bindings";
import { ROLES } from "./roles";

export type Catalog = { kinds: ConnectionKind[]; all: ConnectionView[] };

/** Undefined for a kind that this release has no connector for. */
export function kindNamed({ kinds }: Catalog, name: string): ConnectionKind | undefined {
  return kinds.find((kind) => kind.name === name);
}

export function withRole(catalog: Catalog, role: ConnectionRole | undefined): ConnectionView[] {
  return catalog.all.filter((view) => kindNamed(catalog, view.kind)?.role === role);
}

/** The name of the one that is used, for a role of which only one is. */
export function inUse(catalog: Catalog, role: ConnectionRole): string | undefined {
  if (!ROLES[role].isExclusive) return undefined;
  return withRole(catalog, role).find((view) => view.is_in_use)?.name;
}
