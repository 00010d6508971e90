import clsx from "clsx";
import { FileCode, Plus, UnfoldVertical } from "lucide-react";
import { Fragment, type ReactNode, useMemo, useState } from "react";
import type { DiffLine, DiffRow, FileView } from "../api/bindings";
import { stretchesOf } from "../lib/folds";
import { count } from "../lib/format";
import type { Token } from "../lib/highlight";
import { highlightLines, syntaxOf, withMarks } from "../lib/highlight";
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

/** Lets a review hang its threads on the lines. */
export type LineNotes = {
  below: (side: Side, number: number) => ReactNode[];
  onComment: (side: Side, number: number) => void;
};

type Props = { file: FileView; notes?: LineNotes; action?: ReactNode; isFolded?: boolean };

export function FileDiff({ file, notes, action, isFolded }: Props) {
  const under = (row: DiffRow, side: Side) =>
    (row[side] && notes?.below(side, row[side].number)) ?? [];
  const hasNotes = (row: DiffRow) => under(row, "old").length + under(row, "new").length > 0;
  const stretches = stretchesOf(
    file.rows.map((row) => ({ changed: row.changed || hasNotes(row) })),
  );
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
        className={clsx(
          "row rounded-t-[7px] bg-sunken py-1.5 font-mono text-xs",
          !isFolded && "border-b",
        )}
      >
        <FileCode className="text-faint" />
        <span className="mr-auto truncate font-medium">{file.path}</span>
        <span className="text-good">+{file.added}</span>
        <span className="text-bad">−{file.removed}</span>
        {action}
      </div>
      <table
        hidden={isFolded}
        aria-label={file.path}
        className="w-full table-fixed font-mono text-xs leading-5"
      >
        <colgroup>
          <col className="w-14" />
          <col />
          <col className="w-14" />
          <col />
        </colgroup>
        {stretches.map(({ start, end, folded }) => (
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
                <Fragment key={index}>
                  <tr
                    className="group align-top"
                    {...(row.changed && !file.rows[start + index - 1]?.changed && CHANGE)}
                  >
                    <Half
                      side="old"
                      line={row.old}
                      changed={row.changed}
                      colours={colours.old}
                      notes={notes}
                    />
                    <Half
                      side="new"
                      line={row.new}
                      changed={row.changed}
                      colours={colours.new}
                      notes={notes}
                    />
                  </tr>
                  {hasNotes(row) && (
                    <tr className="border-y bg-sunken align-top font-sans text-sm">
                      <td colSpan={2} className="space-y-2 p-2">
                        {under(row, "old")}
                      </td>
                      <td colSpan={2} className="space-y-2 border-l p-2">
                        {under(row, "new")}
                      </td>
                    </tr>
                  )}
                </Fragment>
              ))
            )}
          </tbody>
        ))}
      </table>
    </div>
  );
}

type HalfProps = {
  side: Side;
  line: DiffLine | null;
  changed: boolean;
  colours: Token[][];
  notes?: LineNotes;
};

function Half({ side, line, changed, colours, notes }: HalfProps) {
  const { sign, fill, mark } = SIDES[side];
  const divider = side === "new" && "border-l";
  if (!line) return <td colSpan={2} className={clsx("bg-sunken", divider)} />;
  return (
    <>
      <td
        className={clsx(
          "relative pr-1.5 text-right whitespace-pre text-faint select-none",
          divider,
          changed && fill,
        )}
      >
        {notes && (
          <button
            type="button"
            aria-label={`Comment on ${side} line ${line.number}`}
            tabIndex={changed ? 0 : -1}
            onClick={() => notes.onComment(side, line.number)}
            className="absolute top-0 left-0.5 grid size-5 place-items-center rounded bg-accent-solid text-on-accent opacity-0 outline-offset-1 group-hover:opacity-100 focus-visible:opacity-100"
          >
            <Plus className="size-3.5" />
          </button>
        )}
        {line.number} {changed ? sign : " "}
      </td>
      <td className={clsx("pr-2 wrap-anywhere whitespace-pre-wrap", changed && fill)}>
        <Tokens tokens={withMarks(colours[line.number - 1] ?? [], line.spans)} mark={mark} />
      </td>
    </>
  );
}
