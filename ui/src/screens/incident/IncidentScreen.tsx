import { RotateCcw } from "lucide-react";
import { Link } from "wouter";
import type { IncidentDetail, SimilarIncident } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { AssetLink } from "../../components/AssetLink";
import { Badge } from "../../components/Badge";
import { buttonClass } from "../../components/Button";
import { CauseSummary } from "../../components/Cause";
import { DialogButton } from "../../components/DialogButton";
import { Rows } from "../../components/Disclosure";
import { EvidenceSection } from "../../components/Evidence";
import { MetricCard } from "../../components/MetricCard";
import { NewNormalButton } from "../../components/NewNormalButton";
import { Facts, Page, Section, WithAside } from "../../components/Page";
import { ReachList, reachSummary } from "../../components/ReachList";
import { Loaded, Notice } from "../../components/States";
import { ProposalRow } from "../../components/Summaries";
import { Time } from "../../components/Time";
import { closureTitle, isQuiet, isSnoozed, quietNote } from "../../lib/alarm";
import { causeHeading, isSound } from "../../lib/diagnosis";
import { count } from "../../lib/format";
import { routes } from "../../lib/routes";
import { useNow } from "../../lib/useNow";
import { CHECK_KIND, CHECK_STATUS, NO_FAULT, NOTED, SEVERITY, UNUSUAL } from "../../lib/words";
import { DiagnosisSection } from "./DiagnosisSection";
import { Duty, ReopenDialog } from "./Duty";
import { IncidentActions } from "./IncidentActions";
import { SideFindings } from "./Note";
import { Timeline } from "./Timeline";

export default function IncidentScreen({ id }: { id: string }) {
  const read = useRead("incident", { incident: id });
  return (
    <Page
      wide
      parent={
        read.data?.incident.request
          ? { title: "Inbox", href: routes.inbox }
          : { title: "Incidents", href: routes.incidents }
      }
      title={read.data?.incident.title ?? "Incident"}
      actions={read.data && !read.data.incident.closed && <IncidentActions detail={read.data} />}
    >
      <Loaded read={read}>{(detail) => <Body detail={detail} />}</Loaded>
    </Page>
  );
}

function Body({ detail }: { detail: IncidentDetail }) {
  const { incident, charts, proposals, blast_radius } = detail;
  const { closed, diagnosis, signals, request } = incident;
  const isCalm = isSound(incident) || isQuiet(incident) || closed?.expected;
  return (
    <WithAside aside={<Aside detail={detail} />}>
      {closed && (
        <Notice
          tone={closed.recovered || closed.expected ? "good" : "neutral"}
          title={closureTitle(closed)}
          action={
            closed.merged_into ? (
              <Link href={routes.incident(closed.merged_into)} className={buttonClass()}>
                Open {closed.merged_into}
              </Link>
            ) : (
              detail.actions.includes("reopen") && (
                <DialogButton
                  icon={RotateCcw}
                  dialog={(close) => <ReopenDialog incident={incident.id} onClose={close} />}
                >
                  Reopen…
                </DialogButton>
              )
            )
          }
        >
          {closed.expected ? `${closed.reason}\nThe baseline learns from it.` : closed.reason}
        </Notice>
      )}
      {request ? (
        diagnosis && (
          <Section title={causeHeading(diagnosis.cause)}>
            <CauseSummary cause={diagnosis.cause} />
          </Section>
        )
      ) : (
        <DiagnosisSection detail={detail} />
      )}
      {charts.map((metric) => (
        <MetricCard
          key={metric.name}
          metric={metric}
          isCalm={isCalm}
          actions={(segment) => !closed && <NewNormalButton metric={metric} segment={segment} />}
        />
      ))}
      {diagnosis && <SideFindings causes={diagnosis.side_findings} />}
      {proposals.length > 0 && (
        <Section title="Proposals">
          <Rows items={proposals}>{(proposal) => <ProposalRow proposal={proposal} />}</Rows>
        </Section>
      )}
      {diagnosis && (
        <EvidenceSection id={incident.id} cause={diagnosis.cause} evidence={diagnosis.evidence} />
      )}
      {!request && (
        <Section title="Signals" detail="What opened this incident, or joined it">
          <Rows items={signals}>
            {({ check, cleared }) => (
              <div className="row items-start">
                <span className="w-24 shrink-0 text-muted">{CHECK_KIND[check.kind]}</span>
                <span className="mr-auto wrap-anywhere">{check.summary}</span>
                {cleared ? (
                  <Badge text="Cleared" tone="good" />
                ) : (
                  <Badge {...(isCalm ? NOTED : CHECK_STATUS[check.status])} />
                )}
              </div>
            )}
          </Rows>
        </Section>
      )}
      <Section title="Blast radius" detail={reachSummary(blast_radius)}>
        <ReachList reach={blast_radius} />
      </Section>
    </WithAside>
  );
}

function Aside({ detail }: { detail: IncidentDetail }) {
  const { incident, assets, similar, blast_radius, timeline } = detail;
  const now = useNow();
  const { request, reopened, reopened_at } = incident;
  const quiet = quietNote(incident);
  return (
    <>
      <Duty detail={detail} />
      {!request && (
        <Section
          title="Severity"
          action={
            <Badge
              {...(isSound(incident) ? NO_FAULT : quiet ? UNUSUAL : SEVERITY[incident.severity])}
            />
          }
        >
          <p className="text-muted">{quiet?.full ?? incident.severity_reason}</p>
        </Section>
      )}
      <Facts
        narrow
        facts={[
          [request ? "Request" : "Incident", incident.id],
          ["Asked by", request?.by],
          ["Opened", <Time at={incident.opened_at} />],
          [
            "Reopened",
            reopened_at && (
              <>
                <Time at={reopened_at} />
                {reopened > 1 && `, ${count(reopened, "time")} in all`}
              </>
            ),
          ],
          ["Updated", <Time at={incident.updated_at} />],
          [
            "Wakes",
            isSnoozed(incident, now) && incident.snoozed_until && (
              <Time at={incident.snoozed_until} />
            ),
          ],
          ["Affects", blast_radius.owners.join(", ")],
        ]}
      />
      {assets.length > 0 && (
        <Section title="Tables involved">
          <ul className="space-y-1.5">
            {assets.map((asset) => (
              <li key={asset.id}>
                <AssetLink asset={asset} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {!request && (
        <Section title="Similar incidents">
          {similar.length === 0 && <p className="text-muted">None like it has happened before.</p>}
          {similar.map((past) => (
            <Similar key={past.incident.id} past={past} />
          ))}
        </Section>
      )}
      <Timeline incident={incident.id} entries={timeline} />
    </>
  );
}

function Similar({ past: { incident, likeness, fix } }: { past: SimilarIncident }) {
  return (
    <div className="space-y-1 card p-3">
      <Link href={routes.incident(incident.id)} className="block font-medium hover:underline">
        {incident.title}
      </Link>
      <p className="text-xs text-muted">
        {likeness}, <Time at={incident.opened_at} />
      </p>
      {fix && (
        <Link href={routes.review(fix.id)} className="block link text-xs">
          Its fix: {fix.title}
        </Link>
      )}
    </div>
  );
}
