import {
  BellOff,
  Bot,
  CircleCheck,
  LayoutDashboard,
  ScanSearch,
  TriangleAlert,
  Users,
  Wrench,
} from "lucide-react";
import { Link } from "wouter";
import type { CheckSummary, Inbox, InboxItem } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { BudgetNotice } from "../../components/BudgetNotice";
import { CheckNowButton } from "../../components/CheckNowButton";
import { Page, Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { Empty, Loaded } from "../../components/States";
import { ReopenedBadge, SeverityBadge } from "../../components/Summaries";
import { Time } from "../../components/Time";
import { quietNote } from "../../lib/alarm";
import { isBeforeFirstCheck, isSpent } from "../../lib/budget";
import { dateTime, number } from "../../lib/format";
import { isRequest } from "../../lib/requests";
import { routes } from "../../lib/routes";
import { DRAFTER } from "../../lib/words";
import { useHasWarehouse, useWorkspace } from "../../lib/workspace";
import { FirstCheck } from "./FirstCheck";
import { GettingStarted } from "./GettingStarted";
import { grouped } from "./headings";
import { LastCheck } from "./LastCheck";
import { Notices } from "./Notices";
import { useGettingStarted } from "./useGettingStarted";
import { describeWait, toReview, waitsFor } from "./waiting";

const MAX_NAMED_DASHBOARDS = 3;

export function InboxScreen() {
  return (
    <Page title="Inbox" actions={<CheckNowButton />}>
      <Loaded read={useRead("inbox", {})}>{(inbox) => <Groups inbox={inbox} />}</Loaded>
    </Page>
  );
}

function Groups({ inbox: { items, last_check } }: { inbox: Inbox }) {
  const workspace = useWorkspace();
  const me = workspace.me?.name;
  const isFirst = useHasWarehouse() && isBeforeFirstCheck(last_check);
  const start = useGettingStarted(last_check);
  const nothing = items.length === 0 && !start && <NothingWaits check={last_check} />;
  // More to watch makes a larger first check, so it is sized again.
  const watched = [workspace.warehouse, workspace.assets, workspace.metrics].join();
  return (
    <>
      <BudgetNotice />
      <Notices />
      {isFirst ? <FirstCheck key={watched}>{nothing}</FirstCheck> : nothing}
      {grouped(items, me).map(([heading, group]) => (
        <Section key={heading} title={heading} detail={group.length}>
          <div className="rows">
            {group.map((item) => (
              <Item key={item.incident.id} item={item} me={me} />
            ))}
          </div>
        </Section>
      ))}
      {start && <GettingStarted {...start} />}
      {last_check && <LastCheck check={last_check} />}
    </>
  );
}

function NothingWaits({ check }: { check: CheckSummary | null }) {
  if (!check) {
    return (
      <Empty
        icon={ScanSearch}
        title="Nothing has been checked yet"
        action={<CheckNowButton primary />}
      >
        The first check reads each table’s history, so it can judge today against it straight away.
      </Empty>
    );
  }
  if (check.unknown.length > 0 && (check.tables === 0 || isSpent(check.budget))) {
    return (
      <Empty icon={TriangleAlert} title="Not checked">
        No incident is open, but that says nothing about the data that could not be checked.
      </Empty>
    );
  }
  if (check.tables === 0) {
    return (
      <Empty icon={ScanSearch} title="No table is watched">
        Countersign watches every table that feeds a dashboard or a metric.{" "}
        <Link href={routes.metrics} className="link">
          Define a metric
        </Link>{" "}
        to begin.
      </Empty>
    );
  }
  return (
    <Empty icon={check.unknown.length > 0 ? TriangleAlert : CircleCheck} title="Nothing needs you">
      No incident is open{check.unknown.length > 0 && ", but not everything could be checked"}.
    </Empty>
  );
}

function Item({ item, me }: { item: InboxItem; me?: string }) {
  const { need, incident, summary, due, reaches } = item;
  const wait = describeWait(item, me);
  const proposal = toReview(item);
  const quiet = !isRequest(incident) && quietNote(incident);
  const named = reaches.slice(0, MAX_NAMED_DASHBOARDS).map(({ name }) => name);
  const others = reaches.length - named.length;
  return (
    <Link
      href={proposal ? routes.review(proposal.id) : routes.incident(incident.id)}
      data-row
      className="flex items-start gap-3 px-4 py-3 hover:bg-hover/60"
    >
      <span className="flex w-18 shrink-0">
        <SeverityBadge incident={incident} />
      </span>
      <div className="min-w-0 flex-1 space-y-1">
        <p className="flex items-start gap-2 font-semibold">
          <span className="min-w-0 wrap-anywhere">{incident.title}</span>
          {waitsFor(item, me) && <Badge text="Waits for you" tone="accent" />}
          <ReopenedBadge incident={incident} />
          {item.escalated_to.length > 0 && <Badge text="Escalated" tone="warn" />}
          {proposal?.drafted_by && <Badge text={DRAFTER[proposal.drafted_by]} tone="warn" />}
        </p>
        <p className={isRequest(incident) ? "line-clamp-3 wrap-anywhere text-muted" : "text-muted"}>
          {isRequest(incident) ? summary : <Prose text={summary} />}
        </p>
        <div className="flex flex-wrap gap-x-4 gap-y-1 text-xs text-faint *:flex *:min-w-0 *:items-center *:gap-1.5">
          {quiet && (
            <p>
              <BellOff className="size-3.5" />
              <span className="truncate">{quiet.brief}</span>
            </p>
          )}
          {proposal?.drafted_by && (
            <p>
              <Bot className="size-3.5" />
              <span className="truncate">By {proposal.author}</span>
            </p>
          )}
          {proposal && !isRequest(incident) && !quiet && (
            <p>
              <Wrench className="size-3.5" />
              <span className="truncate">{proposal.title}</span>
            </p>
          )}
          {wait && (
            <p>
              <Users className="size-3.5" />
              <span className="truncate">{wait}</span>
            </p>
          )}
          {named.length > 0 && (
            <p>
              <LayoutDashboard className="size-3.5" />
              <span className="truncate">
                Reaches {named.join(", ")}
                {others > 0 && ` and ${number(others)} more`}
              </span>
            </p>
          )}
        </div>
      </div>
      <span className="min-w-40 shrink-0 text-right text-xs leading-5 whitespace-nowrap text-muted">
        {due ? (need === "snoozed" ? "Wakes " : "Due ") : "Opened "}
        <Time at={due ?? incident.opened_at} />
        {due && <span className="block text-faint">{dateTime(due)}</span>}
      </span>
    </Link>
  );
}
