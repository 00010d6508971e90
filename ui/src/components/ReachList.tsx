import { useMemo } from "react";
import type { Hit, Reach } from "../api/bindings";
import { count, number } from "../lib/format";
import { nameFromId, REASON } from "../lib/words";
import { AssetLine } from "./AssetLink";
import { Rows } from "./Disclosure";
import { Caveats, None } from "./States";

export function reachSummary({ total, consumers }: Reach): string {
  const facing = consumers > 0 ? `, ${number(consumers)} in BI tools or apps` : "";
  return total > 0 ? `${count(total, "asset")}${facing}` : "";
}

const PATH_END = 4;

/** A deep estate has paths of hundreds of steps, and their ends are what explains them. */
function abridged(steps: string[]): string[] {
  const between = steps.length - 2 * PATH_END;
  if (between < 2) return steps;
  return [...steps.slice(0, PATH_END), `${number(between)} more`, ...steps.slice(-PATH_END)];
}

type Props = {
  reach: Reach;
  upstream?: boolean;
  /** Where the paths start. The id of a Superset asset does not hold its name. */
  start?: { id: string; name: string };
};

/** A blast radius or a lineage, each asset with the path that explains why it is there. */
export function ReachList({ reach, upstream, start }: Props) {
  const names = useMemo(() => new Map(reach.assets.map((hit) => [hit.id, hit.name])), [reach]);
  const nameOf = (id: string) =>
    id === start?.id ? start.name : (names.get(id) ?? nameFromId(id));
  const pathOf = (hit: Hit) =>
    abridged(
      hit.path.map(({ asset, column }) => `${nameOf(asset)}${column ? `.${column}` : ""}`),
    ).join(upstream ? " ← " : " → ");
  const unlisted = reach.total - reach.assets.length;
  return (
    <>
      {reach.total === 0 ? (
        <None>{upstream ? "Nothing known feeds this." : "Nothing known reads this."}</None>
      ) : (
        <Rows items={reach.assets} first={6}>
          {(hit) => (
            <div className="row">
              <AssetLine asset={hit}>
                {pathOf(hit)}
                {REASON[hit.reason] && <span className="text-warn"> · {REASON[hit.reason]}</span>}
              </AssetLine>
            </div>
          )}
        </Rows>
      )}
      {unlisted > 0 && (
        <p className="text-xs text-muted">
          {count(unlisted, "more asset")} counted but not listed.
        </p>
      )}
      <Caveats items={reach.caveats} />
    </>
  );
}
