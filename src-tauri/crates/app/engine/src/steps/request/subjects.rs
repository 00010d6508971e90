//! What has been asked about each column, saving, wave and BI source.

use std::collections::HashMap;

use countersign_api::{Goal, ProposalSummary};
use countersign_base::Result;
use countersign_graph::AssetId;
use countersign_store::Stored;

use super::Requests;
use crate::records::{Proposal, REQUESTS, has_verified};

/// The proposals of the requests about each subject, oldest first, each with whether it has verified.
pub(crate) struct Subjects(HashMap<String, Vec<(Proposal, bool)>>);

impl Subjects {
    pub fn latest(&self, subject: &str) -> Option<&Proposal> {
        Some(&self.0.get(subject)?.last()?.0)
    }

    pub fn summary(&self, subject: &str) -> Option<ProposalSummary> {
        self.latest(subject).map(Proposal::summary)
    }

    /// The proposal that is on its way, which asking again gives back.
    pub fn in_hand(&self, subject: &str) -> Option<&Proposal> {
        self.latest(subject).filter(|it| it.status.is_under_way())
    }

    /// Whether the ledger has a wave or a clearance carried out, and not taken back since.
    pub fn is_done(&self, subject: &str) -> bool {
        let mut proposals = self.0.get(subject).into_iter().flatten();
        proposals
            .rfind(|(_, has_verified)| *has_verified)
            .is_some_and(|(last, _)| last.undoes.is_none())
    }
}

impl Requests {
    pub async fn subjects(&self) -> Result<Subjects> {
        let (history, mut requests) =
            (self.ledger.history_to_show().await?, self.store.all(&REQUESTS).await?);
        // A mask that was put back by hand is the signed one again, and is still watched.
        requests.retain(|it| !it.is_for_a_lost_mask() || it.closed.iter().all(|it| !it.recovered));
        let subjects: HashMap<_, _> =
            requests.iter().filter_map(|it| Some((&it.key, it.ask.subject.as_ref()?))).collect();
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for Stored { value: proposal, .. } in self.records.proposals_of(&requests).await? {
            // A request's own subject is not signed, so it can make nothing count as done.
            let signed = proposal.task().and_then(|task| migration_subject(&task.goal));
            let counts = (signed.is_some() || proposal.undoes.is_some())
                && has_verified(&proposal, &history);
            if let Some(subject) =
                signed.or_else(|| subjects.get(&proposal.incident).map(|it| (*it).clone()))
            {
                found.entry(subject).or_default().push((proposal, counts));
            }
        }
        Ok(Subjects(found))
    }
}

pub fn wave_subject(migration: &str, wave: usize) -> String {
    format!("{migration} wave {wave}")
}

pub fn source_subject(migration: &str, source: &AssetId) -> String {
    format!("{migration} source {source}")
}

pub(crate) fn migration_subject(goal: &Goal) -> Option<String> {
    match goal {
        Goal::Moved { migration, wave, .. } => Some(wave_subject(migration, *wave)),
        Goal::Cleared { migration, source, .. } => Some(source_subject(migration, source)),
        _ => None,
    }
}
