import { Stethoscope, Wrench } from "lucide-react";
import type { IncidentDetail } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { useProposing } from "../../api/useProposing";
import { Button } from "../../components/Button";
import { Section } from "../../components/Page";
import { ErrorNotice, None, Notice } from "../../components/States";
import { causeHeading, isSound } from "../../lib/diagnosis";
import { useWorkspace } from "../../lib/workspace";
import { liveProposal } from "./liveProposal";
import { Note, NothingToMend } from "./Note";

export function DiagnosisSection({ detail }: { detail: IncidentDetail }) {
  const { incident, proposals } = detail;
  const diagnose = useAction("diagnose", { job: "Diagnosing" });
  const propose = useProposing("propose");
  const request = { incident: incident.id };
  const { diagnosis, closed } = incident;
  const { is_reviewer } = useWorkspace();
  const actions = is_reviewer ? (
    <span className="text-xs text-muted">
      The conductor, or a machine with dbt, diagnoses and proposes
    </span>
  ) : (
    <>
      <Button
        small
        icon={Stethoscope}
        busy={diagnose.isPending}
        onClick={() => diagnose.mutate(request)}
      >
        {diagnosis ? "Diagnose again" : "Diagnose"}
      </Button>
      {!liveProposal(proposals) && !isSound(incident) && (
        <Button
          small
          icon={Wrench}
          busy={propose.isPending}
          onClick={() => propose.mutate(request)}
        >
          Propose a fix
        </Button>
      )}
    </>
  );
  return (
    <Section
      title={diagnosis ? causeHeading(diagnosis.cause) : "What went wrong"}
      action={!closed && actions}
    >
      {diagnosis ? <Note diagnosis={diagnosis} /> : <None>The cause has not been traced.</None>}
      {diagnosis && incident.diagnosis_is_stale && !closed && (
        <Notice tone="warn">The signals have changed since this diagnosis.</Notice>
      )}
      {isSound(incident) && !closed && <NothingToMend detail={detail} />}
      <ErrorNotice error={diagnose.error ?? propose.error} />
    </Section>
  );
}
