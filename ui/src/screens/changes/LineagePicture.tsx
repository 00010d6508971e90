// The lineage around a change, left to right.

import { Graph, layout } from "@dagrejs/dagre";
import clsx from "clsx";
import { useMemo } from "react";

import type { LineageDiff, NodeState } from "../../api/bindings";
import { AssetIcon } from "../../components/AssetLink";
import { TONE_FILL, TONE_TEXT } from "../../components/Badge";
import type { Label } from "../../lib/words";
import { kindOf } from "../../lib/words";

const SIZE = { width: 168, height: 46 };

const STATE: Record<Exclude<NodeState, "kept">, Label> = {
  added: { text: "Added", tone: "good" },
  removed: { text: "Removed", tone: "bad" },
  edited: { text: "Edited", tone: "accent" },
  differs: { text: "Data differs", tone: "warn" },
  breaks: { text: "Breaks", tone: "bad" },
};

function place({ nodes, edges }: LineageDiff) {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 12, ranksep: 36 });
  nodes.forEach(({ asset }) => graph.setNode(asset.id, { ...SIZE }));
  edges.forEach(({ from, to }) => graph.setEdge(from, to, {}));
  layout(graph);
  return graph;
}

export function LineagePicture({ lineage }: { lineage: LineageDiff }) {
  const graph = useMemo(() => place(lineage), [lineage]);
  const { width, height } = graph.graph();
  const path = (from: string, to: string) => {
    const [start, end] = [graph.node(from), graph.node(to)];
    const [left, right] = [start.x + SIZE.width / 2, end.x - SIZE.width / 2];
    const middle = (left + right) / 2;
    return `M${left} ${start.y}C${middle} ${start.y} ${middle} ${end.y} ${right} ${end.y}`;
  };
  return (
    <div
      tabIndex={0}
      role="region"
      aria-label="Lineage diff"
      className="max-h-112 overflow-auto card bg-sunken p-4"
    >
      <div className="relative mx-auto" style={{ width, height }}>
        <svg aria-hidden style={{ width, height }} className="absolute fill-none stroke-[1.5]">
          {lineage.edges.map(({ from, to, change }) => (
            <path
              key={`${from} ${to}`}
              d={path(from, to)}
              strokeDasharray={change === "removed" ? "4 4" : undefined}
              className={
                change === null
                  ? "stroke-line-strong"
                  : change === "added"
                    ? "stroke-good"
                    : "stroke-bad"
              }
            />
          ))}
        </svg>
        {lineage.nodes.map(({ asset, state }) => {
          const { x, y } = graph.node(asset.id);
          const label = state === "kept" ? null : STATE[state];
          return (
            <div
              key={asset.id}
              title={asset.name}
              style={{ ...SIZE, left: x - SIZE.width / 2, top: y - SIZE.height / 2 }}
              className={clsx(
                "absolute flex items-center gap-2 rounded-md border px-2",
                label ? TONE_FILL[label.tone] : "bg-page",
              )}
            >
              <AssetIcon kind={asset.kind} />
              <div className="min-w-0 text-xs">
                <p className="truncate font-medium">{asset.name}</p>
                <p className={clsx("truncate", TONE_TEXT[label?.tone ?? "neutral"])}>
                  {label?.text ?? kindOf(asset)}
                </p>
              </div>
            </div>
          );
        })}
      </div>
    </div>
  );
}
