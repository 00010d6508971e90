import { BellOff, Bot, LayoutDashboard, UserRound, Users, Wrench } from "lucide-react";
import { Link } from "wouter";
import type { InboxItem } from "../../api/bindings";
import { Badge } from "../../components/Badge";
import { NextRead } from "../../components/Dashboards";
import { Prose } from "../../components/Prose";
import { ReopenedBadge, SeverityBadge } from "../../components/Summaries";
import { Time } from "../../components/Time";
import { quietNote } from "../../lib/alarm";
import { number } from "../../lib/format";
import { isRequest } from "../../lib/requests";
import { DRAFTER } from "../../lib/words";
import { useWorkspace } from "../../lib/workspace";
import { describeDuty, describeWait, pageOf, toReview } from "./waiting";

const MAX_NAMED_DASHBOARDS = 3;

type Props = { item: InboxItem; isSelected: boolean; onSelect: (isOn: boolean) => void };

export function InboxRow({ item, isSelected, onSelect }: Props) {
  return (
    <li className="flex hover:bg-hover/60 has-checked:bg-accent-soft/50">
      <label className="pt-3.5 pr-1 pl-3">
        <input
          type="checkbox"
          data-select
          aria-label={`Select ${item.incident.id}`}
          checked={isSelected}
          onChange={({ target }) => onSelect(target.checked)}
          className="block"
        />
      </label>
      <Item item={item} />
    </li>
  );
}

function Item({ item }: { item: InboxItem }) {
  const me = useWorkspace().me?.name;
  const { need, incident, summary, due, reaches, deadline } = item;
  const wait = describeWait(item, me);
  const proposal = toReview(item);
  const quiet = !isRequest(incident) && quietNote(incident);
  const named = reaches.slice(0, MAX_NAMED_DASHBOARDS).map(({ name }) => name);
  const others = reaches.length - named.length;
  return (
    <Link
      href={pageOf(item)}
      data-row
      className="flex min-w-0 flex-1 items-start gap-3 py-3 pr-4 pl-2"
    >
      <span className="flex w-18 shrink-0">
        <SeverityBadge incident={incident} />
      </span>
      <div className="min-w-0 flex-1 space-y-1">
        <p className="flex items-start gap-2 font-semibold">
          <span className="min-w-0 wrap-anywhere">{incident.title}</span>
          {item.is_mine && (
            <Badge text={incident.assignee === me ? "Yours" : "Waits for you"} tone="accent" />
          )}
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
          {(incident.assignee ?? incident.acknowledged_by) && (
            <p>
              <UserRound className="size-3.5" />
              <span className="truncate">{describeDuty(incident)}</span>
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
      <span className="flex w-42 shrink-0 flex-col items-end text-xs leading-5 text-muted">
        {deadline && (
          <span title={deadline.of} className="flex font-medium text-ink">
            <NextRead at={deadline.at} isMail={deadline.is_mail} />
          </span>
        )}
        <span>
          {due ? (need === "snoozed" ? "Wakes " : "Expires ") : "Opened "}
          <Time at={due ?? incident.opened_at} />
        </span>
      </span>
    </Link>
  );
}
