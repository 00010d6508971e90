import { useAction, useRead } from "../api/hooks";
import { Button } from "../components/Button";
import { ErrorNotice, Loaded } from "../components/States";
import { WorkspaceContext } from "../lib/workspace";
import { Welcome } from "../screens/welcome/Welcome";
import { Shell } from "./Shell";

export function App() {
  const read = useRead("status", {});
  const close = useAction("close");
  // The workspace named at launch may be broken, and there is no sidebar yet to leave it by.
  if (read.error && !read.data) {
    return (
      <main className="mx-auto w-140 space-y-4 pt-[16vh]">
        <h1 className="text-base font-semibold">This workspace cannot be opened</h1>
        <ErrorNotice error={read.error} />
        <div className="flex gap-2">
          <Button variant="primary" onClick={() => read.refetch()}>
            Try again
          </Button>
          <Button onClick={() => close.mutate({})}>Open another folder</Button>
        </div>
      </main>
    );
  }
  return (
    <Loaded read={read}>
      {(status) =>
        status.workspace ? (
          <WorkspaceContext value={status.workspace}>
            <Shell key={status.workspace.path} />
          </WorkspaceContext>
        ) : (
          <Welcome status={status} />
        )
      }
    </Loaded>
  );
}
