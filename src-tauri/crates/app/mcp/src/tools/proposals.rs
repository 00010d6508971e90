//! Handing a change in, and following it to its receipt.

use countersign_api::{
    FileEdit, Nothing, ProposalRef, ProposalRow, ProposalSummary, ReceiptView, Review, SeenValue,
    SubmitChange, Task,
};
use countersign_base::{Code, Error, Result};
use countersign_handoff::Handoff;
use countersign_repair::Rehearsal;

use super::Context;
use crate::shapes::{Page, Paging, arguments, is_or_any, replies, word};

const MAX_DIFF_CHARS: usize = 50_000;
const MAX_LISTED: usize = 100;

arguments! {
    pub struct ProposalFilter {
        /// Such as pending, approved, awaiting_handoff or done.
        status: Option<String>,
        incident_id: Option<String>,
        #[serde(flatten)]
        paging: Paging,
    }

    pub struct ProposalName {
        proposal_id: String,
    }

    pub struct ReceiptFilter {
        proposal_id: Option<String>,
        #[serde(flatten)]
        paging: Paging,
    }

    pub struct Change {
        title: String,
        /// Why it is right, for the person who signs.
        reason: String,
        /// The incident that it fixes, or the `incidentId` of an earlier change that it replaces.
            incident_id: Option<String>,
    /// With several dbt projects, the one that the paths count from.
    project: Option<String>,
    /// A unified diff against the checkout.
        diff: Option<String>,
        #[serde(default)]
        files: Vec<WholeFile>,
    }

    struct WholeFile {
        /// From the dbt project's folder.
        path: String,
        content: String,
    }

    pub struct SeenInBi {
        /// The dashboard, report or chart.
        asset_id: String,
        /// One of the team's metrics.
        metric: String,
        /// In the metric's time zone: 2026-09-27, or 2026-09-28 14:00 for an hour.
        bucket: String,
        segment: Option<String>,
        value: f64,
    }
}

replies! {
    pub struct Proposals {
        proposals: Vec<Staged>,
        #[serde(flatten)]
        page: Page,
    }

    pub struct Heading {
        proposal_id: String,
        incident_id: String,
        status: String,
        title: String,
        author: String,
        created_at: i64,
    }

    pub struct Staged {
        #[serde(flatten)]
        heading: Heading,
        /// Where it has got to, and what comes next.
        stage: String,
        /// What an agent may do with it now.
        actions: Vec<String>,
    }

    pub struct ProposalView {
        #[serde(flatten)]
        staged: Staged,
        /// What a person quotes to sign it.
        digest: String,
        reason: String,
        steps: Vec<String>,
        cautions: Vec<String>,
        diff: Option<String>,
        is_diff_cut: bool,
        rehearsal: Option<Rehearsed>,
        /// Set when an owner carries it out, and no rerun does.
        task: Option<OwnersTask>,
        /// The arguments of each dbt command.
        rerun: Vec<Vec<String>>,
        signed_by: Vec<String>,
        waits_for: Vec<String>,
        /// unmerged, merged or moved.
        checkout: String,
        /// Why it was rejected or sent back.
        rejection: Option<String>,
        discussion: Vec<String>,
        verified: Option<bool>,
        handoffs: Vec<Refresh>,
    }

    struct OwnersTask {
        outcome: String,
        connection: String,
        statements: Vec<String>,
        undo: Vec<String>,
        /// What did not hold when the warehouse was last looked at.
        unmet: Vec<String>,
    }

    struct Rehearsed {
        passed: bool,
        failures: Vec<String>,
        tables: Vec<Rows>,
        metrics: Vec<Moved>,
    }

    struct Rows {
        name: String,
        rows_now: Option<i64>,
        rows_after: i64,
    }

    struct Moved {
        metric: String,
        segment: Option<String>,
        bucket: String,
        now: f64,
        after: f64,
    }

    struct Refresh {
        asset_id: String,
        instruction: String,
        is_waiting: bool,
    }

    pub struct Receipts {
        receipts: Vec<Receipt>,
        #[serde(flatten)]
        page: Page,
    }

    struct Receipt {
        proposal_id: String,
        incident_id: String,
        title: String,
        author: String,
        issued_at: i64,
        /// Of the change itself, or else of the level in `ranUnder`.
        signed_by: Vec<String>,
        ran_under: Option<String>,
        valid: bool,
        verdict: String,
        folder: String,
    }

    pub struct Comparison {
        matches: bool,
        warehouse_value: f64,
        confirmed_proposals: Vec<String>,
        summary: String,
    }
}

pub(super) fn heading(summary: ProposalSummary) -> Heading {
    let ProposalSummary { id, incident, status, title, author, created_at, .. } = summary;
    Heading {
        proposal_id: id,
        incident_id: incident,
        status: word(status),
        title,
        author,
        created_at: created_at.as_millisecond(),
    }
}

fn staged(ProposalRow { summary, progress }: ProposalRow) -> Staged {
    Staged {
        heading: heading(summary),
        stage: format!("{} {}", progress.stage.summary, progress.stage.hint).trim_end().to_owned(),
        actions: progress.actions.into_iter().map(word).collect(),
    }
}

