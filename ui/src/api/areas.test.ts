import { expect, test } from "vitest";
import { areasOf, overlaps } from "./areas";
import type { Operations } from "./bindings";

test.each<[keyof Operations, keyof Operations, boolean]>([
  ["discuss", "review", true],
  ["discuss", "inbox", false],
  ["discuss", "audit", true],
  ["save_metric", "metrics", true],
  ["save_metric", "review", false],
  ["approve", "inbox", true],
  ["approve", "graph", false],
  ["conduct", "graph", true],
  ["conduct", "connection_kinds", false],
  ["back_up", "status", false],
])("after %s, %s is read again: %s", (write, read, expected) => {
  expect(overlaps(areasOf(write), areasOf(read))).toBe(expected);
});
