// One line for an incident or a proposal, wherever they are listed.

import { UserRound } from "lucide-react";
import { Link } from "wouter";
import type { IncidentSummary, ProposalSummary } from "../api/bindings";
import { closureLabel, isQuiet, isSnoozed, reopenedText } from "../lib/alarm";
import { isFaultless } from "../lib/diagnosis";
import { requestKindOf } from "../lib/requests";
import { routes } from "../lib/routes";
import { useNow } from "../lib/useNow";
import { CAUSE, NO_FAULT, PROPOSAL_STATUS, SEVERITY, UNUSUAL } from "../lib/words";
import { Badge } from "./Badge";
import { Time } from "./Time";

/** A request has no severity, and shows its kind. Nor is what woke nobody alarming. */
export function SeverityBadge({ incident }: { incident: IncidentSummary }) {
  if (isFaultless(incident.cause)) return <Badge {...NO_FAULT} />;
  const request = requestKindOf(incident);
  if (request) return <Badge text={request.name} />;
  return <Badge {...(isQuiet(incident) ? UNUSUAL : SEVERITY[incident.severity])} />;
}

export function ReopenedBadge({ incident }: { incident: IncidentSummary }) {
  return incident.reopened > 0 && <Badge text={reopenedText(incident)} />;
}

export function Assignee({ incident }: { incident: IncidentSummary }) {
  if (!incident.assignee || incident.closed) return null;
  return (
    <span className="flex max-w-40 shrink-0 items-center gap-1 text-xs text-muted" title="Assigned">
      <UserRound className="size-3.5" /> <span className="truncate">{incident.assignee}</span>
    </span>
  );
}

export function IncidentRow({ incident }: { incident: IncidentSummary }) {
  const now = useNow();
  return (
    <Link href={routes.incident(incident.id)} data-row className="row hover:bg-hover">
      <span className="flex w-20 shrink-0">
        {incident.closed ? (
          <Badge {...closureLabel(incident.closed)} />
        ) : (
          <SeverityBadge incident={incident} />
        )}
      </span>
      <span className="mr-auto truncate font-medium">{incident.title}</span>
      <ReopenedBadge incident={incident} />
      {isQuiet(incident) && incident.alarm === "quiet" && <Badge text="Digest only" />}
      {isSnoozed(incident, now) && <Badge text="Snoozed" />}
      <Assignee incident={incident} />
      <span className="shrink-0 text-xs text-muted">
        {incident.cause ? CAUSE[incident.cause] : "Not diagnosed"} ·{" "}
        <Time at={incident.opened_at} />
      </span>
    </Link>
  );
}

export function ProposalRow({ proposal }: { proposal: ProposalSummary }) {
  return (
    <Link href={routes.review(proposal.id)} className="row hover:bg-hover">
      <span className="mr-auto truncate font-medium">{proposal.title}</span>
      <span className="max-w-1/4 shrink-0 truncate text-xs text-muted">{proposal.author}</span>
      <span className="shrink-0 text-xs text-muted">
        <Time at={proposal.created_at} />
      </span>
      <Badge {...PROPOSAL_STATUS[proposal.status]} />
    </Link>
  );
}