pub async fn list_proposals(context: &Context<'_>, filter: ProposalFilter) -> Result<Proposals> {
    let all =
        context.client.proposals(Nothing {}, context.job).await?.into_iter().rev().map(staged);
    let wanted = all.filter(|Staged { heading: it, .. }| {
        is_or_any(&filter.status, &it.status) && is_or_any(&filter.incident_id, &it.incident_id)
    });
    let (proposals, page) = filter.paging.page(wanted.collect());
    Ok(Proposals { proposals, page })
}

pub async fn get_proposal(context: &Context<'_>, name: ProposalName) -> Result<ProposalView> {
    view(context, name.proposal_id).await
}

pub(super) async fn view(context: &Context<'_>, id: String) -> Result<ProposalView> {
    let Review { proposal, checkout, discussion, .. } =
        context.client.review(ProposalRef { proposal: id }, context.job).await?;
    let checks =
        proposal.verification.iter().chain(&proposal.last_look).take(1).flat_map(|it| &it.checks);
    let unmet = checks.filter(|it| !it.passed).map(|it| format!("{}: {}", it.label, it.detail));
    let task =
        proposal.task.clone().map(|Task { outcome, connection, statements, undo, .. }| {
            OwnersTask {
                outcome,
                connection,
                statements,
                undo,
                unmet: unmet.take(MAX_LISTED).collect(),
            }
        });
    let refresh = |step: &Handoff| Refresh {
        asset_id: step.asset.to_string(),
        instruction: step.instruction.clone(),
        is_waiting: step.is_waiting(),
    };
    let short = proposal.quorums.iter().filter(|quorum| !quorum.is_met());
    let latest = discussion.iter().skip(discussion.len().saturating_sub(MAX_LISTED));
    Ok(ProposalView {
        staged: staged(proposal.row()),
        digest: proposal.digest.to_string(),
        is_diff_cut: proposal
            .diff
            .as_ref()
            .is_some_and(|diff| diff.chars().count() > MAX_DIFF_CHARS),
        diff: proposal.diff.map(|diff| diff.chars().take(MAX_DIFF_CHARS).collect()),
        rehearsal: proposal.rehearsal.map(rehearsed),
        task,
        signed_by: proposal.approvals.into_iter().map(|approval| approval.by.name).collect(),
        waits_for: short.flat_map(|quorum| quorum.waiting.clone()).collect(),
        checkout: word(checkout),
        discussion: latest.map(|entry| format!("{}: {}", entry.actor, entry.summary)).collect(),
        verified: proposal.verification.map(|verification| verification.passed),
        handoffs: proposal.handoff.iter().take(MAX_LISTED).map(refresh).collect(),
        reason: proposal.cause.summary,
        steps: proposal.steps,
        cautions: proposal.cautions,
        rerun: proposal.rerun.commands,
        rejection: proposal.rejection,
    })
}

fn rehearsed(Rehearsal { passed, failures, tables, metrics, .. }: Rehearsal) -> Rehearsed {
    let tables = tables.into_iter().take(MAX_LISTED).map(|it| Rows {
        name: it.name,
        rows_now: it.rows_now,
        rows_after: it.rows_after,
    });
    let metrics = metrics.into_iter().map(|it| Moved {
        metric: it.metric,
        segment: it.segment,
        bucket: it.label,
        now: it.now,
        after: it.after,
    });
    Rehearsed { passed, failures, tables: tables.collect(), metrics: metrics.collect() }
}

pub async fn propose_change(context: &Context<'_>, change: Change) -> Result<ProposalView> {
    let Change { title, reason, incident_id, project, diff, files } = change;
    let files =
        files.into_iter().map(|WholeFile { path, content }| FileEdit { path, content }).collect();
    let request = SubmitChange { project, title, reason, incident: incident_id, diff, files };
    let proposal = context.client.submit_change(request, context.job).await?;
    view(context, proposal.id).await
}

pub async fn get_receipts(context: &Context<'_>, filter: ReceiptFilter) -> Result<Receipts> {
    let mut all = context.client.receipts(Nothing {}, context.job).await?;
    all.retain(|view| is_or_any(&filter.proposal_id, &view.receipt.id));
    if let Some(id) = filter.proposal_id.filter(|_| all.is_empty()) {
        return Err(Error::new(
            Code::NotFound,
            format!("{id} has no receipt."),
            "get_proposal says what it waits for.",
        ));
    }
    let receipt = |ReceiptView { receipt, folder, verdict, .. }| Receipt {
        proposal_id: receipt.id,
        incident_id: receipt.incident,
        title: receipt.title,
        author: receipt.author.name,
        issued_at: receipt.issued_at.as_millisecond(),
        signed_by: receipt.approvals.into_iter().map(|approval| approval.by.name).collect(),
        ran_under: receipt.autonomy.map(|level| level.to_string()),
        valid: verdict.valid,
        verdict: verdict.summary,
        folder,
    };
    let (views, page) = filter.paging.page(all);
    Ok(Receipts { receipts: views.into_iter().map(receipt).collect(), page })
}

pub async fn report_bi_value(context: &Context<'_>, seen: SeenInBi) -> Result<Comparison> {
    let SeenInBi { asset_id, metric, bucket, segment, value } = seen;
    let seen = SeenValue { asset: asset_id, metric, segment, bucket, value };
    let verdict = context.client.report_value(seen, context.job).await?;
    Ok(Comparison {
        matches: verdict.matches,
        warehouse_value: verdict.in_the_warehouse,
        confirmed_proposals: verdict.confirmed,
        summary: verdict.summary,
    })
}
