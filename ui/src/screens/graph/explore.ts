// Which assets are on the canvas. The engine is asked one hop and one page at a time, so the cost
// follows what is drawn and not the size of the estate.

import type { AssetId, Direction, Edge, Expand, GraphNode, Neighbours } from "../../api/bindings";

/** How many neighbours one side of an asset shows, until more are asked for. */
export const PAGE = 7;
const OPENING_DEPTH = 4;
const OPENING_ASSETS = 16;
const DIRECTIONS = ["upstream", "downstream"] as const;

/** The number of neighbours to show, by `sideKey`. Zero folds that side. */
export type Limits = Record<string, number>;
export const sideKey = (asset: AssetId, direction: Direction) => `${direction} ${asset}`;

export type Focus = { asset: string; column: string | null };
type Fetch = (request: Expand) => Promise<Neighbours>;

/** An open side of an asset. `hidden` counts its direct neighbours that are not drawn. */
export type Side = {
  asset: AssetId;
  direction: Direction;
  limit: number;
  total: number;
  hidden: number;
};

export type Scene = {
  focus: GraphNode;
  followsColumn: boolean;
  nodes: GraphNode[];
  edges: Edge[];
  sides: Map<string, Side>;
  /** Everything on each side of the focus, at any depth. */
  reach: Record<Direction, number>;
};

export async function explore(fetch: Fetch, focus: Focus, chosen: Limits): Promise<Scene> {
  const replies = new Map<string, Promise<Neighbours>>();
  const once: Fetch = (request) => {
    const key = JSON.stringify(request);
    const reply = replies.get(key) ?? fetch(request);
    replies.set(key, reply);
    return reply;
  };
  const columns = focus.column ? [focus.column] : [];
  const side = (direction: Direction) => once(pageOf(focus.asset, direction, columns, PAGE));
  const [above, below] = await Promise.all([side("upstream"), side("downstream")]);
  const start = { ...above.of, columns };
  // The opening view is settled first, so that a choice never folds some other part of it.
  const limits = { ...(await openingLimits(once, start)), ...chosen };
  const reach = { upstream: above.reach, downstream: below.reach };
  return { ...(await walk(once, start, limits)), reach };
}

function pageOf(asset: string, direction: Direction, columns: string[], limit: number): Expand {
  return { asset, direction, columns, offset: 0, limit };
}

/** Opens whole rings around the focus for as long as the picture stays small. */
async function openingLimits(fetch: Fetch, start: GraphNode): Promise<Limits> {
  const limits: Limits = {};
  const seen = new Set([start.asset.id]);
  const rings = { upstream: [start], downstream: [start] };
  for (let depth = 0; depth < OPENING_DEPTH; depth++) {
    for (const direction of DIRECTIONS) {
      const ring = rings[direction];
      const pages = await Promise.all(
        ring.map((node) => fetch(pageOf(node.asset.id, direction, node.columns, PAGE))),
      );
      const found = new Map(pages.flatMap((page) => page.nodes).map((n) => [n.asset.id, n]));
      const next = [...found.values()].filter((node) => !seen.has(node.asset.id));
      const fits = depth === 0 || seen.size + next.length <= OPENING_ASSETS;
      rings[direction] = fits ? next : [];
      if (!fits) continue;
      ring.forEach((node) => (limits[sideKey(node.asset.id, direction)] = PAGE));
      next.forEach((node) => seen.add(node.asset.id));
    }
  }
  return limits;
}

/** An asset met again by another path. Null when that path adds no column. */
function widened(known: GraphNode, met: GraphNode): GraphNode | null {
  if (known.columns.length === 0) return null;
  if (met.columns.length === 0) return met;
  const columns = [...new Set([...known.columns, ...met.columns])];
  return columns.length > known.columns.length ? { ...known, columns } : null;
}

async function walk(fetch: Fetch, focus: GraphNode, limits: Limits) {
  const followsColumn = focus.columns.length > 0;
  const nodes = new Map([[focus.asset.id, focus]]);
  const edges = new Map<string, Edge>();
  const opened = new Map<string, Omit<Side, "hidden">>();
  const link = (from: AssetId, to: AssetId) => edges.set(JSON.stringify([from, to]), { from, to });
  const queue = [focus];
  for (const { asset, columns } of queue) {
    for (const direction of DIRECTIONS) {
      const key = sideKey(asset.id, direction);
      const limit = limits[key];
      if (!limit) continue;
      const page = await fetch(pageOf(asset.id, direction, columns, limit));
      opened.set(key, { asset: asset.id, direction, limit, total: page.total });
      for (const met of page.nodes) {
        if (direction === "upstream") link(met.asset.id, asset.id);
        else link(asset.id, met.asset.id);
        const known = nodes.get(met.asset.id);
        const node = known ? widened(known, met) : met;
        if (!node) continue;
        nodes.set(node.asset.id, node);
        queue.push(node);
      }
    }
  }
  // A followed column shows only the edges that it travels along.
  for (const { asset, parents } of followsColumn ? [] : nodes.values()) {
    parents.filter((parent) => nodes.has(parent)).forEach((parent) => link(parent, asset.id));
  }
  const drawn = [...edges.values()];
  const sides = new Map<string, Side>();
  for (const [key, side] of opened) {
    const hidden = Math.max(0, side.total - drawnOn(drawn, side.asset, side.direction));
    sides.set(key, { ...side, hidden });
  }
  return { focus, followsColumn, nodes: [...nodes.values()], edges: drawn, sides };
}

function drawnOn(edges: Edge[], asset: AssetId, direction: Direction): number {
  return edges.filter((edge) => (direction === "upstream" ? edge.to : edge.from) === asset).length;
}

/** What the knob on one side of an asset does. `count` is unknown while a column is followed. */
export type Knob = { action: "fold" } | { action: "open"; count: number | null } | null;

export function knobOf(scene: Scene, node: GraphNode, direction: Direction): Knob {
  const side = scene.sides.get(sideKey(node.asset.id, direction));
  if (side) return side.total > 0 ? { action: "fold" } : null;
  const all = direction === "upstream" ? node.parents.length : node.child_count;
  const drawn = drawnOn(scene.edges, node.asset.id, direction);
  if (all <= drawn) return null;
  if (!scene.followsColumn) return { action: "open", count: all - drawn };
  // A column is followed away from the focus, never back towards it.
  return drawn === 0 ? { action: "open", count: null } : null;
}
