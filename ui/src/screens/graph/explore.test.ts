import { expect, test } from "vitest";
import type { Expand, GraphNode } from "../../api/bindings";
import { explore, knobOf, PAGE, sideKey } from "./explore";
import type { Scene } from "./explore";

/** An estate from "parent>child" pairs. A followed column takes the name of the asset it left. */
function estate(pairs: string[]) {
  const edges = pairs.map((pair) => pair.split(">") as [string, string]);
  const parents = (id: string) => edges.filter(([, to]) => to === id).map(([from]) => from);
  const children = (id: string) => edges.filter(([from]) => from === id).map(([, to]) => to);
  const node = (id: string, columns: string[]): GraphNode => ({
    asset: { id, name: id, kind: "model", tool: "dbt", relation: null, owners: [] },
    health: "healthy",
    parents: parents(id),
    child_count: children(id).length,
    columns,
    reason: "table",
  });
  const asked: Expand[] = [];
  const fetch = async (request: Expand) => {
    asked.push(request);
    const { asset, direction, columns, limit } = request;
    const all = direction === "upstream" ? parents(asset) : children(asset);
    const nodes = all.slice(0, limit).map((id) => node(id, columns.length ? [asset] : []));
    return { of: node(asset, columns), nodes, total: all.length, reach: all.length };
  };
  return { fetch, asked };
}

const on = (asset: string, column: string | null = null) => ({ asset, column });
const ids = (scene: Scene) => scene.nodes.map((node) => node.asset.id).sort();

test("a small pipeline opens whole, without its cousins", async () => {
  const { fetch } = estate(["raw>stg", "stg>fct", "stg>other", "fct>dash"]);
  const scene = await explore(fetch, on("fct"), {});
  expect(ids(scene)).toEqual(["dash", "fct", "raw", "stg"]);
  const knobs = scene.nodes.map((node) => knobOf(scene, node, "downstream"));
  expect(knobs).toContainEqual({ action: "open", count: 1 });
});

test("a hub shows one page, and counts the rest exactly", async () => {
  const { fetch, asked } = estate(Array.from({ length: 3000 }, (_, n) => `hub>child${n}`));
  const scene = await explore(fetch, on("hub"), {});
  expect(scene.nodes).toHaveLength(1 + PAGE);
  expect(scene.sides.get(sideKey("hub", "downstream"))?.hidden).toBe(3000 - PAGE);
  expect(asked.length).toBeLessThanOrEqual(2 + PAGE);
});

test("a child that is drawn by another path is not counted as hidden", async () => {
  const { fetch } = estate(["hub>a", "hub>b", "hub>c", "a>c"]);
  const scene = await explore(fetch, on("hub"), { [sideKey("hub", "downstream")]: 1 });
  expect(ids(scene)).toEqual(["a", "c", "hub"]);
  expect(scene.sides.get(sideKey("hub", "downstream"))?.hidden).toBe(1);
});

test("folding a side takes everything behind it away", async () => {
  const { fetch } = estate(["raw>stg", "stg>fct", "fct>dash"]);
  const scene = await explore(fetch, on("fct"), { [sideKey("fct", "upstream")]: 0 });
  expect(ids(scene)).toEqual(["dash", "fct"]);
});

test("columns that meet by two paths are followed on together", async () => {
  const { fetch, asked } = estate(["top>left", "top>right", "left>join", "right>join", "join>end"]);
  await explore(fetch, on("top", "id"), {});
  expect(asked.findLast(({ asset }) => asset === "join")?.columns).toEqual(["left", "right"]);
});
