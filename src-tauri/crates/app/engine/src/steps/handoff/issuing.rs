//! Issues a receipt.

use std::path::PathBuf;

use countersign_api::Receipt;
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::{Author, Event, receipt};
use countersign_repair::diff;
use countersign_store::Stored;
use countersign_workflow::proposal::Event as ProposalEvent;

use super::{
    Handoffs,
    receipts::{audit_commands, signers, write_receipt},
};
use crate::{
    parts::locks::{Lock, LockOn},
    records::{IssuedReceipt, Proposal, RECEIPTS, shown},
    steps::check::relearn::{Restated, relearn},
};

impl Handoffs {
    /// Files what the receipt leads to as well.
    pub async fn issue_receipt(
        &self,
        lock: &Lock,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<PathBuf> {
        let folder = self.issue(lock, proposal, job).await?;
        relearn(&self.store, proposal, Restated::Followers).await?;
        Box::pin(self.proposer.file_reruns_after(lock, proposal, job)).await?;
        let requests = self.env.narrow(&self.requests, &proposal.project);
        Box::pin(requests.follow_up(lock, proposal, job)).await?;
        Ok(folder)
    }

    /// Closes the incident too, unless the proposal is an undo that brings its fault back.
    async fn issue(&self, _: &Lock, proposal: &mut Stored<Proposal>, job: &Job) -> Result<PathBuf> {
        let (history, dispatch) =
            (self.ledger.history().await?, self.signing.dispatch_of(proposal).await?);
        let (genesis, authorization) = (history.founded()?, &dispatch.authorization);
        let approvals = match authorization.level {
            Some(_) => authorization.signatures.iter().map(shown).collect(),
            None => proposal.consent.approvals.clone(),
        };
        let (Some(run), Some(verification), Some(undo), Some(approval), Some(true)) = (
            proposal.run.clone(),
            proposal.verification.clone().filter(|verification| verification.passed),
            proposal.undo().cloned(),
            approvals.first().cloned(),
            dispatch.held,
        ) else {
            return Err(unverified(proposal));
        };
        let record = Receipt {
            id: proposal.id.clone(),
            workspace: genesis.workspace.clone(),
            is_demo: genesis.is_demo,
            incident: proposal.incident.clone(),
            title: proposal.title.clone(),
            issued_at: self.env.now(),
            cause: proposal.origin.view(),
            evidence: proposal.origin.evidence().to_vec(),
            steps: proposal.steps.clone(),
            diff: diff::unified(proposal.files()),
            task: proposal.task().cloned(),
            author: proposal.author.clone(),
            autonomy: authorization.level,
            rerun: proposal.rerun().clone(),
            handoff: proposal.handoff.clone(),
            approval,
            approvals,
            run,
            verification,
            undo,
        };
        let record = self.scrubbing.scrubbed(record).await?;
        let (files, seal) =
            receipt::seal(&record, page(&record)?, record.diff.clone(), authorization);
        let folder = self.receipt_folder(&record.id);
        write_receipt(&folder, &files)?;

        proposal.apply(ProposalEvent::ReceiptIssued)?;
        let event = Event::ReceiptIssued { proposal: record.id.clone(), seal };
        let mut batch = self.env.step(
            proposal,
            Author::COUNTERSIGN,
            format!("Issued the receipt for {}", record.id),
            event,
        )?;
        batch.save(&mut RECEIPTS.create(&proposal.id, IssuedReceipt { receipt: record, files }))?;
        let unrepaired = self.proposer.left_to_other_projects(proposal, job).await?;
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        let item = self.records.item(&proposal.incident).await?;
        if (proposal.undoes.is_none() || item.is_request()) && item.closed().is_none() {
            let basis = match authorization.level {
                Some(level) => format!("under {level}"),
                None => format!("which {} signed", signers(authorization)),
            };
            let done = if item.is_request() { "Carried out" } else { "Fixed" };
            let reason = format!("{done} by {} ({}), {basis}.", proposal.id, proposal.title);
            self.triage.close_repaired(item, reason, &unrepaired, batch).await?;
        } else {
            self.store.commit(batch).await?;
        }
        self.ledger.history().await?;
        Ok(folder)
    }
}

fn unverified(proposal: &Proposal) -> Error {
    Error::new(
        Code::WrongState,
        format!("{} has no verified rerun on record.", proposal.id),
        "Propose the fix again.",
    )
}

/// The template's name ends in `.html`, which turns escaping on.
fn page(record: &Receipt) -> Result<String> {
    let mut templates = minijinja::Environment::new();
    templates.add_filter("amount", |value: f64| words::amount(value));
    let context = serde_json::json!({ "receipt": record, "audit": audit_commands(record) });
    templates
        .render_named_str(
            receipt::PAGE,
            include_str!("receipt.html"),
            minijinja::value::Serde(&context),
        )
        .map_err(Error::internal)
}
