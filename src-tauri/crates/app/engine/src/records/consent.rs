//! What a signature on a proposal covers, and what the ledger says of it.

use countersign_api::Approval;
use countersign_base::{Code, Digest, Error, Result};
use countersign_ledger::{
    Authorization, History, Quorum, Signature, SignedFile, SignedPayload, SignedRun, SignedTask,
    SignedUndo, fingerprint,
};
use countersign_repair::diff;
use countersign_workflow::proposal::Event as ProposalEvent;
use jiff::Timestamp;

use super::proposal::{Consent, Proposal};

/// Worked out from the files and commands that would be used, and never taken from a stored digest.
pub fn terms(proposal: &Proposal) -> SignedPayload {
    let hash = |content: &Option<String>| content.as_ref().map(Digest::of);
    let files = proposal.files().iter().map(|file| SignedFile {
        path: file.path.clone(),
        before: hash(&file.before),
        after: hash(&file.after),
    });
    let undo = proposal.undo();
    SignedPayload {
        proposal: proposal.id.clone(),
        incident: proposal.incident.clone(),
        author: proposal.author.clone(),
        coauthors: proposal.coauthors.clone(),
        class: proposal.class().to_owned(),
        undoes: proposal.undoes.clone(),
        assets: proposal.assets.clone(),
        expires_at: proposal.expires_at,
        diff_sha256: Digest::of(diff::unified(proposal.files())),
        files: files.collect(),
        rerun: proposal.rerun().commands.clone(),
        undo: SignedUndo {
            diff_sha256: Digest::of(undo.map_or("", |undo| &undo.diff)),
            rerun: undo.map(|undo| undo.rerun.commands.clone()).unwrap_or_default(),
        },
        project: Some(proposal.project.clone()).filter(|it| !it.is_empty()),
        task: proposal.task().map(|task| SignedTask {
            outcome: task.outcome.clone(),
            connection: task.connection.clone(),
            statements: task.statements.clone(),
            undo: task.undo.clone(),
            goal_sha256: Digest::of(serde_json::to_string(&task.goal).unwrap_or_default()),
        }),
        run: proposal.rerun().binding.as_ref().map(|binding| {
            let plan =
                (&binding.steps, &binding.skipped_tests, undo.map(|undo| undo.rerun.steps()));
            SignedRun {
                target: binding.target.clone(),
                code_sha256: Digest::of(serde_json::to_string(&binding.code).unwrap_or_default()),
                plan_sha256: Digest::of(serde_json::to_string(&plan).unwrap_or_default()),
            }
        }),
    }
}

/// The terms, provided that they are those that it was filed with.
pub fn intact_terms(proposal: &Proposal) -> Result<SignedPayload> {
    let terms = terms(proposal);
    if terms.digest() != proposal.digest {
        return Err(altered(proposal));
    }
    Ok(terms)
}

pub(crate) fn is_intact(proposal: &Proposal) -> bool {
    intact_terms(proposal).is_ok()
}

/// Whether the ledger has this very proposal carried out and verified, whatever its record says.
pub(crate) fn has_verified(proposal: &Proposal, history: &History) -> bool {
    let dispatch = history.proposal(&proposal.id).dispatch.as_ref();
    dispatch.is_some_and(|it| it.held == Some(true) && it.terms == terms(proposal))
}

/// Whether any owner ever signed it.
pub(crate) fn was_signed(proposal: &Proposal, history: &History) -> bool {
    !history.proposal(&proposal.id).approvals.is_empty()
}

pub fn altered(proposal: &Proposal) -> Error {
    Error::new(
        Code::DigestMismatch,
        format!("{} was altered in the store after it was written.", proposal.id),
        "Propose the fix again, and find out who can write the store.",
    )
}

pub fn shown(signature: &Signature) -> Approval {
    Approval {
        by: signature.by.clone(),
        fingerprint: fingerprint(&signature.by.public_key),
        at: signature.at,
        expires_at: None,
    }
}

/// Brings in its signatures and its level, and with them its status.
pub fn read_consent(proposal: &mut Proposal, history: &History, now: Timestamp) -> Result<()> {
    let known = history.proposal(&proposal.id);
    let shown = |signature: &Signature| {
        let given = known.approvals.iter().find(|given| given.signature == *signature);
        Approval { expires_at: given.map(|given| given.expires_at), ..shown(signature) }
    };
    let (mut consent, has_expired) = (Consent::default(), now >= proposal.expires_at);
    if let Some(Authorization { level, signatures }) =
        known.dispatch.as_ref().map(|it| &it.authorization)
    {
        consent.level = *level;
        consent.approvals = signatures.iter().filter(|_| level.is_none()).map(shown).collect();
    }
    for run in proposal.run.iter_mut().chain(&mut proposal.rollback) {
        run.link = known.links.get(&run.id).cloned().flatten();
    }
    if proposal.is_open() && !has_expired {
        let terms = terms(proposal);
        let approvals =
            history.standing_approvals(&terms, now).map(|given| shown(&given.signature));
        let (quorums, level) = (history.quorums(&terms, now), history.unsigned_level(&terms));
        consent = Consent { approvals: approvals.collect(), quorums, level };
    }
    let has_quorum = consent.quorums.iter().all(Quorum::is_met);
    proposal.consent = consent;
    proposal.apply(ProposalEvent::Counted { has_quorum, has_expired })
}
