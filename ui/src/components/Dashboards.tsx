import clsx from "clsx";
import { CircleCheck, CircleDashed, Mail, RefreshCw, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import type { DashboardState, DashboardStatus } from "../api/bindings";
import { routes } from "../lib/routes";
import { DASHBOARD_STATE, kindOf } from "../lib/words";
import { TONE_FILL, TONE_TEXT } from "./Badge";
import { Rows } from "./Disclosure";
import { Time, Upcoming } from "./Time";

const ICONS = { at_risk: TriangleAlert, not_checked: CircleDashed, right: CircleCheck };

/** Each state has a shape of its own, and "not checked" has no fill, so it never passes for a verdict. */
export function StateBadge({ state }: { state: DashboardState }) {
  const { text, tone } = DASHBOARD_STATE[state];
  const Icon = ICONS[state];
  return (
    <span
      className={clsx(
        "inline-flex h-5.5 shrink-0 items-center gap-1 rounded-full border pr-2 pl-1.5 text-xs font-medium whitespace-nowrap",
        TONE_TEXT[tone],
        state === "not_checked"
          ? "border-dashed border-line-strong"
          : `border-transparent ${TONE_FILL[tone]}`,
      )}
    >
      <Icon className="size-3.5" /> {text}
    </span>
  );
}

export function NextRead({ at, isMail }: { at: string; isMail: boolean }) {
  const Icon = isMail ? Mail : RefreshCw;
  return (
    <span className="inline-flex items-center gap-1.5 whitespace-nowrap">
      <Icon className="size-3.5" />
      <span>
        {isMail ? "Goes out" : "Refreshes"} <Upcoming at={at} />
      </span>
    </span>
  );
}

export function DashboardRows({
  dashboards,
  first,
}: {
  dashboards: DashboardStatus[];
  first: number;
}) {
  return (
    <div className="@container">
      <Rows items={dashboards} first={first}>
        {({ asset, state, reason, verified_at, next_mail, next_refresh }) => (
          <Link
            href={routes.asset(asset.id)}
            data-row
            className="row items-start gap-3 py-2.5 hover:bg-hover/60"
          >
            <span className="flex w-27 shrink-0">
              <StateBadge state={state} />
            </span>
            <span className="min-w-0 flex-1">
              <span className="flex items-baseline gap-2">
                <span className="truncate font-semibold">{asset.name}</span>
                <span className="min-w-0 shrink-100 truncate text-xs text-faint">
                  {kindOf(asset)} · {asset.owners.join(", ") || "No owner"}
                </span>
              </span>
              <span className="line-clamp-2 wrap-anywhere text-muted">{reason}</span>
            </span>
            <span className="flex w-44 shrink-0 flex-col items-end text-xs leading-5 text-faint @max-xl:hidden">
              <span className={clsx("contents", state === "at_risk" && "font-medium text-ink")}>
                {next_refresh && <NextRead at={next_refresh} isMail={false} />}
                {next_mail && <NextRead at={next_mail} isMail />}
              </span>
              {!next_refresh && !next_mail && <span>No schedule is known</span>}
              <span>
                {verified_at ? (
                  <>
                    Verified <Time at={verified_at} />
                  </>
                ) : (
                  "Never verified"
                )}
              </span>
            </span>
          </Link>
        )}
      </Rows>
    </div>
  );
}
