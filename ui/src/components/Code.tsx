import clsx from "clsx";
import { Fragment, useMemo, useState } from "react";
import type { ReactNode } from "react";
import { highlightLines, revealHidden } from "../lib/highlight";
import type { Colour, Syntax, Token } from "../lib/highlight";
import { openingOf } from "../lib/rerun";
import { CopyButton } from "./Button";
import { Words } from "./Prose";

const COLOURS: Record<Colour, string> = {
  comment: "text-muted",
  keyword: "text-keyword",
  string: "text-string",
  number: "text-number",
  callee: "text-callee",
};

const MARKS = { del: "bg-bad-mark no-underline", ins: "bg-good-mark no-underline" };

/** A marked token becomes `<del>` or `<ins>`, so that a screen reader can say what changed. */
export function Tokens({ tokens, mark }: { tokens: Token[]; mark?: keyof typeof MARKS }) {
  return tokens.map(({ text, colour, marked }, index) => {
    const Tag = marked && mark ? mark : "span";
    return (
      <Tag key={index} className={clsx(colour && COLOURS[colour], Tag !== "span" && MARKS[Tag])}>
        {revealHidden(text).map((part, at) =>
          part.hidden ? (
            <span key={at} title="An invisible character" className="border border-bad text-bad">
              {part.text}
            </span>
          ) : (
            part.text
          ),
        )}
      </Tag>
    );
  });
}

/** A long command is folded. Copy always takes them all, in full. */
export function Commands({ commands }: { commands: string[] }) {
  return (
    <Block text={commands.join("\n")}>
      {commands.map((command, index) => (
        <Command key={index} command={command} />
      ))}
    </Block>
  );
}

function Command({ command }: { command: string }) {
  const [isOpen, setOpen] = useState(false);
  const opening = openingOf(command);
  return (
    <span className="block not-first:mt-1">
      <Words text={opening && !isOpen ? opening : command} />{" "}
      {opening && (
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
          className="link font-sans"
        >
          {isOpen ? "Show less" : "Show all"}
        </button>
      )}
    </span>
  );
}

/** A long block scrolls by itself, unless it is shown `whole`. */
type CodeProps = { code: string; syntax?: Syntax; whole?: boolean };

export function Code({ code, syntax = "text", whole }: CodeProps) {
  const lines = useMemo(
    () => highlightLines(code.replaceAll("\r\n", "\n").trimEnd(), syntax),
    [code, syntax],
  );
  return (
    <Block text={code} whole={whole}>
      {lines.map((tokens, index) => (
        <Fragment key={index}>
          {index > 0 && "\n"}
          <Tokens tokens={tokens} />
        </Fragment>
      ))}
    </Block>
  );
}

function Block({ text, whole, children }: { text: string; whole?: boolean; children: ReactNode }) {
  return (
    <div className="flex items-start rounded-md border bg-sunken">
      <pre
        tabIndex={whole ? undefined : 0}
        className={clsx(
          "min-w-0 flex-1 px-3 py-2 font-mono text-xs wrap-anywhere whitespace-pre-wrap",
          !whole && "max-h-96 overflow-y-auto",
        )}
      >
        {children}
      </pre>
      <div className="flex p-[5px]">
        <CopyButton text={text} />
      </div>
    </div>
  );
}
