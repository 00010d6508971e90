import { AREAS } from "./bindings";
import type { Area, Operations } from "./bindings";

/** Undefined for an operation that may touch anything. */
type Areas = readonly Area[] | undefined;

export function areasOf(operation: keyof Operations): Areas {
  return AREAS[operation];
}

export function overlaps(written: Areas, read: Areas): boolean {
  if (written?.length === 0 || read?.length === 0) return false;
  return !written || !read || written.some((area) => read.includes(area));
}
