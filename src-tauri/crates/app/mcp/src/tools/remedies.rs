//! Asking for a fix or a rerun. A caller's confidence, playbook and parameters grant nothing, and
//! reach no pipeline: what runs is what was signed.

use countersign_api::{Attempt, Clearance, ProposalStatus, RequestFix, RequestRun};
use countersign_base::{Code, Error, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Context;
use crate::shapes::{Unknown, arguments, replies, since, word};

/// Clients send dbt Cloud's ids in either form.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Id {
    Text(String),
    Number(u64),
}

arguments! {
    pub struct Remediate {
        incident_id: String,
        /// Says what would be done, and files nothing.
        #[serde(default)]
        dry_run: bool,
    }

    /// Other parameters are dropped.
    #[derive(Default)]
    #[serde(default)]
    struct Parameters {
        /// The signed proposal to run. Otherwise any that is ready.
        proposal_id: Option<String>,
        /// The models to ask for. Otherwise all.
        models: Vec<String>,
        reason: Option<String>,
    }

    pub struct PrefectFlow {
        /// Its id, or flow/deployment.
        deployment_id: String,
        parameters: Option<Parameters>,
    }

    pub struct AirflowDag {
        dag_id: String,
        conf: Option<Parameters>,
    }

    pub struct DagsterJob {
        job_name: String,
        parameters: Option<Parameters>,
    }

    pub struct FactoryPipeline {
        factory_name: String,
        pipeline_name: String,
        parameters: Option<Parameters>,
    }

    pub struct CloudJob {
        account_id: Id,
        job_id: Id,
        cause: Option<String>,
        parameters: Option<Parameters>,
    }
}

replies! {
    pub struct Remediation {
        incident_id: String,
        playbook: &'static str,
        /// The warehouse has been verified. In a dry run: there is a fix that passes its rehearsal.
        success: bool,
        /// It ran under a level, without a signature.
        automated: bool,
        actions_performed: Vec<String>,
        rollback_available: bool,
        execution_time_ms: i64,
        dry_run: bool,
        #[serde(flatten)]
        standing: Standing,
        /// When there is no fix to sign.
        #[serde(skip_serializing_if = "Option::is_none")]
        diagnosis_report: Option<DiagnosisReport>,
    }

    struct Standing {
        /// `approval_required`, `autonomy_denied`, or what went wrong.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
        message: String,
        /// The proposal, for get_proposal.
        approval_id: Option<String>,
        /// Its domains' level, from L0 to L4.
        mode: String,
    }

    struct DiagnosisReport {
        incident_id: String,
        title: String,
        summary: String,
        root_cause_hypothesis: String,
        confidence: Unknown,
        evidence_chain: Vec<String>,
        recommended_actions: Vec<Action>,
        estimated_impact: Unknown,
        urgency: Unknown,
        generated_at: i64,
        requires_approval: bool,
        approval_routing: Unknown,
    }

    struct Action {
        action: &'static str,
        description: String,
        risk: Unknown,
        estimated_duration: Unknown,
        requires_approval: bool,
    }

    pub struct Triggering {
        triggered: bool,
        /// The state in which the service starts a run.
        status: Option<&'static str>,
        #[serde(flatten)]
        run: Run,
        #[serde(flatten)]
        standing: Standing,
    }

    #[serde(untagged, rename_all_fields = "camelCase")]
    enum Run {
        Prefect { deployment_id: String, flow_run_id: Option<String> },
        Airflow { dag_id: String, run_id: Option<String> },
        Dagster { job_name: String, run_id: Option<String> },
        Factory { pipeline_name: String, run_id: Option<String> },
        Cloud { job_id: Value, run_id: Option<u64> },
    }
}

fn standing(attempt: &Attempt) -> Standing {
    let (error, message) = match (&attempt.error, attempt.clearance) {
        (Some(error), _) => (Some(word(error.code)), format!("{} {}", error.message, error.hint)),
        (None, Clearance::NeedsSignature) => {
            (Some("approval_required".to_owned()), attempt.outcome.clone())
        }
        (None, Clearance::Held) => (Some("autonomy_denied".to_owned()), attempt.outcome.clone()),
        (None, Clearance::Cleared | Clearance::None) => (None, attempt.outcome.clone()),
    };
    let approval_id = Some(attempt.proposal.id.clone()).filter(|id| !id.is_empty());
    Standing { error, message, approval_id, mode: attempt.level.to_string() }
}

