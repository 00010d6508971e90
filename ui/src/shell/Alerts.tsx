import { X } from "lucide-react";
import { useEffect, useState } from "react";
import type { ConductReport, EngineError } from "../api/bindings";
import { queryClient, tooLate } from "../api/hooks";
import { CHECK_NOW } from "../api/useCheckNow";
import { IconButton } from "../components/Button";
import { ErrorNotice, Notice } from "../components/States";
import { useAutoSync } from "./useAutoSync";

/** Failures of work that no screen is waiting for: the sync, a check, or a job left behind. */
export function Alerts() {
  const syncError = useAutoSync();
  const wasTooLate = tooLate.useValue();
  const [errors, setErrors] = useState<EngineError[]>([]);
  useEffect(
    () =>
      queryClient.getMutationCache().subscribe((event) => {
        if (event.type !== "updated") return;
        const { action, mutation } = event;
        const isCheck = mutation.options.mutationKey?.[0] === CHECK_NOW[0];
        if (action.type === "pending") setErrors([]);
        if (action.type === "success" && isCheck) {
          const report = action.data as ConductReport | null;
          setErrors(report?.steps.flatMap((step) => step.error ?? []) ?? []);
        }
        if (action.type === "error" && (isCheck || mutation.meta?.isOrphan?.())) {
          setErrors([action.error]);
        }
      }),
    [],
  );
  const dismiss = (error: EngineError) => setErrors(errors.filter((other) => other !== error));
  return (
    <div className="max-h-56 shrink-0 space-y-2 overflow-y-auto border-t p-2 empty:hidden">
      <ErrorNotice error={syncError} />
      {wasTooLate && (
        <Notice
          tone="warn"
          title="It was already done when you cancelled"
          action={<IconButton label="Dismiss" icon={X} onClick={() => tooLate.set(false)} />}
        >
          Audit shows what happened.
        </Notice>
      )}
      {errors.map((error, index) => (
        <ErrorNotice
          key={index}
          error={error}
          action={<IconButton label="Dismiss" icon={X} onClick={() => dismiss(error)} />}
        />
      ))}
    </div>
  );
}
