import { Stethoscope, Wrench } from "lucide-react";
import type { IncidentDetail } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { useProposing } from "../../api/useProposing";
import { Button } from "../../components/Button";
import { CauseSummary } from "../../components/Cause";
import { Section } from "../../components/Page";
import { ErrorNotice, None, Notice } from "../../components/States";
import { useWorkspace } from "../../lib/workspace";
import { liveProposal } from "./liveProposal";

export function DiagnosisSection({ detail: { incident, proposals } }: { detail: IncidentDetail }) {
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
      {!liveProposal(proposals) && (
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
    <Section title="What went wrong" action={!closed && actions}>
      {diagnosis ? (
        <CauseSummary cause={diagnosis.cause} />
      ) : (
        <None>The cause has not been traced.</None>
      )}
      {diagnosis && incident.diagnosis_is_stale && !closed && (
        <Notice tone="warn">The signals have changed since this diagnosis.</Notice>
      )}
      <ErrorNotice error={diagnose.error ?? propose.error} />
    </Section>
  );
}
