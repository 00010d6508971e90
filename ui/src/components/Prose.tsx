// Text from the engine, which is written once for the terminal and the window.

import { Fragment } from "react";

/** Shows what stands between backticks as code. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="rounded bg-ink/6 px-1 font-mono text-xs">
        {part}
      </code>
    ),
  );
}

/** A path or a dotted name, which wraps between its parts. */
export function Dotted({ text }: { text: string }) {
  return text.split(/(?<=[./\\])/).map((part, index) => (
    <Fragment key={index}>
      {part}
      <wbr />
    </Fragment>
  ));
}

/** Commands wrap between words only: `--` at the end of a line reads as another command. */
export function Words({ text }: { text: string }) {
  return text.split(/(\s+)/).map((part, index) =>
    index % 2 === 1 ? (
      part
    ) : (
      <span key={index} className="inline-block">
        {part}
      </span>
    ),
  );
}
