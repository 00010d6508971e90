// A proposal with nothing to sign, and the ways on from it.

import type {
  AssetId,
  DiffLine,
  DiffRow,
  FileChange,
  FileView,
  Proposal,
} from "../../api/bindings";
import { isFaultless } from "../../lib/diagnosis";

type Advice = "no_fault" | "question" | "no_edit";

/** Null for any other proposal. Leaving things as they are is no question by itself. */
export function adviceOf({
  status,
  cause,
  options,
}: Pick<Proposal, "status" | "cause" | "options">): Advice | null {
  if (status !== "advice") return null;
  if (isFaultless(cause)) return "no_fault";
  return options.some(({ changes }) => changes.length > 0) ? "question" : "no_edit";
}

/** The models in which a person might write the fix, the likeliest first. */
export function modelsToEdit({
  cause,
  evidence,
  blast_radius,
}: Pick<Proposal, "cause" | "evidence" | "blast_radius">): AssetId[] {
  const ids = [
    cause.asset,
    ...evidence.filter(({ at_fault }) => at_fault).map(({ asset }) => asset),
    ...blast_radius.assets.map(({ id }) => id),
    ...evidence.map(({ asset }) => asset),
  ];
  return [...new Set(ids)].filter((id) => id.startsWith("model."));
}

/** How many items two lists share at their start, and of the rest, at their end. */
function sharedEnds(a: string[], b: string[]): [start: number, end: number] {
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [start, end];
}

const linesOf = (text: string | null) => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);

/**
 * An option's edit is in one place, so all between its first and last changed line is taken as
 * changed. The diff that is signed comes from the engine.
 */
export function previewOf({ path, before, after }: FileChange): FileView {
  const [old, now] = [linesOf(before), linesOf(after)];
  const [start, end] = sharedEnds(old, now);
  const [removed, added] = [old.length - start - end, now.length - start - end];
  const line = (lines: string[], index: number): DiffLine => ({
    number: index + 1,
    spans: [{ text: lines[index] ?? "", marked: false }],
  });
  const rows = (length: number, row: (index: number) => DiffRow) =>
    Array.from({ length }, (_, index) => row(index));
  const same = (length: number, inOld: number, inNew: number) =>
    rows(length, (n) => ({ changed: false, old: line(old, inOld + n), new: line(now, inNew + n) }));
  const changed = rows(Math.max(removed, added), (n) => ({
    changed: true,
    old: n < removed ? line(old, start + n) : null,
    new: n < added ? line(now, start + n) : null,
  }));
  return {
    path,
    added,
    removed,
    rows: [...same(start, 0, 0), ...changed, ...same(end, start + removed, start + added)],
  };
}
