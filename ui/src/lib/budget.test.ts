import { expect, test } from "vitest";
import { amountOf, budgetToday, describeBudget, exceeds, isBeforeFirstCheck } from "./budget";

const rows = (rows: number) => ({ rows, bytes: 0 });
const bytes = (bytes: number) => ({ rows: 0, bytes });
const spending = (spent: number) => ({ limit: rows(10_000), spent: rows(spent) });

test("an amount is in the unit that the warehouse bills", () => {
  expect(amountOf(rows(1234))).toBe("1,234 rows");
  expect(amountOf(rows(2_500_000))).toBe("2.5M rows");
  expect(amountOf(bytes(1.5 * 2 ** 30))).toBe("1.5 GiB");
  expect(amountOf(bytes(0), { limit: bytes(2 ** 30), spent: bytes(0) })).toBe("0 bytes");
});

test("what is left is rounded neither to all nor to nothing", () => {
  expect(describeBudget(spending(1))).toMatch(/^99.9% /);
  expect(describeBudget(spending(9_999))).toMatch(/^Under 0.1% /);
  expect(describeBudget(spending(10_000))).toBe("Today’s budget of 10,000 rows is spent");
});

test("a read is held against what is left, not against the limit", () => {
  expect(exceeds(rows(4_000), spending(6_000))).toBe(false);
  expect(exceeds(rows(4_001), spending(6_000))).toBe(true);
});

test("the budget is whole again after midnight UTC", () => {
  const check = { at: "2026-03-01T23:00:00Z", budget: spending(10_000) };
  expect(budgetToday(check, Date.parse("2026-03-01T23:59:00Z"))).toEqual(spending(10_000));
  expect(budgetToday(check, Date.parse("2026-03-02T00:00:00Z"))).toEqual(spending(0));
});

test("a check of nothing is not the first, and one that could not read is", () => {
  expect(isBeforeFirstCheck(null)).toBe(true);
  expect(isBeforeFirstCheck({ tables: 0, unknown: [] })).toBe(true);
  expect(isBeforeFirstCheck({ tables: 0, unknown: ["Not checked"] })).toBe(false);
});
