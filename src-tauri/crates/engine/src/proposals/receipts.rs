//! Issues, exports and verifies receipts.

use std::path::{Path, PathBuf};

use countersign_api::{ExportReceipt, Proposal, ProposalStatus, Receipt, ReceiptView, Verdict};
use countersign_base::{Code, Error, Job, Result, files, words};
use countersign_ledger::{Author, Event, History, fingerprint, receipt};
use countersign_store::Stored;

use super::{decide::shown, intact_terms};
use crate::{
    records::{IssuedReceipt, RECEIPTS},
    workspace::{Lock, Workspace},
};

impl Workspace {
    /// Closes the incident too, unless the proposal is an undo.
    pub async fn issue_receipt(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<PathBuf> {
        let history = self.history().await?;
        let (approved, signed) = history.approval(&intact_terms(proposal)?)?;
        let verified = Event::Verified { proposal: proposal.id.clone(), passed: true };
        let is_verified = history.entries.iter().any(|entry| entry.event == verified);
        let Proposal {
            diff: Some(diff),
            run: Some(run),
            verification: Some(verification),
            undo: Some(undo),
            ..
        } = proposal.value.clone()
        else {
            return Err(unverified(proposal));
        };
        if !is_verified || !verification.passed {
            return Err(unverified(proposal));
        }
        let record = Receipt {
            id: proposal.id.clone(),
            workspace: approved.workspace.clone(),
            is_demo: approved.is_demo,
            incident: proposal.incident.clone(),
            title: proposal.title.clone(),
            issued_at: self.now(),
            cause: proposal.cause.clone(),
            evidence: proposal.evidence.clone(),
            steps: proposal.steps.clone(),
            author: proposal.author.clone(),
            approval: shown(&approved),
            rerun: proposal.rerun.clone(),
            handoff: proposal.handoff.clone(),
            diff,
            run,
            verification,
            undo,
        };
        let (files, seal) = receipt::seal(&record, page(&record)?, record.diff.clone(), signed)?;
        let folder = self.receipt_folder(&record.id);
        write(&folder, &files)?;

        proposal.status = ProposalStatus::Done;
        let event = Event::ReceiptIssued { proposal: record.id.clone(), seal };
        let mut batch = self.step(
            proposal,
            Author::COUNTERSIGN,
            format!("Issued the receipt for {}", record.id),
            event,
        )?;
        batch.save(&mut RECEIPTS.create(&proposal.id, IssuedReceipt { receipt: record, files }))?;
        let incident = self.incident(&proposal.incident).await?;
        if proposal.undoes.is_none() && incident.closed.is_none() {
            let reason = format!(
                "Mended by {} ({}), which {} signed.",
                proposal.id, proposal.title, approved.approver.name
            );
            self.close(incident, Author::COUNTERSIGN, reason, batch, job).await?;
        } else {
            self.store.commit(batch).await?;
        }
        self.history().await?;
        Ok(folder)
    }

    pub fn receipt_folder(&self, id: &str) -> PathBuf {
        self.state_path("receipts").join(id)
    }

    pub async fn receipts(&self) -> Result<Vec<ReceiptView>> {
        let history = self.history().await;
        let mut views = Vec::new();
        for issued in self.store.all(&RECEIPTS).await? {
            let folder = self.receipt_folder(&issued.key);
            if !folder.exists() {
                write(&folder, &issued.files)?;
            }
            let verdict = history
                .as_ref()
                .map_err(Error::clone)
                .and_then(|history| verify_folder(&folder, Some(history)));
            let IssuedReceipt { receipt, .. } = issued.value;
            let audit_commands = receipt::audit_commands(&receipt.approval.by);
            views.push(ReceiptView {
                receipt,
                folder: folder.display().to_string(),
                verdict: verdict.unwrap_or_else(invalid),
                audit_commands,
            });
        }
        views.sort_by_key(|view| view.receipt.issued_at);
        views.reverse();
        Ok(views)
    }

    pub async fn export_receipt(&self, request: ExportReceipt) -> Result<PathBuf> {
        let issued = self.find(&RECEIPTS, "receipt", &request.proposal).await?;
        let folder = Path::new(&request.folder).join(format!("receipt-{}", issued.key));
        if folder.exists() {
            return Err(Error::new(
                Code::Conflict,
                format!("{} exists already.", folder.display()),
                "Move it away, or choose another folder.",
            ));
        }
        write(&folder, &issued.files)?;
        Ok(folder)
    }

    pub async fn verify_ledger(&self) -> Result<Verdict> {
        let history = match self.history().await {
            Err(error) if error.code == Code::LedgerBroken => return Ok(invalid(error)),
            history => history?,
        };
        let receipts = self.receipts().await?;
        if let Some(bad) = receipts.iter().find(|view| !view.verdict.valid) {
            return Ok(Verdict {
                summary: format!(
                    "The receipt for {} does not verify. {}",
                    bad.receipt.id, bad.verdict.summary
                ),
                ..bad.verdict.clone()
            });
        }
        let issued = history
            .entries
            .iter()
            .filter(|entry| matches!(entry.event, Event::ReceiptIssued { .. }))
            .count();
        if issued != receipts.len() {
            let summary = format!(
                "The ledger lists {}, and the store holds {}.",
                words::count(issued, "receipt"),
                receipts.len()
            );
            return Ok(Verdict { valid: false, summary, caveats: Vec::new() });
        }
        let summary = format!(
            "The ledger is unbroken over {}, with {}.",
            words::count(history.entries.len(), "event"),
            words::count(issued, "valid receipt")
        );
        let caveats = history
            .charter()
            .is_none()
            .then(|| "It has no owner yet, so nothing in it is signed.".to_owned());
        Ok(Verdict { valid: true, summary, caveats: caveats.into_iter().collect() })
    }

    /// `workspace` is the one that is open, which may or may not be the receipt's.
    pub async fn verify_receipt(workspace: Option<&Self>, folder: &Path) -> Result<Verdict> {
        let Some(workspace) = workspace else { return verify_folder(folder, None) };
        match workspace.history().await {
            Err(error) if error.code == Code::LedgerBroken => Ok(invalid(error)),
            history => verify_folder(folder, Some(&history?)),
        }
    }
}

fn verify_folder(folder: &Path, history: Option<&History>) -> Result<Verdict> {
    let (approved, seal) = match receipt::verify(folder) {
        Err(error) if error.code == Code::BadSignature => return Ok(invalid(error)),
        verified => verified?,
    };
    let (approver, mut caveats) = (&approved.approver, Vec::new());
    match history.filter(|history| history.charter().is_some_and(|charter| charter.workspace == approved.workspace)) {
        Some(history) => {
            let issued = Event::ReceiptIssued { proposal: approved.terms.proposal.clone(), seal };
            if history.approval(&approved.terms).is_err() || history.entries.iter().all(|entry| entry.event != issued) {
                return Ok(Verdict { valid: false, summary: "The workspace's ledger did not issue this receipt.".to_owned(), caveats });
            }
        }
        None => caveats.push(format!(
            "Without its workspace's ledger, only the approval and the diff rest on a signature. Check that {} is the key of {}.",
            fingerprint(&approver.public_key),
            approver.name
        )),
    }
    caveats.extend(
        approved
            .is_demo
            .then(|| "It is from the demo, and signed with a throwaway key.".to_owned()),
    );
    let summary = format!(
        "{} signed {} on {}, and no file has changed since.",
        approver.name,
        approved.terms.proposal,
        approved.signed_at.strftime("%Y-%m-%d")
    );
    Ok(Verdict { valid: true, summary, caveats })
}

fn invalid(error: Error) -> Verdict {
    Verdict { valid: false, summary: error.message, caveats: vec![error.hint] }
}

fn unverified(proposal: &Proposal) -> Error {
    Error::new(
        Code::WrongState,
        format!("{} has no verified rerun on record.", proposal.id),
        "Propose the fix again.",
    )
}

fn write(folder: &Path, receipt: &receipt::Files) -> Result<()> {
    receipt.iter().try_for_each(|(name, content)| {
        files::write(&folder.join(Path::new(name).file_name().unwrap_or_default()), content)
    })
}

/// The template's name ends in `.html`, which turns escaping on.
fn page(record: &Receipt) -> Result<String> {
    let mut templates = minijinja::Environment::new();
    templates.add_filter("amount", |value: f64| words::amount(value));
    let context = serde_json::json!({ "receipt": record, "audit": receipt::audit_commands(&record.approval.by) });
    templates
        .render_named_str(
            receipt::PAGE,
            include_str!("receipt.html"),
            minijinja::value::Serde(&context),
        )
        .map_err(Error::internal)
}
