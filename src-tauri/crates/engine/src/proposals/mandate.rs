//! What the ledger says of a proposal, and what only this machine can check before it acts.

use countersign_api::{Approval, Checkout, Proposal, ProposalStatus};
use countersign_base::{Code, Digest, Error, Job, Result, words};
use countersign_graph::Graph;
use countersign_import_dbt::Project;
use countersign_ledger::{
    Act, FileTerms, History, Mandate, Quorum, RunTerms, Signature, TaskTerms, Terms, UndoTerms,
    fingerprint,
};
use countersign_repair::diff;
use jiff::Timestamp;

use super::{is_open, scope};
use crate::{host::blocking, workspace::Workspace};

/// Worked out from the files and commands that would be used, and never taken from a stored digest.
pub(super) fn terms(proposal: &Proposal) -> Terms {
    let hash = |content: &Option<String>| content.as_ref().map(Digest::of);
    let files = proposal.changes.iter().map(|file| FileTerms {
        path: file.path.clone(),
        before: hash(&file.before),
        after: hash(&file.after),
    });
    let undo = proposal.undo.as_ref();
    Terms {
        proposal: proposal.id.clone(),
        incident: proposal.incident.clone(),
        author: proposal.author.clone(),
        coauthors: proposal.coauthors.clone(),
        class: proposal.cause.kind.name().to_owned(),
        undoes: proposal.undoes.clone(),
        assets: proposal.assets.clone(),
        expires_at: proposal.expires_at,
        diff_sha256: Digest::of(diff::unified(&proposal.changes)),
        files: files.collect(),
        rerun: proposal.rerun.commands.clone(),
        undo: UndoTerms {
            diff_sha256: Digest::of(undo.map_or("", |undo| &undo.diff)),
            rerun: undo.map(|undo| undo.rerun.commands.clone()).unwrap_or_default(),
        },
        task: proposal.task.as_ref().map(|task| TaskTerms {
            outcome: task.outcome.clone(),
            connection: task.connection.clone(),
            statements: task.statements.clone(),
            undo: task.undo.clone(),
            goal_sha256: Digest::of(serde_json::to_string(&task.goal).unwrap_or_default()),
        }),
        run: proposal.rerun.binding.as_ref().map(|binding| {
            let plan =
                (&binding.steps, &binding.skipped_tests, undo.map(|undo| undo.rerun.steps()));
            RunTerms {
                target: binding.target.clone(),
                code_sha256: Digest::of(serde_json::to_string(&binding.code).unwrap_or_default()),
                plan_sha256: Digest::of(serde_json::to_string(&plan).unwrap_or_default()),
            }
        }),
    }
}

/// The terms, provided that they are what the proposal shows its reviewer.
pub(super) fn intact_terms(proposal: &Proposal) -> Result<Terms> {
    let terms = terms(proposal);
    let shown = Digest::of(proposal.diff.as_deref().unwrap_or_default());
    if terms.digest() != proposal.digest || shown != terms.diff_sha256 {
        return Err(altered(proposal));
    }
    Ok(terms)
}

pub(crate) fn is_intact(proposal: &Proposal) -> bool {
    intact_terms(proposal).is_ok()
}

/// Whether the ledger has this very proposal carried out and verified, whatever its record says.
pub(crate) fn has_verified(proposal: &Proposal, history: &History) -> bool {
    let dispatch = history.request(&proposal.id).dispatch.as_ref();
    dispatch.is_some_and(|it| it.held == Some(true) && it.terms == terms(proposal))
}

/// Whether any owner ever signed it.
pub(crate) fn was_signed(proposal: &Proposal, history: &History) -> bool {
    !history.request(&proposal.id).approvals.is_empty()
}

pub(super) fn altered(proposal: &Proposal) -> Error {
    Error::new(
        Code::DigestMismatch,
        format!("{} was altered in the store after it was written.", proposal.id),
        "Propose the fix again, and find out who can write the store.",
    )
}

