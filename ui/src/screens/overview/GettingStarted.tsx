import clsx from "clsx";
import { Circle, CircleCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useCheckNow } from "../../api/useCheckNow";
import { Button, buttonClass } from "../../components/Button";
import { Section } from "../../components/Page";
import { deferred } from "../../lib/deferred";
import { ADD_A_CHANNEL, ADD_THE_WAREHOUSE } from "../../lib/settingsTabs";
import { useWorkspace } from "../../lib/workspace";
import type { StepName } from "./steps";
import type { Start } from "./useGettingStarted";

const MetricDialog = deferred(async () => (await import("../metrics/MetricDialog")).MetricDialog);
const InitDialog = deferred(async () => (await import("../settings/people/InitDialog")).InitDialog);
const InviteDialog = deferred(
  async () => (await import("../settings/people/InviteDialog")).InviteDialog,
);
const DashboardsDialog = deferred(
  async () => (await import("../settings/workspace/DashboardsDialog")).DashboardsDialog,
);

const WORDS: Record<StepName, [title: string, why: string, action: string]> = {
  warehouse: ["Connect the warehouse", "A login that can only read is enough.", "Connect"],
  dashboards: ["Choose your dashboards", "The tables that feed them are watched.", "Choose…"],
  metric: ["Name a metric", "A number that people rely on, such as daily sales.", "Name one…"],
  check: ["Run the first check", "It learns keys and baselines from history.", "Run it"],
  key: ["Make your signing key", "No fix runs without a signature.", "Make it…"],
  owner: ["Add an owner", "They sign from their own computer, and need no SQL.", "Invite…"],
  alerts: ["Send alerts", "Owners get a link by email, Slack or Teams.", "Add one…"],
};

export function GettingStarted({ steps, team, hide }: Start) {
  const { warehouse } = useWorkspace();
  const check = useCheckNow();
  // Not a DialogButton: its row loses the button once the step is done, with the dialog still open.
  const [open, setOpen] = useState<StepName | null>(null);
  const close = () => setOpen(null);
  const next = steps.find(({ isDone, isPossible }) => !isDone && isPossible)?.name;
  const control = (name: StepName, isPossible: boolean) => {
    const [variant, words] = [name === next ? "primary" : "plain", WORDS[name][2]] as const;
    return name === "warehouse" || name === "alerts" ? (
      <Link
        href={name === "alerts" ? ADD_A_CHANNEL : ADD_THE_WAREHOUSE}
        className={clsx(buttonClass(variant), "w-32")}
      >
        {words}
      </Link>
    ) : (
      <Button
        variant={variant}
        className="w-32"
        disabled={!isPossible}
        busy={name === "check" && check.running}
        onClick={name === "check" ? check.start : () => setOpen(name)}
      >
        {words}
      </Button>
    );
  };
  return (
    <Section
      title="Getting started"
      detail={`${steps.filter(({ isDone }) => isDone).length} of ${steps.length} done`}
      action={
        <Button variant="quiet" small onClick={hide}>
          Hide
        </Button>
      }
    >
      <ol className="rows">
        {steps.map(({ name, isDone, isPossible }) => (
          <li key={name} className={clsx("flex items-center gap-3 px-4", isDone ? "h-9" : "h-12")}>
            {isDone ? (
              <CircleCheck role="img" aria-label="Done" className="text-good" />
            ) : (
              <Circle className="text-faint" />
            )}
            <span className={clsx("w-44 shrink-0", isDone ? "text-muted" : "font-medium")}>
              {WORDS[name][0]}
            </span>
            {!isDone && (
              <>
                <span className="min-w-0 flex-1 text-muted">{WORDS[name][1]}</span>
                {control(name, isPossible)}
              </>
            )}
          </li>
        ))}
      </ol>
      {open === "dashboards" && <DashboardsDialog onClose={close} />}
      {open === "metric" && (
        <MetricDialog onClose={close} onSaved={warehouse ? check.start : undefined} />
      )}
      {open === "key" && <InitDialog team={team} onClose={close} />}
      {open === "owner" && <InviteDialog onClose={close} />}
    </Section>
  );
}
