import { Link } from "wouter";
import type { Proposal, Review } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { buttonClass } from "../../components/Button";
import { CauseSummary } from "../../components/Cause";
import { Code } from "../../components/Code";
import { Disclosure, Rows } from "../../components/Disclosure";
import { EvidenceSection } from "../../components/Evidence";
import { Bullets, Page, Section } from "../../components/Page";
import { ReachList, reachSummary } from "../../components/ReachList";
import { Caveats, Loaded, Notice } from "../../components/States";
import { ProposalRow } from "../../components/Summaries";
import { causeHeading } from "../../lib/diagnosis";
import { count } from "../../lib/format";
import { isRequest, matterOf, nounOf, stepsOf } from "../../lib/requests";
import { routes } from "../../lib/routes";
import type { Label } from "../../lib/words";
import { DRAFTER, PROPOSAL_STATUS } from "../../lib/words";
import { adviceOf } from "./advice";
import { AwaitedRepair } from "./Awaited";
import { Changes } from "./Changes";
import { Discussion, DiscussionButton } from "./Discussion";
import { Elsewhere } from "./Elsewhere";
import { Handoffs } from "./Handoffs";
import { Headline } from "./Headline";
import { NextStep } from "./NextStep";
import { Options } from "./Options";
import { Outcome } from "./Outcome";
import { Pager } from "./Pager";
import { provenanceOf } from "./provenance";
import { Failures, RehearsalResults } from "./Rehearsal";
import { RemovalNotice } from "./RemovalNotice";
import { RerunPlan } from "./RerunPlan";
import { Signatures } from "./Signatures";
import { Replaces } from "./SinceRevision";
import { Planned } from "./task/Planned";
import { Look, TaskHeadline, TaskStatements } from "./task/Sections";
import { UndoSection } from "./UndoSection";
import { useLastLook } from "./useLastLook";

const INBOX = { title: "Inbox", href: routes.inbox };

/** The reader may be far down the diff when the rerun ends. */
const bringIntoView = (element: HTMLElement | null) => element?.scrollIntoView();

export default function ReviewScreen({ id }: { id: string }) {
  const read = useRead("review", { proposal: id });
  const review = read.data;
  return (
    <Page
      wide
      parent={INBOX}
      title={review?.incident.title ?? "Review"}
      pinned={review && <NextStep review={review} />}
      actions={
        review && (
          <>
            {review.proposal.project && <Badge text={`Project ${review.proposal.project}`} />}
            <Badge {...statusOf(review.proposal)} />
            <DiscussionButton review={review} />
            <Link href={routes.incident(review.incident.id)} className={buttonClass("quiet")}>
              View {matterOf(review.proposal)}
            </Link>
            <Pager proposal={id} />
          </>
        )
      }
    >
      <Loaded read={read}>{(review) => <Body review={review} />}</Loaded>
    </Page>
  );
}

function statusOf(proposal: Proposal): Label {
  const { status, stage, rejection, run } = proposal;
  if (adviceOf(proposal) === "question") return { text: "Awaits a decision", tone: "accent" };
  if (status === "superseded" && rejection) return { text: "Withdrawn", tone: "warn" };
  if (status === "running" && run?.is_by_ci) return { text: "Awaits verification", tone: "accent" };
  return status === "pending" && stage.level
    ? { text: `Allowed by ${stage.level}`, tone: "accent" }
    : PROPOSAL_STATUS[status];
}

