import { Progress } from "@base-ui/react/progress";
import { cancelJob, useJobs } from "../api/jobs";
import { Button } from "./Button";

/** Each piece of long work in flight, or `only` that of one name, with a way to cancel it. */
export function JobProgress({ only }: { only?: string }) {
  const jobs = useJobs().filter(({ label }) => only === undefined || label === only);
  if (jobs.length === 0) return null;
  // Work queues up behind one lock, and a long queue must not crowd out what is around it.
  return (
    <div className="max-h-48 shrink-0 space-y-2 overflow-y-auto">
      {jobs.map(({ id, label, progress, cancelling, automatic }) => (
        <Progress.Root
          key={id}
          value={progress?.steps?.[0] ?? null}
          max={progress?.steps?.[1] || 1}
          className="space-y-1.5 card p-2.5 text-left"
        >
          <div className="flex items-center justify-between gap-1">
            <Progress.Label className="truncate font-medium">{label}</Progress.Label>
            {!automatic && (
              <Button variant="quiet" small busy={cancelling} onClick={() => cancelJob(id)}>
                Stop
              </Button>
            )}
          </div>
          <Progress.Track className="h-1 overflow-hidden rounded-full bg-hover">
            <Progress.Indicator className="h-full bg-accent-solid transition-[width] data-indeterminate:w-1/4 data-indeterminate:motion-safe:animate-sweep" />
          </Progress.Track>
          <p className="line-clamp-2 text-xs wrap-anywhere text-muted empty:hidden">
            {progress?.message}
          </p>
        </Progress.Root>
      ))}
    </div>
  );
}
