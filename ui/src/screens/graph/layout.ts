import { Graph, layout } from "@dagrejs/dagre";
import type { Edge, Node } from "@xyflow/react";
import type { GraphNode } from "../../api/bindings";
import type { Scene, Side } from "./explore";

export type AssetBox = Node<{ node: GraphNode }, "asset">;
export type MoreBox = Node<{ side: Side }, "more">;
export type Box = AssetBox | MoreBox;

const SIZE = { width: 184, height: 52 };

/** Places a scene left to right, with one box for the hidden neighbours of each side. */
export function layOut(scene: Scene): { boxes: Box[]; edges: Edge[] } {
  const position = { x: 0, y: 0 };
  const boxes: Box[] = scene.nodes.map((node) => ({
    id: node.asset.id,
    type: "asset",
    data: { node },
    position,
  }));
  const failing = new Set(scene.nodes.filter((n) => n.health === "failing").map((n) => n.asset.id));
  const links = scene.edges.map(({ from, to }) => ({
    source: from,
    target: to,
    className: failing.has(from) ? "from-failing" : "",
  }));
  for (const [id, side] of scene.sides) {
    if (side.hidden === 0) continue;
    boxes.push({ id, type: "more", data: { side }, position });
    const [source, target] = side.direction === "upstream" ? [id, side.asset] : [side.asset, id];
    links.push({ source, target, className: "to-more" });
  }

  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 40 });
  boxes.forEach(({ id }) => graph.setNode(id, { ...SIZE }));
  // dagre stacks siblings from the bottom up, and the unhealthy ones, which come first, belong on top.
  links.toReversed().forEach(({ source, target }) => graph.setEdge(source, target, {}));
  layout(graph);

  return {
    boxes: boxes.map((box) => {
      const { x, y } = graph.node(box.id);
      return { ...box, ...SIZE, position: { x: x - SIZE.width / 2, y: y - SIZE.height / 2 } };
    }),
    edges: links.map((link) => ({ ...link, id: JSON.stringify([link.source, link.target]) })),
  };
}
