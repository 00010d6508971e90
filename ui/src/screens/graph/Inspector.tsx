// The panel beside the canvas: a selected asset, or the whole list behind a group.

import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { useState } from "react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { GraphNode } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { AssetIcon } from "../../components/AssetLink";
import { Badge, Dot } from "../../components/Badge";
import { Button, buttonClass, IconButton } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { Facts, Section } from "../../components/Page";
import { Dotted } from "../../components/Prose";
import { Loaded } from "../../components/States";
import { number } from "../../lib/format";
import { routes } from "../../lib/routes";
import { HEALTH, kindOf } from "../../lib/words";
import type { Controls } from "./Boxes";
import { PAGE, sideKey } from "./explore";
import type { Side } from "./explore";

const LIST_PAGE = 50;
/** Past this a column of boxes is too tall to read, and the list serves better. */
const MAX_DRAWN = 6 * PAGE;

export function Inspector({ scene, selected, select, setLimit }: Controls) {
  const side = scene.sides.get(selected ?? "");
  const node = scene.nodes.find(({ asset }) => asset.id === (side?.asset ?? selected));
  if (!node) return null;
  const verb = side?.direction === "upstream" ? "Feeds" : "Reads";
  return (
    <Frame
      key={selected}
      title={side ? `${verb} ${node.asset.name}` : node.asset.name}
      onClose={() => select(null)}
    >
      {side ? (
        <NeighbourList node={node} side={side} setLimit={setLimit} />
      ) : (
        <Summary node={node} />
      )}
    </Frame>
  );
}

function Frame(props: { title: string; onClose: () => void; children: ReactNode }) {
  return (
    <aside className="absolute top-3 right-3 flex max-h-[calc(100%-1.5rem)] w-76 flex-col card shadow-lg">
      <div className="row border-b">
        <h2 className="mr-auto truncate font-semibold">{props.title}</h2>
        <IconButton label="Close" icon={X} onClick={props.onClose} />
      </div>
      <div className="space-y-3 overflow-y-auto p-3">{props.children}</div>
    </aside>
  );
}

function Summary({ node: { asset, health } }: { node: GraphNode }) {
  const read = useRead("asset", { asset: asset.id });
  return (
    <>
      <div className="flex gap-2 *:flex-1">
        <Link href={routes.asset(asset.id)} className={buttonClass("primary")}>
          Open
        </Link>
        <Link href={routes.graph(asset.id)} className={buttonClass()}>
          Focus here
        </Link>
      </div>
      <Facts
        narrow
        facts={[
          ["Health", <Badge {...HEALTH[health]} />],
          ["Kind", kindOf(asset)],
          ["Table", asset.relation && <Dotted text={asset.relation} />],
          ["Owner", asset.owners.join(", ")],
        ]}
      />
      <Loaded read={read}>
        {({ asset: { description, columns } }) => (
          <>
            {description && <p className="line-clamp-4 text-muted">{description}</p>}
            {columns.length > 0 && (
              <Section title="Follow a column">
                <Rows items={columns} first={12}>
                  {({ name }) => (
                    <Link
                      href={routes.graph(asset.id, name)}
                      className="block truncate px-3 py-1 font-mono text-xs hover:bg-hover"
                    >
                      {name}
                    </Link>
                  )}
                </Rows>
              </Section>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

type ListProps = { node: GraphNode; side: Side; setLimit: Controls["setLimit"] };

function NeighbourList({
  node,
  side: { asset, direction, limit, total, hidden },
  setLimit,
}: ListProps) {
  const [offset, setOffset] = useState(0);
  const request = { asset, direction, columns: node.columns, offset, limit: LIST_PAGE };
  const read = useRead("expand", request, { keepPrevious: true });
  const end = Math.min(offset + LIST_PAGE, total);
  return (
    <>
      <div className="flex items-center gap-0.5">
        <span className="mr-auto text-xs text-muted">
          {number(offset + 1)}–{number(end)} of {number(total)}
        </span>
        <IconButton
          label="Previous page"
          icon={ChevronLeft}
          disabled={offset === 0}
          onClick={() => setOffset(offset - LIST_PAGE)}
        />
        <IconButton
          label="Next page"
          icon={ChevronRight}
          disabled={end === total}
          onClick={() => setOffset(end)}
        />
        <Button
          small
          disabled={hidden === 0 || limit >= MAX_DRAWN}
          onClick={() => setLimit(sideKey(asset, direction), limit + PAGE)}
        >
          Draw more
        </Button>
      </div>
      <Loaded read={read}>
        {({ nodes }) => (
          <div className="rows">
            {nodes.map(({ asset, health, columns }) => (
              <Link
                key={asset.id}
                href={routes.graph(asset.id, columns.length === 1 ? columns[0] : null)}
                className="row py-1.5 hover:bg-hover"
              >
                <AssetIcon kind={asset.kind} />
                <span className="mr-auto truncate">{asset.name}</span>
                <Dot {...HEALTH[health]} />
              </Link>
            ))}
          </div>
        )}
      </Loaded>
    </>
  );
}
