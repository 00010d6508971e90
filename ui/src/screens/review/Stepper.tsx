import clsx from "clsx";
import { Check, X } from "lucide-react";
import type { Milestone, Stage } from "../../api/bindings";

const NAMES: Record<Milestone, string> = {
  sign: "Sign",
  merge: "Merge",
  apply: "Apply",
  rerun: "Rerun",
  verify: "Verify",
  refresh: "BI refresh",
  receipt: "Receipt",
};

export function Stepper({ stage }: { stage: Stage }) {
  const { milestones, at, level, is_by_ci } = stage;
  const reached = at ? milestones.indexOf(at) : milestones.length;
  return (
    <ol aria-label="Progress" className="flex items-center gap-2">
      {milestones.map((step, index) => {
        const [done, current] = [index < reached, index === reached];
        return (
          <li
            key={step}
            aria-current={current ? "step" : undefined}
            className={clsx(
              "flex items-center gap-1.5 text-xs font-medium whitespace-nowrap",
              !current && "text-muted",
            )}
          >
            {index > 0 && <span className="mr-0.5 h-px w-5 bg-line-strong" />}
            <span
              className={clsx(
                "flex size-5 items-center justify-center rounded-full",
                done && "bg-good-soft text-good",
                current &&
                  (stage.is_stuck ? "bg-bad-soft text-bad" : "bg-accent-solid text-on-accent"),
                !done && !current && "border border-line-strong",
              )}
            >
              {done ? (
                <Check role="img" aria-label="Done" className="size-3 stroke-3" />
              ) : current && stage.is_stuck ? (
                <X role="img" aria-label="Stopped" className="size-3 stroke-3" />
              ) : (
                index + 1
              )}
            </span>
            {step === "sign" && level
              ? `Allowed by ${level}`
              : step === "rerun" && is_by_ci
                ? "Run by CI"
                : NAMES[step]}
          </li>
        );
      })}
    </ol>
  );
}
