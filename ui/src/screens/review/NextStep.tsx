// The bar above a review: where the proposal stands, and the one thing that moves it on.

import {
  GitBranch,
  GitMerge,
  Pencil,
  PenLine,
  Play,
  RotateCw,
  ScanSearch,
  Undo2,
} from "lucide-react";
import { Link } from "wouter";
import type { Action, Review } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { useIsRunning } from "../../api/jobs";
import { useProposing } from "../../api/useProposing";
import { Button, buttonClass, CopyButton } from "../../components/Button";
import { DataWasRightButton } from "../../components/DataWasRightButton";
import { DialogButton } from "../../components/DialogButton";
import { Prose } from "../../components/Prose";
import { ErrorNotice } from "../../components/States";
import { Time } from "../../components/Time";
import { isFaultless } from "../../lib/diagnosis";
import { withoutCommands } from "../../lib/remedies";
import { nounOf, requestKindOf } from "../../lib/requests";
import { routes } from "../../lib/routes";
import { settingsTab } from "../../lib/settingsTabs";
import { modelsToEdit } from "./advice";
import { ReportDialog } from "./Awaited";
import { EditDialog } from "./EditDialog";
import { handOver } from "./handOver";
import { needsSettingUp, whyNotSign } from "./refusal";
import { SignDialog } from "./SignDialog";
import { Stepper } from "./Stepper";
import { CarryOut, NotYet } from "./task/CarryOut";
import { useCarryOut } from "./task/useCarryOut";
import { TurnDownDialog } from "./TurnDownDialog";
import { WriteDialog } from "./WriteDialog";

