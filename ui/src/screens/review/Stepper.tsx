import clsx from "clsx";
import { Check, X } from "lucide-react";
import type { Stage } from "./stage";

export function Stepper({ stage, isByCi }: { stage: Stage; isByCi: boolean }) {
  const { steps, level } = stage;
  const reached = stage.step === "finished" ? steps.length : steps.indexOf(stage.step);
  return (
    <ol aria-label="Progress" className="flex items-center gap-2">
      {steps.map((step, index) => {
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
                  (stage.stuck ? "bg-bad-soft text-bad" : "bg-accent-solid text-on-accent"),
                !done && !current && "border border-line-strong",
              )}
            >
              {done ? (
                <Check role="img" aria-label="Done" className="size-3 stroke-3" />
              ) : current && stage.stuck ? (
                <X role="img" aria-label="Stopped" className="size-3 stroke-3" />
              ) : (
                index + 1
              )}
            </span>
            {step === "Sign" && level
              ? `Allowed by ${level}`
              : step === "Rerun" && isByCi
                ? "Run by CI"
                : step}
          </li>
        );
      })}
    </ol>
  );
}
