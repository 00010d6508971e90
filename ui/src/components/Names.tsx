import { Fragment } from "react";
import { number } from "../lib/format";
import { useFold } from "../lib/useFold";

const FIRST = 6;

/** Names in a run of text. A long run is folded after the first few. */
export function Names({ names, code }: { names: string[]; code?: boolean }) {
  const { shown, left, unfold } = useFold(names, FIRST);
  return (
    <>
      {shown.map((name, index) => (
        <Fragment key={index}>
          {index > 0 && ", "}
          <span className={code ? "font-mono text-xs" : undefined}>{name}</span>
        </Fragment>
      ))}
      {left > 0 && (
        <button type="button" onClick={unfold} className="ml-1 link">
          and {number(left)} more
        </button>
      )}
    </>
  );
}
