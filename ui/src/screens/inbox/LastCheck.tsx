import { useState } from "react";
import { Link } from "wouter";
import type { CheckSummary, DailyBudget } from "../../api/bindings";
import { useCheckNow } from "../../api/useCheckNow";
import { DialogButton } from "../../components/DialogButton";
import { FormDialog } from "../../components/Modal";
import { Notice } from "../../components/States";
import { Time } from "../../components/Time";
import { amountOf, budgetToday, describeBudget } from "../../lib/budget";
import { count, number } from "../../lib/format";
import { withoutCommands } from "../../lib/remedies";
import { settingsTab } from "../../lib/settingsTabs";
import { useHasWarehouse } from "../../lib/workspace";

export function LastCheck({ check }: { check: CheckSummary }) {
  return (
    <>
      {check.unknown.length > 0 && (
        <Notice tone="warn" title="Not everything could be checked">
          {check.unknown.map(withoutCommands).join("\n")}
        </Notice>
      )}
      <div className="space-y-1 text-center text-xs text-faint">
        {check.tables === 0 ? (
          <p>
            The last check, <Time at={check.at} />, read no table.
          </p>
        ) : (
          <p>
            Checked {count(check.tables, "table")} <Time at={check.at} />:{" "}
            {count(check.passed, "check")} passed, {number(check.failed)} failed
            {check.learning > 0 && `, ${number(check.learning)} still learning`}.
          </p>
        )}
        <Cost key={check.at} check={check} />
      </div>
    </>
  );
}

function Cost({ check }: { check: CheckSummary }) {
  const [now] = useState(Date.now);
  const budget = budgetToday(check, now);
  const hasWarehouse = useHasWarehouse();
  const { running } = useCheckNow();
  if (!budget) return null;
  return (
    <>
      <p>
        It read {amountOf(check.read, budget)}.{" "}
        <Link href={settingsTab("connections")} className="hover:underline">
          {describeBudget(budget)}
        </Link>
        .
      </p>
      {hasWarehouse && (
        <DialogButton
          small
          className="mt-1 text-ink"
          disabled={running}
          dialog={(close) => <SweepDialog budget={budget} onClose={close} />}
        >
          Full sweep…
        </DialogButton>
      )}
    </>
  );
}

function SweepDialog({ budget, onClose }: { budget: DailyBudget; onClose: () => void }) {
  const { sweep, running } = useCheckNow();
  return (
    <FormDialog
      title="Read every table whole"
      description="A check reads what has changed. A sweep also finds old rows that were changed in place."
      submit="Start the sweep"
      action={{ isPending: running, error: null }}
      onClose={onClose}
      onSubmit={() => {
        sweep();
        onClose();
      }}
    >
      <p>It counts against the budget. {describeBudget(budget)}.</p>
    </FormDialog>
  );
}
