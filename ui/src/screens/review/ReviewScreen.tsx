import { Pencil } from "lucide-react";
import { Link } from "wouter";
import type { ProposalStatus, Review } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { buttonClass, CopyButton } from "../../components/Button";
import { CauseSummary, EvidenceList } from "../../components/Cause";
import { Code } from "../../components/Code";
import { DialogButton } from "../../components/DialogButton";
import { Disclosure } from "../../components/Disclosure";
import { Bullets, Page, Section } from "../../components/Page";
import { ReachList, reachSummary } from "../../components/ReachList";
import { Caveats, Loaded } from "../../components/States";
import { ProposalRow } from "../../components/Summaries";
import { VerificationResults } from "../../components/VerificationResults";
import { count } from "../../lib/format";
import { routes } from "../../lib/routes";
import { PROPOSAL_STATUS } from "../../lib/words";
import { EditDialog } from "./EditDialog";
import { FileDiff } from "./FileDiff";
import { Handoffs } from "./Handoffs";
import { NextStep } from "./NextStep";
import { Failures, Headline, RehearsalResults } from "./Rehearsal";
import { RerunPlan, UndoPlan } from "./Plans";

const EDITABLE: ProposalStatus[] = ["draft", "pending", "rejected", "expired"];
const INBOX = { title: "Inbox", href: routes.inbox };

/** The reader may be far down the diff when the rerun ends. */
const bringIntoView = (element: HTMLElement | null) => element?.scrollIntoView();

export function ReviewScreen({ id }: { id: string }) {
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
            <Badge {...PROPOSAL_STATUS[review.proposal.status]} />
            <Link href={routes.incident(review.incident.id)} className={buttonClass("quiet")}>
              View incident
            </Link>
          </>
        )
      }
    >
      <Loaded read={read}>{(review) => <Body review={review} />}</Loaded>
    </Page>
  );
}

function Body({ review }: { review: Review }) {
  const { proposal, files, others } = review;
  const { rehearsal, run, verification } = proposal;
  const isAdvice = proposal.diff === null;
  // Once the warehouse is right, the handoff is the only thing left to do, so it comes first.
  const handoffFirst = proposal.status === "awaiting_handoff";
  return (
    <>
      {rehearsal && !rehearsal.passed && <Failures failures={rehearsal.failures} />}
      {handoffFirst && (
        <div ref={bringIntoView} className="scroll-mt-5 empty:hidden">
          <Handoffs proposal={proposal} />
        </div>
      )}
      {run?.finished_at && !run.succeeded && (
        <Section title="The rerun failed" detail="The end of dbt’s output">
          <Code code={run.log} />
        </Section>
      )}
      {verification && (
        <Section title="Verification" detail="Read from the warehouse after the rerun">
          <VerificationResults verification={verification} />
        </Section>
      )}
      <div className="flex items-start gap-8">
        <div className="min-w-0 flex-1 space-y-4">
          <Section title="What went wrong">
            <CauseSummary cause={proposal.cause} />
          </Section>
          <Section title={isAdvice ? "What to do" : "What the fix does"} detail={proposal.title}>
            <Bullets items={proposal.steps} />
          </Section>
        </div>
        <Headline proposal={proposal} />
      </div>
      <Caveats items={proposal.cautions} />
      {proposal.diff !== null && (
        <Section
          title="Changes"
          detail={`${count(files.length, "file")}, proposed by ${proposal.author.name}`}
          action={
            <>
              <CopyButton text={proposal.diff} label="Copy diff" />
              {EDITABLE.includes(proposal.status) && (
                <DialogButton
                  small
                  icon={Pencil}
                  dialog={(close) => <EditDialog proposal={proposal} onClose={close} />}
                >
                  Edit
                </DialogButton>
              )}
            </>
          }
        >
          {files.map((file) => (
            <FileDiff key={file.path} file={file} />
          ))}
        </Section>
      )}
      {rehearsal && <RehearsalResults rehearsal={rehearsal} />}
      {isAdvice && <EvidenceSection review={review} />}
      <div className="grid grid-cols-2 items-start gap-6">
        <Section title="Blast radius" detail={reachSummary(proposal.blast_radius)}>
          <ReachList reach={proposal.blast_radius} />
        </Section>
        <div className="space-y-6">
          {proposal.rerun.commands.length > 0 && (
            <Section title="Rerun" detail={count(proposal.rerun.models.length, "model")}>
              <RerunPlan rerun={proposal.rerun} />
              {run?.succeeded && (
                <Disclosure label="dbt’s output">
                  <Code code={run.log} />
                </Disclosure>
              )}
            </Section>
          )}
          {proposal.undo && <UndoPlan proposal={proposal} undo={proposal.undo} />}
        </div>
      </div>
      {!handoffFirst && <Handoffs proposal={proposal} />}
      {!isAdvice && <EvidenceSection review={review} />}
      {others.length > 0 && (
        <Section title="Other proposals for this incident">
          <div className="rows">
            {others.map((other) => (
              <ProposalRow key={other.id} proposal={other} />
            ))}
          </div>
        </Section>
      )}
    </>
  );
}

function EvidenceSection({ review: { proposal } }: { review: Review }) {
  if (proposal.evidence.length === 0) return null;
  return (
    <Section title="Evidence" detail="Each hop upstream, tested">
      <EvidenceList evidence={proposal.evidence} />
    </Section>
  );
}
