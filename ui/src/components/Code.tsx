import clsx from "clsx";
import { Fragment, useMemo } from "react";
import { highlightLines, revealHidden } from "../lib/highlight";
import type { Colour, Syntax, Token } from "../lib/highlight";
import { CopyButton } from "./Button";

const COLOURS: Record<Colour, string> = {
  comment: "text-faint",
  keyword: "text-keyword",
  string: "text-string",
  number: "text-number",
  callee: "text-callee",
};

export function Tokens({ tokens, markClass }: { tokens: Token[]; markClass?: string }) {
  return tokens.map(({ text, colour, marked }, index) => (
    <span key={index} className={clsx(colour && COLOURS[colour], marked && markClass)}>
      {revealHidden(text).map((part, at) =>
        part.hidden ? (
          <span key={at} title="An invisible character" className="border border-bad text-bad">
            {part.text}
          </span>
        ) : (
          part.text
        ),
      )}
    </span>
  ));
}

export function Code({ code, syntax = "text" }: { code: string; syntax?: Syntax }) {
  const lines = useMemo(
    () => highlightLines(code.replaceAll("\r\n", "\n").trimEnd(), syntax),
    [code, syntax],
  );
  return (
    <div className="flex items-start rounded-md border bg-sunken">
      <pre className="max-h-96 min-w-0 flex-1 overflow-y-auto px-3 py-2 font-mono text-xs wrap-anywhere whitespace-pre-wrap">
        {lines.map((tokens, index) => (
          <Fragment key={index}>
            {index > 0 && "\n"}
            <Tokens tokens={tokens} />
          </Fragment>
        ))}
      </pre>
      <div className="flex p-[5px]">
        <CopyButton text={code} />
      </div>
    </div>
  );
}
