import type { ReactNode } from "react";
import type { LiveRead } from "../api/useLiveRead";
import { Button } from "./Button";
import { JobProgress } from "./JobProgress";
import { ErrorNotice, Notice } from "./States";

type Props<T> = { read: LiveRead<T>; children: (reply: T) => ReactNode };

/** A read of the warehouse: its progress with a way to stop it, then its reply or its failure. */
export function LiveResult<T>({ read: { job, reply, error, retry }, children }: Props<T>) {
  if (reply !== undefined) return children(reply);
  if (!error) return <JobProgress only={job} />;
  const again = (
    <Button small onClick={retry}>
      Try again
    </Button>
  );
  if (error.code !== "cancelled") return <ErrorNotice error={error} action={again} />;
  return (
    <Notice tone="neutral" action={again}>
      It was stopped before it had an answer.
    </Notice>
  );
}