/// Who has signed is always read from the ledger, so editing a record approves nothing.
pub(super) fn read_standing(proposal: &mut Proposal, history: &History, now: Timestamp) {
    let request = history.request(&proposal.id);
    let shown = |signature: &Signature| {
        let given = request.approvals.iter().find(|given| given.signature == *signature);
        Approval { expires_at: given.map(|given| given.expires_at), ..shown(signature) }
    };
    (proposal.approvals, proposal.quorums, proposal.autonomy) = Default::default();
    if let Some(dispatch) = &request.dispatch {
        proposal.autonomy = dispatch.mandate.level;
        if proposal.autonomy.is_none() {
            proposal.approvals = dispatch.mandate.signatures.iter().map(shown).collect();
        }
    }
    for run in proposal.run.iter_mut().chain(&mut proposal.rollback) {
        run.link = request.links.get(&run.id).cloned().flatten();
    }
    if is_open(proposal) && now >= proposal.expires_at {
        proposal.status = ProposalStatus::Expired;
    } else if is_open(proposal) {
        let terms = terms(proposal);
        let standing = history.standing_approvals(&terms, now);
        proposal.approvals = standing.map(|given| shown(&given.signature)).collect();
        proposal.quorums = history.quorums(&terms, now);
        proposal.autonomy = history.unsigned_level(&terms);
        let is_signed = proposal.quorums.iter().all(Quorum::is_met);
        proposal.status =
            if is_signed { ProposalStatus::Approved } else { ProposalStatus::Pending };
    }
    proposal.approval = proposal.approvals.first().cloned();
}

pub(super) fn shown(signature: &Signature) -> Approval {
    Approval {
        by: signature.by.clone(),
        fingerprint: fingerprint(&signature.by.public_key),
        at: signature.at,
        expires_at: None,
    }
}

impl Workspace {
    /// The ledger's consent to `act`, and this machine's own.
    pub fn mandate(
        &self,
        history: &History,
        proposal: &Proposal,
        act: Act,
        manifest: &Graph,
    ) -> Result<Mandate> {
        let terms = intact_terms(proposal)?;
        let mandate = history.authorise(&terms, act, self.now())?;
        if mandate.level.is_some() && !self.has_derived(proposal) {
            let message = format!("This machine did not write {} itself.", proposal.id);
            return Err(Error::new(Code::BadSignature, message, "Have an owner sign it."));
        }
        let domains = &history.policy().domains;
        let touched = match (&proposal.task, act) {
            (Some(task), Act::AskedRerun | Act::UnaskedRerun) => {
                // Once merged, a model that the diff disables is no longer in the manifest.
                let is_ahead =
                    self.checkout(proposal) != Checkout::Merged && !proposal.changes.is_empty();
                let edited = is_ahead.then(|| scope::targets(manifest, &proposal.changes, &[]));
                edited.into_iter().flatten().chain(scope::of_goal(manifest, &task.goal)).collect()
            }
            _ => scope::targets(manifest, &proposal.changes, &terms.rerun),
        };
        // A goal that names no table has none whose owner could have been passed over.
        let mut missing = if touched.is_empty() && proposal.task.is_some() {
            Vec::new()
        } else {
            domains.of(&touched)
        };
        let asked = domains.of(&terms.assets);
        missing.retain(|domain| !asked.contains(domain));
        if missing.is_empty() {
            return Ok(mandate);
        }
        let names = words::list(missing.iter().map(|domain| &domain.name));
        Err(Error::new(
            Code::NotAnOwner,
            format!("{} also touches {names}, whose owners were not asked.", proposal.id),
            "Reject it, and propose the fix again.",
        ))
    }

    /// dbt's graph from this machine's own files, since whoever writes the store can edit its copy.
    pub async fn manifest(&self, job: &Job) -> Result<Graph> {
        let Some(folder) = self.config()?.artifacts() else {
            return Ok(Graph::default());
        };
        job.unless_cancelled(blocking(move || {
            Ok(Graph::build(vec![Project::read(&folder)?.untraced()], Vec::new()))
        }))
        .await
    }

    /// Whether this machine worked these very terms out. A level runs nothing else, because a
    /// proposal in the store can name any author.
    pub fn has_derived(&self, proposal: &Proposal) -> bool {
        self.host.data_dir.join(derived_file(proposal)).exists()
    }

    pub(super) fn note_derived(&self, proposal: &Proposal) {
        // Without the note, the fix waits for a signature like any other.
        self.host.remember(&derived_file(proposal), &proposal.id).ok();
    }
}

fn derived_file(proposal: &Proposal) -> String {
    format!("derived/{}.json", terms(proposal).digest())
}
