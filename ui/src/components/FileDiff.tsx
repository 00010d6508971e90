import clsx from "clsx";
import { FileCode, UnfoldVertical } from "lucide-react";
import { useMemo, useState } from "react";
import type { DiffLine, FileView } from "../api/bindings";
import { stretchesOf } from "../lib/folds";
import { count } from "../lib/format";
import { highlightLines, syntaxOf, withMarks } from "../lib/highlight";
import type { Token } from "../lib/highlight";
import { Tokens } from "./Code";

const SIDES = {
  old: { sign: "−", fill: "bg-bad-soft", mark: "del" },
  new: { sign: "+", fill: "bg-good-soft", mark: "ins" },
} as const;

/** Marks the first row of a run of changed ones, for the keys that step through a diff. */
const CHANGE = { "data-change": true, tabIndex: -1 };

type Side = keyof typeof SIDES;

const textOf = (line: DiffLine) => line.spans.map((span) => span.text).join("");

function coloursOf(file: FileView, side: Side): Token[][] {
  const lines = file.rows.flatMap((row) => row[side] ?? []);
  return highlightLines(lines.map(textOf).join("\n"), syntaxOf(file.path));
}

export function FileDiff({ file }: { file: FileView }) {
  const [unfolded, setUnfolded] = useState<number[]>([]);
  const colours = useMemo(
    () => ({ old: coloursOf(file, "old"), new: coloursOf(file, "new") }),
    [file],
  );
  return (
    <div className="overflow-hidden card">
      <div
        data-file
        tabIndex={-1}
        className="row rounded-t-[7px] border-b bg-sunken py-1.5 font-mono text-xs"
      >
        <FileCode className="text-faint" />
        <span className="mr-auto truncate font-medium">{file.path}</span>
        <span className="text-good">+{file.added}</span>
        <span className="text-bad">−{file.removed}</span>
      </div>
      <table aria-label={file.path} className="w-full table-fixed font-mono text-xs leading-5">
        <colgroup>
          <col className="w-14" />
          <col />
          <col className="w-14" />
          <col />
        </colgroup>
        {stretchesOf(file.rows).map(({ start, end, folded }) => (
          <tbody key={start}>
            {folded && !unfolded.includes(start) ? (
              <tr>
                <td colSpan={4} className="p-0">
                  <button
                    type="button"
                    onClick={() => setUnfolded([...unfolded, start])}
                    className="flex w-full items-center gap-2 bg-accent-soft/50 px-5 py-0.5 font-sans text-muted hover:text-accent"
                  >
                    <UnfoldVertical className="size-3.5" /> {count(end - start, "unchanged line")}
                  </button>
                </td>
              </tr>
            ) : (
              file.rows.slice(start, end).map((row, index) => (
                <tr
                  key={index}
                  className="align-top"
                  {...(row.changed && !file.rows[start + index - 1]?.changed && CHANGE)}
                >
                  <Half side="old" line={row.old} changed={row.changed} colours={colours.old} />
                  <Half side="new" line={row.new} changed={row.changed} colours={colours.new} />
                </tr>
              ))
            )}
          </tbody>
        ))}
      </table>
    </div>
  );
}

type HalfProps = { side: Side; line: DiffLine | null; changed: boolean; colours: Token[][] };

function Half({ side, line, changed, colours }: HalfProps) {
  const { sign, fill, mark } = SIDES[side];
  const divider = side === "new" && "border-l";
  if (!line) return <td colSpan={2} className={clsx("bg-sunken", divider)} />;
  return (
    <>
      <td
        className={clsx(
          "pr-1.5 text-right whitespace-pre text-faint select-none",
          divider,
          changed && fill,
        )}
      >
        {line.number} {changed ? sign : " "}
      </td>
      <td className={clsx("pr-2 wrap-anywhere whitespace-pre-wrap", changed && fill)}>
        <Tokens tokens={withMarks(colours[line.number - 1] ?? [], line.spans)} mark={mark} />
      </td>
    </>
  );
}
