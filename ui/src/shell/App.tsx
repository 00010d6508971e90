import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { readAhead, readOptions } from "../api/hooks";
import { followLaunchLink, useLaterLinks, useWaitingLink } from "../api/useFollowLink";
import { Loaded, Loading } from "../components/States";
import { deferred } from "../lib/deferred";
import { WorkspaceContext } from "../lib/workspace";
import { Shell } from "./Shell";

const Welcome = deferred(async () => (await import("../screens/welcome/Welcome")).Welcome);
const Trust = deferred(async () => (await import("../screens/welcome/Trust")).Trust);
const CannotOpen = deferred(async () => (await import("../screens/welcome/CannotOpen")).CannotOpen);

/** Nothing announces a conductor that has died, or a ledger that was cut short. */
const ASK_EVERY_MILLISECONDS = 20_000;

/** Gets all that the first screen shows, so that it is drawn once. It never fails. */
export async function prepareApp() {
  const first = readAhead();
  // A link may open another workspace.
  const status = await ((await followLaunchLink(first)) ? readAhead() : first);
  if (!status?.workspace)
    await Promise.allSettled([Welcome, Trust, CannotOpen].map((it) => it.load()));
}

export function App({ isPrepared }: { isPrepared: boolean }) {
  return isPrepared ? <Opened /> : <Loading />;
}

function Opened() {
  useLaterLinks();
  const read = useQuery({
    ...readOptions("status", {}),
    refetchInterval: ({ state }) =>
      state.data?.workspace && state.error?.code !== "password_needed"
        ? ASK_EVERY_MILLISECONDS
        : false,
  });
  // A read without a reply drops its error while it retries, which would close an open dialog.
  const [lastError, setLastError] = useState(read.error);
  if (read.error && read.error !== lastError) setLastError(read.error);
  useWaitingLink(read.data?.workspace?.path);
  const failure = read.data ? read.error : lastError;
  // The workspace named at launch may be broken, and there is no sidebar yet to leave it by.
  if (failure && (!read.data?.workspace || failure.code === "password_needed")) {
    return <CannotOpen error={failure} path={read.data?.workspace?.path} retry={read.refetch} />;
  }
  return (
    <Loaded read={read}>
      {(status) =>
        status.workspace ? (
          <WorkspaceContext value={status.workspace}>
            <Shell key={status.workspace.path} />
          </WorkspaceContext>
        ) : status.unfamiliar ? (
          <Trust {...status.unfamiliar} />
        ) : (
          <Welcome status={status} />
        )
      }
    </Loaded>
  );
}
