import { Link } from "wouter";
import { useRead } from "../api/hooks";
import { amountOf, isSpent } from "../lib/budget";
import { settingsTab } from "../lib/settingsTabs";
import { useWorkspace } from "../lib/workspace";
import { buttonClass } from "./Button";
import { Notice } from "./States";
import { Time } from "./Time";

/** It stays until a check has run within the budget: a new day alone has checked nothing. */
export function BudgetNotice() {
  const check = useRead("inbox", {}).data?.last_check;
  if (!check?.budget || !isSpent(check.budget)) return null;
  return (
    <Notice
      tone="warn"
      title="The daily budget is spent, so new data is not checked"
      action={<ChangeBudget />}
    >
      The last check, <Time at={check.at} />, found all {amountOf(check.budget.limit)} used. Checks
      go on after midnight UTC, or once you raise the budget of the warehouse connection.
    </Notice>
  );
}

export function ChangeBudget() {
  if (useWorkspace().is_reviewer) return null;
  return (
    <Link href={settingsTab("connections")} className={buttonClass()}>
      Change the budget
    </Link>
  );
}
