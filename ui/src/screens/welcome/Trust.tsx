import { ShieldQuestion } from "lucide-react";
import { setArrival } from "../../api/arrival";
import type { Unfamiliar } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Button } from "../../components/Button";
import { JobProgress } from "../../components/JobProgress";
import { ErrorNotice } from "../../components/States";

export function Trust({ path, would }: Unfamiliar) {
  const trust = useAction("trust", { job: "Opening the workspace" });
  const close = useAction("close", { onDone: () => setArrival(null) });
  return (
    <main className="h-full overflow-y-auto bg-sunken p-8">
      <div className="mx-auto mt-[6vh] w-140 space-y-4">
        <ShieldQuestion className="size-8 text-muted" />
        <div className="space-y-1">
          <h1 className="text-lg font-semibold">Do you trust this workspace?</h1>
          <p className="wrap-anywhere text-muted">{path}</p>
        </div>
        <p>
          Nothing in it has been run, and no server has been contacted. Its files decide what runs
          on this computer, so trust it only if you trust whoever wrote them.
          {would.length > 0 && " Once it is open, Countersign will:"}
        </p>
        <ul className="rows empty:hidden">
          {would.map((line) => (
            <li key={line} className="px-3 py-2 wrap-anywhere">
              {line}
            </li>
          ))}
        </ul>
        <ErrorNotice error={trust.error ?? close.error} />
        <div className="flex gap-2">
          <Button variant="primary" busy={trust.isPending} onClick={() => trust.mutate({ path })}>
            Trust and open
          </Button>
          <Button onClick={() => close.mutate({})}>Leave it closed</Button>
        </div>
        <JobProgress />
      </div>
    </main>
  );
}