pub async fn remediate(context: &Context<'_>, request: Remediate) -> Result<Remediation> {
    let (start, dry_run) = (Timestamp::now(), request.dry_run);
    let request = RequestFix { incident: request.incident_id, is_dry_run: dry_run };
    let attempt = context.client.request_fix(request, context.job).await?;
    let (proposal, has_fix) = (&attempt.proposal, attempt.clearance != Clearance::None);
    let action = |step: &String| Action {
        action: "custom",
        description: step.clone(),
        risk: (),
        estimated_duration: (),
        requires_approval: true,
    };
    let failures = proposal.rehearsal.iter().flat_map(|rehearsal| &rehearsal.failures);
    let report = DiagnosisReport {
        incident_id: proposal.incident.clone(),
        title: proposal.title.clone(),
        summary: attempt.outcome.clone(),
        root_cause_hypothesis: proposal.cause.summary.clone(),
        confidence: (),
        evidence_chain: proposal
            .evidence
            .iter()
            .map(|it| &it.finding)
            .chain(failures)
            .cloned()
            .collect(),
        recommended_actions: proposal.steps.iter().map(action).collect(),
        estimated_impact: (),
        urgency: (),
        generated_at: start.as_millisecond(),
        requires_approval: true,
        approval_routing: (),
    };
    let standing = standing(&attempt);
    Ok(Remediation {
        incident_id: proposal.incident.clone(),
        playbook: if has_fix && proposal.changes.is_empty() { "restart_task" } else { "custom" },
        success: if dry_run {
            has_fix
        } else {
            matches!(proposal.status, ProposalStatus::AwaitingHandoff | ProposalStatus::Done)
        },
        automated: proposal.run.is_some() && proposal.autonomy.is_some(),
        actions_performed: match dry_run {
            true => proposal
                .steps
                .iter()
                .filter(|_| has_fix)
                .map(|step| format!("[DRY RUN] {step}"))
                .collect(),
            false => attempt.actions.clone(),
        },
        rollback_available: has_fix && !proposal.changes.is_empty(),
        execution_time_ms: since(start),
        standing: Standing { error: standing.error.clone().filter(|_| !dry_run), ..standing },
        diagnosis_report: (!has_fix).then_some(report),
        dry_run,
    })
}

/// `status` is the service's word for a run that is queued.
async fn trigger(
    context: &Context<'_>,
    (kind, status): (&str, &'static str),
    names: &[&str],
    parameters: Option<Parameters>,
    run: impl FnOnce(Option<String>) -> Run,
) -> Result<Triggering> {
    let Parameters { proposal_id, models, reason } = parameters.unwrap_or_default();
    let names = names.iter().map(|name| name.trim().to_owned()).collect();
    let request =
        RequestRun { kind: kind.to_owned(), names, proposal: proposal_id, models, reason };
    let attempt = context.client.request_run(request, context.job).await?;
    let (triggered, standing) = (attempt.remote_run.is_some(), standing(&attempt));
    if !triggered && standing.error.is_none() {
        return Err(Error::new(Code::WrongState, standing.message, "Read it with get_proposal."));
    }
    Ok(Triggering {
        triggered,
        status: triggered.then_some(status),
        run: run(attempt.remote_run),
        standing,
    })
}

pub async fn trigger_prefect_flow(context: &Context<'_>, flow: PrefectFlow) -> Result<Triggering> {
    let run = |flow_run_id| Run::Prefect { deployment_id: flow.deployment_id.clone(), flow_run_id };
    trigger(context, ("prefect", "scheduled"), &[&flow.deployment_id], flow.parameters, run).await
}

pub async fn trigger_airflow_dag(context: &Context<'_>, dag: AirflowDag) -> Result<Triggering> {
    let run = |run_id| Run::Airflow { dag_id: dag.dag_id.clone(), run_id };
    trigger(context, ("airflow", "queued"), &[&dag.dag_id], dag.conf, run).await
}

pub async fn trigger_dagster_job(context: &Context<'_>, job: DagsterJob) -> Result<Triggering> {
    let run = |run_id| Run::Dagster { job_name: job.job_name.clone(), run_id };
    trigger(context, ("dagster", "queued"), &[&job.job_name], job.parameters, run).await
}

pub async fn trigger_adf_pipeline(
    context: &Context<'_>,
    pipeline: FactoryPipeline,
) -> Result<Triggering> {
    let FactoryPipeline { factory_name, pipeline_name, parameters } = pipeline;
    let run = |run_id| Run::Factory { pipeline_name: pipeline_name.clone(), run_id };
    trigger(context, ("adf", "InProgress"), &[&factory_name, &pipeline_name], parameters, run).await
}

pub async fn trigger_dbt_cloud_job(context: &Context<'_>, job: CloudJob) -> Result<Triggering> {
    let [(account, _), (name, job_id)] = [job.account_id, job.job_id].map(|id| match id {
        Id::Text(text) => (text.clone(), Value::from(text)),
        Id::Number(number) => (number.to_string(), number.into()),
    });
    let parameters = job.parameters.unwrap_or_default();
    let parameters = Parameters { reason: parameters.reason.or(job.cause), ..parameters };
    let run = |id: Option<String>| Run::Cloud { job_id, run_id: id.and_then(|id| id.parse().ok()) };
    trigger(context, ("dbt_cloud", "queued"), &[&account, &name], Some(parameters), run).await
}
