// The bar above a review: where the proposal stands, and the one thing that moves it on.

import { GitMerge, PenLine, Play, RotateCw, Undo2 } from "lucide-react";
import { Link } from "wouter";
import type { Review } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { useProposing } from "../../api/useProposing";
import { Button, buttonClass, CopyButton } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Prose } from "../../components/Prose";
import { ErrorNotice } from "../../components/States";
import { routes } from "../../lib/routes";
import { guidance } from "./guidance";
import { handOver } from "./handOver";
import { RejectDialog } from "./RejectDialog";
import { SignDialog } from "./SignDialog";
import { stageOf } from "./stage";
import { Stepper } from "./Stepper";

export function NextStep({ review }: { review: Review }) {
  const { proposal, incident, refusal } = review;
  const { status } = proposal;
  const stage = stageOf(proposal, review.checkout);
  const conduct = useAction("conduct", { job: "Rerunning" });
  const rerun = () => conduct.mutate({ incident: incident.id });
  const merge = useAction("merge", { onDone: rerun });
  const propose = useProposing("propose");
  const undo = useProposing("undo");
  const step = stage.stuck ? null : stage.step;
  const conductError = conduct.data?.steps.find(({ error }) => error)?.error ?? conduct.error;
  const newest = review.others[0];
  return (
    <div className="shrink-0 space-y-2 border-b bg-sunken px-6 py-2.5">
      <div className="flex items-center gap-2">
        <div className="mr-auto min-w-0 space-y-1.5">
          {status !== "advice" && <Stepper stage={stage} />}
          <p role="status" className="text-xs text-muted">
            {conduct.isPending ? (
              "dbt is rerunning the models. The result is verified as soon as it ends."
            ) : (
              <Prose text={guidance(review)} />
            )}
          </p>
        </div>
        {status === "advice" && <CopyButton text={handOver(proposal)} label="Copy for the owner" />}
        {(status === "pending" || status === "draft") && (
          <DialogButton dialog={(close) => <RejectDialog proposal={proposal} onClose={close} />}>
            Reject
          </DialogButton>
        )}
        {step === "Sign" &&
          (refusal?.code === "no_key" || refusal?.code === "no_owner" ? (
            <Link href={routes.settings} className={buttonClass("primary")}>
              Set up signing
            </Link>
          ) : (
            <DialogButton
              variant="primary"
              icon={PenLine}
              disabled={refusal !== null && refusal.code !== "keychain_unavailable"}
              dialog={(close) => <SignDialog review={review} onClose={close} />}
            >
              Sign…
            </DialogButton>
          ))}
        {step === "Merge" && review.can_merge && (
          <Button
            variant="primary"
            icon={GitMerge}
            busy={merge.isPending}
            onClick={() => merge.mutate({ proposal: proposal.id })}
          >
            Merge and rerun
          </Button>
        )}
        {(step === "Rerun" || step === "Verify") && (
          <Button variant="primary" icon={Play} busy={conduct.isPending} onClick={rerun}>
            {conduct.isPending ? "Rerunning" : status === "running" ? "Resume" : "Rerun"}
          </Button>
        )}
        {stage.stuck && status !== "advice" && status !== "superseded" && !incident.closed && (
          <Button
            icon={RotateCw}
            busy={propose.isPending}
            onClick={() => propose.mutate({ incident: incident.id })}
          >
            Propose again
          </Button>
        )}
        {status === "failed" && proposal.undo && (
          <Button
            variant="primary"
            icon={Undo2}
            busy={undo.isPending}
            onClick={() => undo.mutate({ proposal: proposal.id })}
          >
            Propose the undo
          </Button>
        )}
        {status === "superseded" && newest && newest.created_at >= proposal.created_at && (
          <Link href={routes.review(newest.id)} className={buttonClass("primary")}>
            Open the newest
          </Link>
        )}
        {status === "done" && (
          <Link href={routes.receipts(proposal.id)} className={buttonClass("primary")}>
            View receipt
          </Link>
        )}
      </div>
      <ErrorNotice error={merge.error ?? conductError ?? propose.error ?? undo.error} />
    </div>
  );
}
