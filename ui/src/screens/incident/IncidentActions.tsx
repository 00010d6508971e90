import { AlarmClock } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Incident, IncidentDetail } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { buttonClass } from "../../components/Button";
import { CloseDialog } from "../../components/CloseDialog";
import { DataWasRightButton } from "../../components/DataWasRightButton";
import { DialogButton } from "../../components/DialogButton";
import { SelectField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { isFaultless, isSound } from "../../lib/diagnosis";
import { duration } from "../../lib/format";
import { routes } from "../../lib/routes";
import { liveProposal } from "./liveProposal";

const SNOOZE_HOURS = [1, 4, 24, 72, 168];

export function IncidentActions({ detail }: { detail: IncidentDetail }) {
  const { incident, proposals, actions } = detail;
  const live = liveProposal(proposals);
  // Where nothing is at fault, the page itself says what to do.
  const isSaidHere = live?.status === "advice" && isFaultless(incident.diagnosis?.cause);
  return (
    <>
      <DialogButton
        icon={AlarmClock}
        dialog={(close) => <SnoozeDialog incident={incident} onClose={close} />}
      >
        {incident.snoozed_until ? "Snoozed…" : "Snooze…"}
      </DialogButton>
      {actions.includes("close_as_expected") && !isSound(incident) && (
        <DataWasRightButton incident={incident.id} cause={incident.diagnosis?.cause} />
      )}
      {actions.includes("close") && (
        <DialogButton
          dialog={(close) => (
            <CloseDialog
              incident={incident.id}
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

type Props = { incident: Incident; onClose: () => void };

function SnoozeDialog({ incident, onClose }: Props) {
  const choices = incident.snoozed_until ? [0, ...SNOOZE_HOURS] : SNOOZE_HOURS;
  const [hours, setHours] = useState(incident.snoozed_until ? "0" : "24");
  const snooze = useAction("snooze", { onDone: onClose });
  return (
    <FormDialog
      title={`Snooze this ${incident.request ? "request" : "incident"}`}
      description="It stays open, and waits at the foot of the inbox."
      submit={hours === "0" ? "Wake" : "Snooze"}
      action={snooze}
      onClose={onClose}
      onSubmit={() => snooze.mutate({ incident: incident.id, hours: Number(hours) })}
    >
      <SelectField
        label="For"
        options={choices.map((n) => [String(n), n ? duration(n * 3600) : "No longer: wake it now"])}
        value={hours}
        onChange={setHours}
      />
    </FormDialog>
  );
}
