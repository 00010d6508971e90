//! Lists, exports and verifies receipts.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use countersign_api::{ExportReceipt, Receipt, ReceiptView, Verdict};
use countersign_base::{Code, Error, Result, files, words};
use countersign_ledger::{
    Authorization, Event, History, ProposalHistory, Signature, fingerprint,
    receipt::{self, Verified},
};
use countersign_store::Stored;

use super::Handoffs;
use crate::{
    folders::from_home,
    records::{IssuedReceipt, RECEIPTS},
};

impl Handoffs {
    pub fn receipt_folder(&self, id: &str) -> PathBuf {
        self.env.state_path("receipts").join(plain_name(id))
    }

    pub async fn receipts(&self) -> Result<Vec<ReceiptView>> {
        let history = self.ledger.history().await;
        let mut views = Vec::new();
        for issued in self.store.all(&RECEIPTS).await? {
            let folder = self.receipt_folder(&issued.key);
            if !folder.exists() {
                write_receipt(&folder, &issued.files)?;
            }
            let verdict = history
                .as_ref()
                .map_err(Error::clone)
                .and_then(|history| verify_one(&folder, Some(history)));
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
        let issued = self.records.find(&RECEIPTS, "receipt", &request.proposal).await?;
        let folder = from_home(Path::new(&request.folder)).join(export_name(&issued));
        ensure_new(&folder)?;
        write_receipt(&folder, &issued.files)?;
        Ok(folder)
    }

    pub async fn export_receipts(&self, parent: &Path) -> Result<PathBuf> {
        let all = self.store.all(&RECEIPTS).await?;
        if all.is_empty() {
            let hint = "One is issued when a fix has been verified and handed over.";
            return Err(Error::new(Code::NotFound, "There are no receipts yet.", hint));
        }
        let folder =
            from_home(parent).join(format!("receipts-{}", self.env.now().strftime("%Y-%m-%d")));
        ensure_new(&folder)?;
        all.iter().try_for_each(|issued| {
            write_receipt(&folder.join(export_name(issued)), &issued.files)
        })?;
        Ok(folder)
    }

    pub async fn verify_ledger(&self) -> Result<Verdict> {
        let history = match self.ledger.history_afresh().await {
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
        let entries = self.ledger.entries_after(0, &history).await?;
        let issued = entries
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
            words::count(history.length(), "event"),
            words::count(issued, "valid receipt")
        );
        let caveats = history
            .genesis()
            .is_none()
            .then(|| "It has no owner yet, so nothing in it is signed.".to_owned());
        Ok(Verdict { valid: true, summary, caveats: caveats.into_iter().collect() })
    }

    /// With this workspace open, which may or may not be the receipt's.
    pub async fn verify_receipt(&self, folder: &Path) -> Result<Verdict> {
        match self.ledger.history_afresh().await {
            Err(error) if error.code == Code::LedgerBroken => Ok(invalid(error)),
            history => verify_folder(folder, Some(&*history?)),
        }
    }
}

/// One receipt, or a folder that holds only receipts.
pub fn verify_folder(folder: &Path, history: Option<&History>) -> Result<Verdict> {
    let folder = from_home(folder);
    let inside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut receipts = Vec::from_iter(inside.filter(|it| it.is_dir()));
    if folder.join("receipt.json").exists()
        || !receipts.iter().any(|it| it.join("receipt.json").exists())
    {
        return verify_one(&folder, history);
    }
    receipts.sort();
    let mut caveats = BTreeSet::new();
    for receipt in &receipts {
        let verdict = verify_one(receipt, history).unwrap_or_else(invalid);
        if !verdict.valid {
            let name = receipt.file_name().unwrap_or_default().display();
            return Ok(Verdict {
                summary: format!("{name} does not verify. {}", verdict.summary),
                ..verdict
            });
        }
        caveats.extend(verdict.caveats);
    }
    let summary = format!(
        "The folder holds {}, and no file has changed.",
        words::count(receipts.len(), "valid receipt")
    );
    Ok(Verdict { valid: true, summary, caveats: caveats.into_iter().collect() })
}

fn verify_one(folder: &Path, history: Option<&History>) -> Result<Verdict> {
    let Verified { proposal, workspace, is_demo, authorization, seal } =
        match receipt::verify(folder) {
            Err(error) if error.code == Code::BadSignature => return Ok(invalid(error)),
            verified => verified?,
        };
    let is_its_own =
        |history: &&History| history.genesis().is_some_and(|it| it.workspace == workspace);
    let mut caveats = Vec::new();
    if let Some(history) = history.filter(is_its_own) {
        let ProposalHistory { dispatch, seals, .. } = history.proposal(&proposal);
        if dispatch.as_ref().is_none_or(|it| it.authorization != authorization)
            || !seals.contains(&seal)
        {
            let summary = "The workspace's ledger did not issue this receipt.".to_owned();
            return Ok(Verdict { valid: false, summary, caveats });
        }
    } else {
        let signed = if authorization.level.is_some() {
            "level rests"
        } else {
            "approval and the diff rest"
        };
        let keys = authorization.signatures.iter().map(|Signature { by, .. }| {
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
    let day = authorization
        .signatures
        .last()
        .map(|last| last.at)
        .unwrap_or_default()
        .strftime("%Y-%m-%d");
    let signers = signers(&authorization);
    let summary = match authorization.level {
        None => format!("{signers} signed {proposal} on {day}"),
        Some(level) => format!("{proposal} ran under {level}, which {signers} signed for on {day}"),
    };
    Ok(Verdict { valid: true, summary: summary + ", and no file has changed since.", caveats })
}

pub fn signers(authorization: &Authorization) -> String {
    let names: BTreeSet<_> =
        authorization.signatures.iter().map(|signature| &signature.by.name).collect();
    words::list(names)
}

pub fn audit_commands(record: &Receipt) -> Vec<String> {
    receipt::audit_commands(record.approvals.iter().map(|approval| &approval.by), record.autonomy)
}

fn invalid(error: Error) -> Verdict {
    Verdict { valid: false, summary: error.message, caveats: vec![error.hint] }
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

pub fn write_receipt(folder: &Path, receipt: &receipt::Files) -> Result<()> {
    receipt.iter().try_for_each(|(name, content)| {
        files::write(&folder.join(Path::new(name).file_name().unwrap_or_default()), content)
    })
}
