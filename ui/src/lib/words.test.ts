import { expect, test } from "vitest";
import { nameFromId } from "./words";

test.each([
  ["model.shop.fct_orders", "fct_orders"],
  ["source.shop.tills.stores", "tills.stores"],
  ["warehouse:table:mart.orders", "mart.orders"],
  ["powerbi:dataset:bi/Stores.SemanticModel/Store sales", "Store sales"],
  ["orders", "orders"],
])("%s is called %s", (id, name) => {
  expect(nameFromId(id)).toBe(name);
});
