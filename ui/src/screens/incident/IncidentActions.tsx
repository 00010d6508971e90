import { AlarmClock } from "lucide-react";
import { Link } from "wouter";
import type { IncidentDetail } from "../../api/bindings";
import { buttonClass } from "../../components/Button";
import { CloseDialog } from "../../components/CloseDialog";
import { DataWasRightButton } from "../../components/DataWasRightButton";
import { DialogButton } from "../../components/DialogButton";
import { SnoozeDialog } from "../../components/Triage";
import { isSnoozed } from "../../lib/alarm";
import { isFaultless, isSound } from "../../lib/diagnosis";
import { routes } from "../../lib/routes";
import { useNow } from "../../lib/useNow";
import { liveProposal } from "./liveProposal";

export function IncidentActions({ detail }: { detail: IncidentDetail }) {
  const { incident, proposals, actions } = detail;
  const isAsleep = isSnoozed(incident, useNow());
  const live = liveProposal(proposals);
  // Where nothing is at fault, the page itself says what to do.
  const isSaidHere = live?.status === "advice" && isFaultless(incident.diagnosis?.cause);
  return (
    <>
      <DialogButton
        icon={AlarmClock}
        dialog={(close) => (
          <SnoozeDialog incidents={[incident.id]} isAsleep={isAsleep} onClose={close} />
        )}
      >
        {isAsleep ? "Snoozed…" : "Snooze…"}
      </DialogButton>
      {actions.includes("close_as_expected") && !isSound(incident) && (
        <DataWasRightButton incident={incident.id} cause={incident.diagnosis?.cause} />
      )}
      {actions.includes("close") && (
        <DialogButton
          dialog={(close) => (
            <CloseDialog
              incidents={[incident.id]}
              isRequest={incident.request !== null}
              onClose={close}
            />
          )}
        >
          Close…
        </DialogButton>
      )}
      {live && !isSaidHere && (
        <Link href={routes.review(live.id)} className={buttonClass("primary")}>
          {live.status === "advice"
            ? "See what to do"
            : `Review the ${incident.request ? "change" : "fix"}`}
        </Link>
      )}
    </>
  );
}