function Body({ review }: { review: Review }) {
  const { proposal, others, since } = review;
  const { rehearsal, run, task, stage, actions } = proposal;
  const lastLook = useLastLook(review);
  const awaited = review.awaiting;
  const isAdvice = stage.milestones.length === 0;
  const target = proposal.rerun.binding?.target;
  const noun = nounOf(proposal);
  const steps = stepsOf(proposal);
  const evidence = (
    <EvidenceSection id={proposal.id} cause={proposal.cause} evidence={proposal.evidence} />
  );

  // Once the warehouse is right, the handoff is the only thing left to do, so it comes first.
  const handoffFirst = proposal.status === "awaiting_handoff";
  return (
    <>
      {since?.reason && <Replaces since={since} isOpen={proposal.status === "pending"} />}
      {rehearsal && !rehearsal.passed && <Failures noun={noun} failures={rehearsal.failures} />}
      <RemovalNotice proposal={proposal} />
      {proposal.drafted_by && (
        <Notice
          tone={proposal.status === "pending" ? "warn" : "neutral"}
          title={DRAFTER[proposal.drafted_by]}
        >
          {provenanceOf(proposal)}
        </Notice>
      )}
      {proposal.undoes && !task && (
        <UndoNotice undoes={proposal.undoes} ofRequest={isRequest(proposal)} />
      )}
      {handoffFirst && (
        <div ref={bringIntoView} className="scroll-mt-5 empty:hidden">
          <Handoffs proposal={proposal} />
        </div>
      )}
      <Elsewhere review={review} />
      {awaited?.step === "repair" && (
        <div ref={bringIntoView} className="scroll-mt-5">
          <AwaitedRepair proposal={proposal} commands={awaited.commands} />
        </div>
      )}
      {task && <TaskHeadline proposal={proposal} task={task} />}
      <Outcome proposal={proposal} />
      <div className="flex items-start gap-8">
        <div className="min-w-0 flex-1 space-y-4">
          <Section title={causeHeading(proposal.cause)}>
            <CauseSummary cause={proposal.cause} />
          </Section>
          {steps.length > 0 && (
            <Section
              title={isAdvice ? "What to do" : `What the ${proposal.undoes ? "undo" : noun} does`}
              detail={proposal.title !== review.incident.title && proposal.title}
            >
              <Bullets items={steps} />
            </Section>
          )}
        </div>
        <Headline proposal={proposal} />
      </div>
      <Options proposal={proposal} canChoose={actions.includes("choose")} />
      <Caveats items={proposal.cautions} />
      {task?.goal.kind === "deployed" && <Planned change={task.goal.change} />}
      <Signatures proposal={proposal} level={stage.level} />
      <Changes review={review} canEdit={actions.includes("edit")} lastLook={lastLook} />
      {task && <TaskStatements proposal={proposal} task={task} />}
      {task && <Look proposal={proposal} />}
      {rehearsal && <RehearsalResults rehearsal={rehearsal} />}
      {isAdvice && evidence}
      <div className="grid grid-cols-2 items-start gap-6">
        <Section title="Blast radius" detail={reachSummary(proposal.blast_radius)}>
          <ReachList reach={proposal.blast_radius} />
        </Section>
        <div className="space-y-6">
          {proposal.rerun.commands.length > 0 && (
            <Section
              title="Rerun"
              detail={`${count(proposal.rerun.models.length, "model")}${target ? `, on the target ${target}` : ""}`}
            >
              <RerunPlan rerun={proposal.rerun} commands={review.commands} />
              {run?.succeeded && run.log && (
                <Disclosure label={`${run.via ?? "dbt"}’s output`}>
                  <Code code={run.log} />
                </Disclosure>
              )}
            </Section>
          )}
          <UndoSection proposal={proposal} canPropose={actions.includes("undo")} />
        </div>
      </div>
      {!handoffFirst && <Handoffs proposal={proposal} />}
      {!isAdvice && evidence}
      <Discussion review={review} />
      {others.length > 0 && (
        <Section title={`Other proposals for this ${matterOf(proposal)}`}>
          <Rows items={others}>{(other) => <ProposalRow proposal={other} />}</Rows>
        </Section>
      )}
    </>
  );
}

/** An undo carries the cause of the fix that it takes back, and could be mistaken for it. */
function UndoNotice({ undoes, ofRequest }: { undoes: string; ofRequest: boolean }) {
  return (
    <Notice
      tone="warn"
      title={ofRequest ? "This is an undo" : "This is an undo, and not a fix"}
      action={
        <Link href={routes.review(undoes)} className={buttonClass("plain", true)}>
          Open {undoes}
        </Link>
      }
    >
      It takes back {undoes},{" "}
      {ofRequest
        ? "which was asked for as below."
        : "so the fault below returns until another fix has run."}
    </Notice>
  );
}
