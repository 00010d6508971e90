//! Issues, exports and verifies receipts.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use countersign_api::{ExportReceipt, Proposal, ProposalStatus, Receipt, ReceiptView, Verdict};
use countersign_base::{Code, Error, Job, Result, files, words};
use countersign_ledger::{
    Author, Event, History, Mandate, Request, Signature, fingerprint,
    receipt::{self, Verified},
};
use countersign_store::Stored;

use super::mandate::shown;
use crate::{
    locks::{Lock, Turn},
    records::{IssuedReceipt, RECEIPTS},
    workspace::Workspace,
};

impl Workspace {
    /// Closes the incident too, unless the proposal is an undo that brings its fault back.
    pub async fn issue_receipt(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<PathBuf> {
        let (history, dispatch) = (self.history().await?, self.dispatch_of(proposal).await?);
        let (charter, mandate) = (history.founded()?, &dispatch.mandate);
        let approvals = match mandate.level {
            Some(_) => mandate.signatures.iter().map(shown).collect(),
            None => proposal.approvals.clone(),
        };
        let (Some(run), Some(verification), Some(undo), Some(approval), Some(true)) = (
            proposal.run.clone(),
            proposal.verification.clone().filter(|verification| verification.passed),
            proposal.undo.clone(),
            approvals.first().cloned(),
            dispatch.held,
        ) else {
            return Err(unverified(proposal));
        };
        let record = Receipt {
            id: proposal.id.clone(),
            workspace: charter.workspace.clone(),
            is_demo: charter.is_demo,
            incident: proposal.incident.clone(),
            title: proposal.title.clone(),
            issued_at: self.now(),
            cause: proposal.cause.clone(),
            evidence: proposal.evidence.clone(),
            steps: proposal.steps.clone(),
            diff: proposal.diff.clone().unwrap_or_default(),
            task: proposal.task.clone(),
            author: proposal.author.clone(),
            autonomy: mandate.level,
            rerun: proposal.rerun.clone(),
            handoff: proposal.handoff.clone(),
            approval,
            approvals,
            run,
            verification,
            undo,
        };
        let record = self.scrubbed(record).await?;
        let (files, seal) = receipt::seal(&record, page(&record)?, record.diff.clone(), mandate);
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
        let _lock = self.lock(Turn::Incidents, job).await?;
        let incident = self.incident(&proposal.incident).await?;
        if (proposal.undoes.is_none() || incident.request.is_some()) && incident.closed.is_none() {
            let basis = match mandate.level {
                Some(level) => format!("under {level}"),
                None => format!("which {} signed", signers(mandate)),
            };
            let done = if incident.request.is_some() { "Carried out" } else { "Mended" };
            let reason = format!("{done} by {} ({}), {basis}.", proposal.id, proposal.title);
            self.close(incident, Author::COUNTERSIGN, reason, batch, job).await?;
        } else {
            self.store.commit(batch).await?;
        }
        self.history().await?;
        Ok(folder)
    }

    pub fn receipt_folder(&self, id: &str) -> PathBuf {
        self.state_path("receipts").join(plain_name(id))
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
            let audit_commands = audit_commands(&receipt);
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
        let folder = Path::new(&request.folder).join(export_name(&issued));
        ensure_new(&folder)?;
        write(&folder, &issued.files)?;
        Ok(folder)
    }

    pub async fn export_receipts(&self, parent: &Path) -> Result<PathBuf> {
        let all = self.store.all(&RECEIPTS).await?;
        if all.is_empty() {
            let hint = "One is issued when a fix has been verified and handed over.";
            return Err(Error::new(Code::NotFound, "There are no receipts yet.", hint));
        }
        let folder = parent.join(format!("receipts-{}", self.now().strftime("%Y-%m-%d")));
        ensure_new(&folder)?;
        all.iter()
            .try_for_each(|issued| write(&folder.join(export_name(issued)), &issued.files))?;
        Ok(folder)
    }

    pub async fn verify_ledger(&self) -> Result<Verdict> {
        let history = match self.history_afresh().await {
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
            .entries()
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
            words::count(history.entries().len(), "event"),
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
            history => verify_folder(folder, Some(&*history?)),
        }
    }
}

fn verify_folder(folder: &Path, history: Option<&History>) -> Result<Verdict> {
    let Verified { proposal, workspace, is_demo, mandate, seal } = match receipt::verify(folder) {
        Err(error) if error.code == Code::BadSignature => return Ok(invalid(error)),
        verified => verified?,
    };
    let is_its_own =
        |history: &&History| history.charter().is_some_and(|it| it.workspace == workspace);
    let mut caveats = Vec::new();
    if let Some(history) = history.filter(is_its_own) {
        let Request { dispatch, seals, .. } = history.request(&proposal);
        if dispatch.as_ref().is_none_or(|it| it.mandate != mandate) || !seals.contains(&seal) {
            let summary = "The workspace's ledger did not issue this receipt.".to_owned();
            return Ok(Verdict { valid: false, summary, caveats });
        }
    } else {
        let signed =
            if mandate.level.is_some() { "level rests" } else { "approval and the diff rest" };
        let keys = mandate.signatures.iter().map(|Signature { by, .. }| {
            format!("{} is the key of {}", fingerprint(&by.public_key), by.name)
        });
        caveats.push(format!(
            "Without its workspace's ledger, only the {signed} on a signature. Check that {}.",
            words::list(keys)
        ));
    }
    caveats.extend(
        is_demo.then(|| "It is from the demo, and signed with a throwaway key.".to_owned()),
    );
    let day =
        mandate.signatures.last().map(|last| last.at).unwrap_or_default().strftime("%Y-%m-%d");
    let signers = signers(&mandate);
    let summary = match mandate.level {
        None => format!("{signers} signed {proposal} on {day}"),
        Some(level) => format!("{proposal} ran under {level}, which {signers} signed for on {day}"),
    };
    Ok(Verdict { valid: true, summary: summary + ", and no file has changed since.", caveats })
}

fn signers(mandate: &Mandate) -> String {
    let names: BTreeSet<_> =
        mandate.signatures.iter().map(|signature| &signature.by.name).collect();
    words::list(names)
}

fn audit_commands(record: &Receipt) -> Vec<String> {
    receipt::audit_commands(record.approvals.iter().map(|approval| &approval.by), record.autonomy)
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

fn ensure_new(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let message = format!("{} exists already.", folder.display());
    Err(Error::new(Code::Conflict, message, "Move it away, or choose another folder."))
}

fn export_name(issued: &Stored<IssuedReceipt>) -> String {
    format!("receipt-{}", plain_name(&issued.key))
}

/// An id comes from the store, which others can write, and must not lead out of a folder.
fn plain_name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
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
    let context = serde_json::json!({ "receipt": record, "audit": audit_commands(record) });
    templates
        .render_named_str(
            receipt::PAGE,
            include_str!("receipt.html"),
            minijinja::value::Serde(&context),
        )
        .map_err(Error::internal)
}
