import { Link } from "wouter";
import type { Entry } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Dot } from "../../components/Badge";
import { buttonClass } from "../../components/Button";
import { NextRead } from "../../components/Dashboards";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { None } from "../../components/States";
import { Time } from "../../components/Time";
import { eventLabel, proposalOf } from "../../lib/events";
import { count } from "../../lib/format";
import { routes } from "../../lib/routes";
import { headingOf } from "../inbox/headings";
import { pageOf } from "../inbox/waiting";
import { latestOfEach } from "./summary";

export function Waiting() {
  const items = useRead("inbox", {}).data?.items.filter(({ need }) => need !== "snoozed") ?? [];
  const mine = items.filter(({ is_mine }) => is_mine);
  const others = items.length - mine.length;
  return (
    <Section
      title="Waits for you"
      detail={mine.length > 0 && mine.length}
      action={
        <Link href={routes.inbox} className={buttonClass("quiet", true)}>
          Open the inbox
        </Link>
      }
    >
      {mine.length === 0 ? (
        <None>
          Nothing is assigned to you, or needs your signature.
          {others > 0 && ` The inbox has ${count(others, "other item")}.`}
        </None>
      ) : (
        <Rows items={mine} first={4}>
          {(item) => (
            <Link href={pageOf(item)} data-row className="block px-3 py-2 hover:bg-hover/60">
              <span className="block truncate font-medium">{item.incident.title}</span>
              <span className="flex justify-between gap-3 text-xs text-muted">
                <span className="truncate">{headingOf(item)}</span>
                {item.deadline && <NextRead at={item.deadline.at} isMail={item.deadline.is_mail} />}
              </span>
            </Link>
          )}
        </Rows>
      )}
    </Section>
  );
}

export function News({ entries }: { entries: Entry[] }) {
  return (
    <Section
      title="In the last 24 hours"
      action={
        <Link href={routes.audit} className={buttonClass("quiet", true)}>
          Open Audit
        </Link>
      }
    >
      {entries.length === 0 ? (
        <None>No incident has opened or moved.</None>
      ) : (
        <Rows items={latestOfEach(entries)} first={4}>
          {({ event, incident, summary, actor, at }) => {
            const proposal = proposalOf(event);
            const href = proposal
              ? routes.review(proposal)
              : incident
                ? routes.incident(incident)
                : routes.audit;
            return (
              <Link href={href} data-row className="row items-baseline hover:bg-hover/60">
                <Dot {...eventLabel(event)} />
                <span className="min-w-0">
                  <span className="block truncate">{summary}</span>
                  <span className="block truncate text-xs text-muted">
                    {[incident, actor].filter(Boolean).join(" · ")} · <Time at={at} />
                  </span>
                </span>
              </Link>
            );
          }}
        </Rows>
      )}
    </Section>
  );
}
