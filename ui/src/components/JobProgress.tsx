import { Progress } from "@base-ui/react/progress";
import { useState } from "react";
import { cancelJob, type Job, useJobs } from "../api/jobs";
import { Button } from "./Button";

type Props = { only?: string; id?: string };

/** Each piece of long work in flight, or `only` that of one name, or the one with this `id`. */
export function JobProgress({ only, id }: Props) {
  const jobs = useJobs().filter((job) =>
    id
      ? job.id === id && (job.label ?? job.progress)
      : job.label && job.label === (only ?? job.label),
  );
  if (jobs.length === 0) return null;
  // Work queues up behind one lock, and a long queue must not crowd out what is around it.
  return (
    <div className="max-h-48 shrink-0 space-y-2 overflow-y-auto">
      {jobs.map((job) => (
        <Card key={job.id} job={job} />
      ))}
    </div>
  );
}

function Card({ job: { id, label, progress, cancelling, automatic, mayRerun } }: { job: Job }) {
  const [isAsking, setAsking] = useState(false);
  return (
    <Progress.Root
      value={progress?.steps?.[0] ?? null}
      max={progress?.steps?.[1] || 1}
      className="space-y-1.5 card p-2.5 text-left"
    >
      <div className="flex items-center justify-between gap-1">
        <Progress.Label className="truncate font-medium">{label ?? "Waiting"}</Progress.Label>
        {!automatic && (
          <Button
            variant="quiet"
            small
            busy={cancelling}
            onClick={() => (mayRerun ? setAsking(true) : cancelJob(id))}
          >
            {mayRerun ? "Stop…" : "Stop"}
          </Button>
        )}
      </div>
      <Progress.Track className="h-1 overflow-hidden rounded-full bg-hover">
        <Progress.Indicator className="h-full bg-accent-solid transition-[width] data-indeterminate:w-1/4 data-indeterminate:motion-safe:animate-sweep" />
      </Progress.Track>
      {isAsking && !cancelling ? (
        <div className="space-y-1.5 text-xs">
          <p>A rerun that is stopped has failed, and needs a new signature.</p>
          <div className="flex gap-1.5">
            <Button small onClick={() => setAsking(false)}>
              Let it run
            </Button>
            <Button small variant="danger" onClick={() => cancelJob(id)}>
              Stop it
            </Button>
          </div>
        </div>
      ) : (
        <p className="line-clamp-2 text-xs wrap-anywhere text-muted empty:hidden">
          {progress?.message}
        </p>
      )}
    </Progress.Root>
  );
}
