// What checks read, and what is left of the day's budget.

import type { CheckSummary, DailyBudget, Read } from "../api/bindings";
import { compact, count, number } from "./format";

const SIZES = ["KiB", "MiB", "GiB", "TiB", "PiB"];

/** A warehouse counts in one unit, and leaves the other zero. */
const sizeOf = ({ rows, bytes }: Read) => bytes || rows;

/** The budget gives the unit, which a read of nothing does not. */
export function amountOf({ rows, bytes }: Read, budget?: DailyBudget | null): string {
  if (bytes === 0 && !budget?.limit.bytes) {
    return rows < 1_000_000 ? count(rows, "row") : `${compact(rows)} rows`;
  }
  const power = SIZES.findLastIndex((_, index) => bytes >= 1024 ** (index + 1));
  if (power < 0) return count(bytes, "byte");
  return `${number(bytes / 1024 ** (power + 1))} ${SIZES[power]}`;
}

export function shareOf(read: Read, { limit }: DailyBudget): number {
  return sizeOf(read) / Math.max(1, sizeOf(limit));
}

export function leftOf({ limit, spent }: DailyBudget): Read {
  return {
    rows: Math.max(0, limit.rows - spent.rows),
    bytes: Math.max(0, limit.bytes - spent.bytes),
  };
}

export function exceeds(read: Read, budget: DailyBudget): boolean {
  return sizeOf(read) > sizeOf(leftOf(budget));
}

export function isSpent(budget: DailyBudget | null | undefined): boolean {
  return !!budget && shareOf(budget.spent, budget) >= 1;
}

/** A budget starts afresh at midnight UTC, so what an earlier day's check spent does not count. */
export function budgetToday(
  { at, budget }: Pick<CheckSummary, "at" | "budget">,
  now: number,
): DailyBudget | null {
  const day = (time: number) => Math.floor(time / 86_400_000);
  if (!budget || day(Date.parse(at)) >= day(now)) return budget;
  return { ...budget, spent: { rows: 0, bytes: 0 } };
}

export function describeBudget(budget: DailyBudget): string {
  const limit = amountOf(budget.limit);
  if (isSpent(budget)) return `Today’s budget of ${limit} is spent`;
  const share = Math.floor((1 - shareOf(budget.spent, budget)) * 1000) / 10;
  return `${share > 0 ? share : "Under 0.1"}% of today’s budget of ${limit} is left`;
}

/** A check that had no table to look at has read nothing, so the first is still to come. */
export function isBeforeFirstCheck(last: Pick<CheckSummary, "tables" | "unknown"> | null): boolean {
  return last === null || (last.tables === 0 && last.unknown.length === 0);
}
