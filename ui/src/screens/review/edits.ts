import type { FileChange, FileEdit } from "../../api/bindings";

const withPlainEnds = (text: string) => text.replaceAll("\r\n", "\n");

/** The files that really differ. A text box turns CRLF into LF, so line ends are put back. */
export function editsOf(
  changes: FileChange[],
  typed: Record<string, string | undefined>,
): FileEdit[] {
  return changes.flatMap(({ path, after }) => {
    const text = typed[path];
    if (after === null || text === undefined) return [];
    const plain = withPlainEnds(text);
    if (plain === withPlainEnds(after)) return [];
    return [{ path, content: after.includes("\r\n") ? plain.replaceAll("\n", "\r\n") : plain }];
  });
}