export function NextStep({ review }: { review: Review }) {
  const { proposal, incident, refusal } = review;
  const { status, task, stage, actions } = proposal;
  const may = (action: Action) => actions.includes(action);
  const isAdvice = status === "advice";
  const isFine = isAdvice && isFaultless(proposal.cause);
  // The proposal to go to instead, once this one is at a dead end.
  const newer = stage.is_stuck
    ? review.others.find((it) => Date.parse(it.created_at) >= Date.parse(proposal.created_at))
    : undefined;
  // Someone who cannot sign still sees the button, with the reason.
  const isBarred = refusal !== null && stage.at === "sign" && !stage.is_stuck;
  const job = `Rerunning ${proposal.id}`;
  const conduct = useAction("conduct", { job });
  // It may have been started on an earlier visit.
  const isRerunning = useIsRunning(job) || conduct.isPending;
  const rerun = () => conduct.mutate({ incident: incident.id });
  const send = useAction("conduct", { job: "Sending it out" });
  const look = useAction("conduct", { job: "Looking again" });
  const lookAgain = () => look.mutate({ incident: incident.id });
  const carryOut = useCarryOut(proposal);
  const merge = useAction("merge", { onDone: task ? undefined : rerun });
  const home = requestKindOf(proposal)?.home;
  const propose = useProposing("propose");
  const undo = useProposing("undo");
  const latest = [conduct, send, look].reduce((a, b) => (b.submittedAt > a.submittedAt ? b : a));
  const conductError = latest.data?.steps.find(({ error }) => error)?.error ?? latest.error;
  const signing = may("rerun") || may("send") || may("look") ? "plain" : "primary";
  return (
    <div className="shrink-0 space-y-2 border-b bg-sunken px-6 py-2.5">
      <div className="flex flex-wrap items-center justify-end gap-2">
        <div className="flex-1 space-y-1.5">
          {stage.milestones.length > 0 && <Stepper stage={stage} />}
          <p role="status" className="text-xs text-muted">
            {isRerunning ? (
              "The models are being rerun. The result is verified as soon as it ends."
            ) : look.isPending ? (
              "Countersign is looking at production."
            ) : carryOut.isBusy ? (
              "Countersign is looking at the warehouse."
            ) : (
              <Prose
                text={`${stage.summary} ${isBarred ? whyNotSign(refusal) : withoutCommands(stage.hint)}`}
              />
            )}
            {may("look") && look.isSuccess && !conductError && (
              <>
                {" "}
                Looked <Time at={new Date(look.submittedAt).toISOString()} />.
              </>
            )}
          </p>
        </div>
        <div className="flex gap-2 empty:hidden">
          {isAdvice && !isFine && (
            <CopyButton small={false} text={handOver(proposal)} label="Copy for the owner" />
          )}
          {isAdvice && may("edit") && modelsToEdit(proposal).length > 0 && (
            <DialogButton
              icon={Pencil}
              dialog={(close) => <WriteDialog proposal={proposal} onClose={close} />}
            >
              Write a fix…
            </DialogButton>
          )}
          {isFine && may("close_as_expected") && (
            <>
              <Link href={routes.incident(incident.id)} className={buttonClass()}>
                See the chart
              </Link>
              <DataWasRightButton primary incident={incident.id} />
            </>
          )}
          {may("reject") && (
            <DialogButton
              dialog={(close) => (
                <TurnDownDialog way="reject" proposal={proposal} onClose={close} />
              )}
            >
              Reject…
            </DialogButton>
          )}
          {may("request_changes") && (
            <DialogButton
              dialog={(close) => (
                <TurnDownDialog way="request_changes" proposal={proposal} onClose={close} />
              )}
            >
              Request changes…
            </DialogButton>
          )}
          {(may("sign") || isBarred) &&
            (refusal && needsSettingUp(refusal) ? (
              <Link href={settingsTab("people")} className={buttonClass(signing)}>
                Set up signing
              </Link>
            ) : (
              <DialogButton
                variant={signing}
                title={refusal?.message ?? "Sign (S)"}
                aria-keyshortcuts="S"
                icon={PenLine}
                disabled={refusal !== null && refusal.code !== "keychain_unavailable"}
                dialog={(close) => <SignDialog review={review} onClose={close} />}
              >
                Sign…
              </DialogButton>
            ))}
          {may("merge") && (
            <Button
              variant="primary"
              icon={GitMerge}
              busy={merge.isPending}
              onClick={() => merge.mutate({ proposal: proposal.id })}
            >
              {task ? "Merge" : "Merge and rerun"}
            </Button>
          )}
          {may("send") && (
            <Button
              variant="primary"
              icon={GitBranch}
              busy={send.isPending}
              onClick={() => send.mutate({ incident: incident.id })}
            >
              Send it out
            </Button>
          )}
          {may("report_run") && (
            <DialogButton
              disabled={look.isPending}
              dialog={(close) => (
                <ReportDialog
                  proposal={proposal}
                  onReported={() => may("look") && lookAgain()}
                  onClose={close}
                />
              )}
            >
              Report the run…
            </DialogButton>
          )}
          {may("look") && (
            <Button variant="primary" icon={ScanSearch} busy={look.isPending} onClick={lookAgain}>
              Look again
            </Button>
          )}
          {may("rerun") && (
            <Button variant="primary" icon={Play} busy={isRerunning} onClick={rerun}>
              {isRerunning
                ? "Rerunning"
                : status === "running"
                  ? "Resume"
                  : stage.level
                    ? "Run now"
                    : "Rerun"}
            </Button>
          )}
          {may("verify") && task && <CarryOut task={task} stage={stage} work={carryOut} />}
          {task && home && stage.is_stuck && !newer && !may("propose") && (
            <Link href={home} className={buttonClass()}>
              Start again
            </Link>
          )}
          {may("propose") && (
            <Button
              icon={RotateCw}
              busy={propose.isPending}
              onClick={() => propose.mutate({ incident: incident.id })}
            >
              Propose again
            </Button>
          )}
          {status === "changes_requested" && may("edit") && !newer && (
            <DialogButton
              variant="primary"
              icon={Pencil}
              dialog={(close) => <EditDialog proposal={proposal} onClose={close} />}
            >
              Edit the {nounOf(proposal)}…
            </DialogButton>
          )}
          {stage.is_stuck && may("undo") && !newer && (
            <Button
              variant="primary"
              icon={Undo2}
              busy={undo.isPending}
              onClick={() => undo.mutate({ proposal: proposal.id })}
            >
              Propose the undo
            </Button>
          )}
          {newer && (
            <Link href={routes.review(newer.id)} className={buttonClass("primary")}>
              Open the newest
            </Link>
          )}
          {status === "done" && (
            <Link href={routes.receipts(proposal.id)} className={buttonClass("primary")}>
              View receipt
            </Link>
          )}
        </div>
      </div>
      {may("verify") && carryOut.hasLooked && <NotYet look={proposal.last_look} />}
      <ErrorNotice
        error={merge.error ?? conductError ?? carryOut.error ?? propose.error ?? undo.error}
      />
    </div>
  );
}
