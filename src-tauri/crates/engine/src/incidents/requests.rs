//! A request stands where an incident would, so that it has the same timeline, inbox and receipt.

use std::collections::HashMap;

use countersign_api::{ChangeRequest, Incident, Proposal, ProposalStatus, ProposalSummary};
use countersign_base::{Code, Error, Result, words};
use countersign_graph::AssetId;
use countersign_repair::{Cause, CauseKind, Diagnosis};
use countersign_store::Stored;

use crate::{
    proposals::{has_verified, is_open},
    records::INCIDENTS,
    tasks::migration_subject,
    workspace::Workspace,
};

/// For an agent, which could otherwise flood the inbox.
const MAX_OPEN_REQUESTS: usize = 20;
const MAX_TITLE_CHARS: usize = 120;

pub(crate) struct Asked {
    pub kind: CauseKind,
    pub subject: Option<String>,
    pub title: String,
    pub reason: String,
    pub by: String,
    /// Where its note is left.
    pub asset: AssetId,
    /// What it rebuilds.
    pub models: Vec<AssetId>,
}

/// The proposals of the requests about each subject, oldest first, each with whether it has verified.
pub(crate) struct Subjects(HashMap<String, Vec<(Proposal, bool)>>);

impl Asked {
    pub fn title(text: &str) -> String {
        words::one_line(text).chars().take(MAX_TITLE_CHARS).collect()
    }

    pub fn cause(&self) -> Cause {
        let (days, segments) = Default::default();
        let (asset, summary) = (self.asset.clone(), self.reason.clone());
        Cause { kind: self.kind, asset, rows: None, summary, days, segments, explains: None }
    }
}

impl Subjects {
    pub fn latest(&self, subject: &str) -> Option<&Proposal> {
        Some(&self.0.get(subject)?.last()?.0)
    }

    pub fn summary(&self, subject: &str) -> Option<ProposalSummary> {
        self.latest(subject).map(Proposal::summary)
    }

    /// The proposal that is on its way, which asking again gives back.
    pub fn in_hand(&self, subject: &str) -> Option<&Proposal> {
        self.latest(subject).filter(|it| {
            is_open(it)
                || matches!(it.status, ProposalStatus::Running | ProposalStatus::AwaitingHandoff)
        })
    }

    /// Whether the ledger has a wave or a clearance carried out, and not taken back since.
    pub fn is_done(&self, subject: &str) -> bool {
        let mut proposals = self.0.get(subject).into_iter().flatten();
        proposals
            .rfind(|(_, has_verified)| *has_verified)
            .is_some_and(|(last, _)| last.undoes.is_none())
    }
}

impl Workspace {
    pub async fn open_requests(&self) -> Result<Vec<Stored<Incident>>> {
        self.incidents_where(|it| it.request.is_some() && it.closed.is_none()).await
    }

    pub async fn subjects(&self) -> Result<Subjects> {
        let (history, incidents) =
            (self.history_to_show().await?, self.store.all(&INCIDENTS).await?);
        let subjects: HashMap<_, _> = incidents
            .iter()
            .filter_map(|it| Some((&it.key, it.request.as_ref()?.subject.as_ref()?)))
            .collect();
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for Stored { value: proposal, .. } in self.proposals().await? {
            // A request's own subject is not signed, so it can make nothing count as done.
            let signed = proposal.task.as_ref().and_then(|task| migration_subject(&task.goal));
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

    /// Not saved yet. It takes the place of `earlier`, or of an open request about the same subject.
    pub async fn request(
        &self,
        earlier: Option<Stored<Incident>>,
        asked: Asked,
    ) -> Result<Stored<Incident>> {
        let open = self.open_requests().await?;
        let is_the_same = |it: &&Stored<Incident>| {
            asked.subject.is_some()
                && it.request.iter().any(|request| request.subject == asked.subject)
        };
        let mut request = match earlier.or_else(|| open.iter().find(is_the_same).cloned()) {
            Some(earlier) => earlier,
            None if open.len() < MAX_OPEN_REQUESTS || self.host.agent.is_none() => {
                self.blank_incident(format!("req-{}", self.store.count(&INCIDENTS).await? + 1))
            }
            None => {
                let message = format!("{} requests are open already.", open.len());
                return Err(Error::new(
                    Code::TooLarge,
                    message,
                    "Wait until some are signed or rejected.",
                ));
            }
        };
        request.diagnosis = Some(Diagnosis {
            cause: asked.cause(),
            note: Vec::new(),
            side_findings: Vec::new(),
            evidence: Vec::new(),
            at: self.now(),
        });
        let Asked { title, by, models, subject, .. } = asked;
        (request.title, request.request) = (title, Some(ChangeRequest { by, models, subject }));
        Ok(request)
    }
}
