import clsx from "clsx";
import { FolderOpen, Play, Users } from "lucide-react";
import { useState } from "react";
import { useArrival } from "../../api/arrival";
import type { Status } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { useDemo } from "../../api/useDemo";
import { Button } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { PathField } from "../../components/Fields";
import { JobProgress } from "../../components/JobProgress";
import { Logo } from "../../components/Logo";
import { ErrorNotice, Notice } from "../../components/States";
import { Invited } from "./Invited";
import { JoinDialog } from "./JoinDialog";
import { PasswordDialog } from "./PasswordDialog";
import { Recent } from "./Recent";
import { SetUpDialog } from "./SetUpDialog";

export function Welcome({ status }: { status: Status }) {
  const linkError = useArrival()?.error;
  const isInvited = linkError?.code === "not_found";
  const [path, setPath] = useState("");
  const demo = useDemo();
  const open = useAction("open", { job: "Opening the workspace" });
  const discover = useAction("discover", {
    onDone: (found) => found.is_workspace && open.mutate({ path: found.path }),
  });
  const actions = [demo, open, discover];
  const busy = actions.some((action) => action.isPending);
  const latest = actions.reduce((a, b) => (b.submittedAt > a.submittedAt ? b : a));
  const found = discover.data?.is_workspace === false ? discover.data : null;
  const toSetUp =
    found && found.projects.length + found.manifests.length + found.bi.length > 0 ? found : null;
  const hasRecent = status.recent.length > 0;
  const locked = open.error?.code === "password_needed";
  return (
    <main className="h-full overflow-y-auto bg-sunken p-8">
      <div className={clsx("mx-auto mt-[4vh] space-y-4", hasRecent ? "max-w-218" : "w-140")}>
        <div className="space-y-1 pb-3">
          <div className="-ml-0.5 pb-2">
            <Logo size={52} />
          </div>
          <h1 className="text-2xl font-semibold tracking-tight">Countersign</h1>
          <p className="max-w-140 text-base text-muted">
            Checks the data under your dashboards, traces a wrong number to its cause, and proposes
            the fix for an owner to sign.
          </p>
        </div>
        {linkError && <Invited error={linkError} />}
        <div
          className={clsx(hasRecent && "grid grid-cols-[18rem_minmax(0,1fr)] items-start gap-6")}
        >
          <Recent paths={status.recent} disabled={busy} onOpen={(path) => open.mutate({ path })} />
          <div className="space-y-4">
            {hasRecent && <h2 className="mb-2 leading-6 font-semibold">Start</h2>}

            <div className="flex items-center gap-6 card p-4">
              <div>
                <h2 className="font-semibold">See it work</h2>
                <p className="text-muted">
                  A small dbt project whose dashboards have gone wrong. It opens at once, and its
                  incidents are worked out on this computer while you look. It installs dbt if need
                  be.
                </p>
              </div>
              <Button
                variant={isInvited || hasRecent ? "plain" : "primary"}
                icon={Play}
                busy={demo.isPending}
                disabled={busy}
                onClick={demo.start}
              >
                Try the demo
              </Button>
            </div>
            <form
              className="space-y-3 card p-4"
              onSubmit={(event) => {
                event.preventDefault();
                discover.mutate({ path: path.trim() });
              }}
            >
              <div>
                <h2 className="font-semibold">Open my dbt project</h2>
                <p className="text-muted">
                  Choose the folder that holds it or its manifest.json, with any Tableau, Power BI
                  or Superset files.
                </p>
              </div>
              <div className="flex flex-wrap items-end gap-2">
                <PathField
                  label="Folder"
                  name="folder"
                  kind="folder"
                  value={path}
                  onChange={setPath}
                />
                <Button
                  type="submit"
                  icon={FolderOpen}
                  busy={discover.isPending}
                  disabled={busy || !path.trim()}
                >
                  Open
                </Button>
              </div>
            </form>
            {!isInvited && (
              <div className="flex items-center justify-between gap-6 card p-4">
                <div>
                  <h2 className="font-semibold">Join your team</h2>
                  <p className="text-muted">
                    Review and sign from your team’s shared store. You need neither dbt nor the
                    warehouse.
                  </p>
                </div>
                <DialogButton
                  icon={Users}
                  disabled={busy}
                  dialog={(close) => <JoinDialog onClose={close} />}
                >
                  Join…
                </DialogButton>
              </div>
            )}
          </div>
        </div>
        <div className="sticky -bottom-8 space-y-2 bg-sunken py-2 empty:hidden">
          {busy && !toSetUp && <JobProgress />}
          {!locked && <ErrorNotice error={latest.error} />}
          {found && !toSetUp && latest === discover && (
            <Notice tone="warn" title={`${found.path} has no dbt project, manifest or BI file.`}>
              Choose the folder that holds dbt_project.yml or manifest.json, or one above it.
            </Notice>
          )}
        </div>

        <p className="pb-8 text-xs text-faint">
          Version {status.version}. Countersign only ever reads your warehouse.
        </p>
      </div>
      {toSetUp && <SetUpDialog found={toSetUp} onClose={discover.reset} />}
      {locked && <PasswordDialog path={open.variables?.path} onClose={open.reset} />}
    </main>
  );
}
