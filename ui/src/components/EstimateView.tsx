import type { Estimate } from "../api/bindings";
import { amountOf, exceeds, leftOf, shareOf } from "../lib/budget";
import { count, percent } from "../lib/format";
import { Figures } from "./Figures";
import { Notice } from "./States";

/** What a first check would read, against the budget. */
export function EstimateView({ estimate }: { estimate: Estimate }) {
  const { tables, read, unsized_tables, largest, budget } = estimate;
  return (
    <div className="space-y-3">
      <div>
        <p className="text-lg font-semibold">
          About {amountOf(read, budget)}, from {count(tables, "table")}
        </p>
        <p className="text-muted">
          That is {percent(shareOf(read, budget))} of the daily budget of {amountOf(budget.limit)}
          {shareOf(budget.spent, budget) > 0 &&
            `, which has ${amountOf(leftOf(budget), budget)} left today`}
          . Later checks read what has changed.
          {unsized_tables > 0 &&
            ` The figure leaves out ${count(unsized_tables, "table")} of unknown size.`}
        </p>
      </div>
      {exceeds(read, budget) && (
        <Notice tone="warn">
          It may stop when the budget is spent. What it has not reached is then not checked.
        </Notice>
      )}
      <Figures
        columns={["Largest tables", "Will read about"]}
        rows={largest.map((table) => [table.name, amountOf(table.read, budget)])}
      />
    </div>
  );
}
