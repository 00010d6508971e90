import { Keyboard, LogOut, Search } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { forgetWorkspace, useAction, useRead } from "../api/hooks";
import { useJobs } from "../api/jobs";
import { Badge, Key } from "../components/Badge";
import { IconButton } from "../components/Button";
import { JobProgress } from "../components/JobProgress";
import { Logo } from "../components/Logo";
import { ErrorNotice } from "../components/States";
import { count, number } from "../lib/format";
import { isAdmin } from "../lib/rights";
import { routes } from "../lib/routes";
import { settingsTab } from "../lib/settingsTabs";
import { useWorkspace } from "../lib/workspace";
import { GROUPS, type Place, SETTINGS } from "./places";
import { StopButton } from "./StopButton";
import { MODIFIER } from "./useShortcuts";

export function Sidebar({ onSearch, onKeys }: { onSearch: () => void; onKeys: () => void }) {
  const workspace = useWorkspace();
  const [, navigate] = useLocation();
  const working = useJobs().some(({ label }) => label !== null);
  const waiting = useRead("inbox", {}).data?.items.filter(({ need }) => need !== "snoozed");
  const team = useRead("team", {}).data;
  const applicants = team && isAdmin(team) ? workspace.applicants : 0;
  const failing = workspace.failing_connections.length;
  const wanting = applicants > 0 ? "people" : failing > 0 && "connections";
  const close = useAction("close", {
    onDone: () => {
      navigate(routes.overview);
      forgetWorkspace();
    },
  });
  const counts: Record<string, number | undefined> = {
    [routes.inbox]: waiting?.length,
    [routes.incidents]: workspace.open_incidents,
    [routes.links]: workspace.problems,
  };
  return (
    <div className="flex w-52 shrink-0 flex-col gap-2 border-r bg-sunken px-2 pb-2">
      <div className="-mb-1 flex h-12 shrink-0 items-center gap-2 px-1.5" title={workspace.path}>
        <Logo size={22} />
        <span className="truncate font-semibold">{workspace.name}</span>
        {workspace.is_demo && <Badge text="Demo" tone="accent" />}
      </div>
      <button
        type="button"
        onClick={onSearch}
        className="flex h-8 shrink-0 items-center gap-2 rounded-md border bg-page px-2 text-muted hover:text-ink"
      >
        <Search /> <span className="mr-auto">Search</span> <Key>{`${MODIFIER} K`}</Key>
      </button>
      <nav className="flex min-h-0 flex-1 flex-col gap-1">
        <div className="mb-auto min-h-0 space-y-2 overflow-y-auto">
          {GROUPS.map(({ title, places }, index) => (
            <div key={index} role="group" aria-label={title} className="space-y-px">
              {title && (
                <p aria-hidden className="px-2 text-xs text-faint">
                  {title}
                </p>
              )}
              {places.map((place) => (
                <PlaceLink key={place.href} place={place}>
                  {!!counts[place.href] && (
                    <span className="text-xs tabular-nums">{number(counts[place.href] ?? 0)}</span>
                  )}
                </PlaceLink>
              ))}
            </div>
          ))}
        </div>
        {/* What comes and goes takes its room from the list, so that nothing below it moves. */}
        <JobProgress />
        <ErrorNotice error={close.error} />
        <PlaceLink place={SETTINGS} href={wanting ? settingsTab(wanting) : undefined}>
          {failing > 0 && (
            <span className="-mr-1 flex" title={count(failing, "failing connection")}>
              <Badge text={number(failing)} tone="warn" />
            </span>
          )}
          {applicants > 0 && (
            <span className="-mr-1 flex" title={`${count(applicants, "request")} to join`}>
              <Badge text={number(applicants)} tone="accent" />
            </span>
          )}
        </PlaceLink>
      </nav>
      <div className="-mt-2 flex shrink-0 flex-col pt-px">
        <StopButton />
      </div>
      <div className="flex items-center border-t pt-2.5 pb-1 pl-2">
        <Link href={settingsTab("people")} className="mr-auto min-w-0 hover:underline">
          <span className="block truncate font-medium">
            {workspace.me?.name ??
              (workspace.ledger_problem ? "Cannot sign now" : "No signing key")}
          </span>
          <span className="block truncate text-xs text-muted">
            {workspace.is_reviewer ? "Reviewer" : (workspace.warehouse ?? "No warehouse")}
          </span>
        </Link>
        <IconButton label="Shortcuts (?)" aria-haspopup="dialog" icon={Keyboard} onClick={onKeys} />
        <IconButton
          label="Close workspace"
          icon={LogOut}
          disabled={working}
          onClick={() => close.mutate({})}
        />
      </div>
    </div>
  );
}

function PlaceLink({
  place,
  href,
  children,
}: {
  place: Place;
  href?: string;
  children: ReactNode;
}) {
  const [location] = useLocation();
  return (
    <Link
      href={href ?? place.href}
      title={`G then ${place.key.toUpperCase()}`}
      aria-current={location === place.href || place.also?.test(location) ? "page" : undefined}
      className="place shrink-0 hover:bg-hover aria-[current]:bg-hover aria-[current]:text-ink"
    >
      <place.icon />
      <span className="mr-auto">{place.name}</span>
      {children}
    </Link>
  );
}
