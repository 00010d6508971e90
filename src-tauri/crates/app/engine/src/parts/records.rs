//! Finds incidents, requests and proposals. Only the lists of everything grow with the history.

use std::{cmp::Reverse, sync::Arc};

use countersign_api::{Goal, IncidentSummary, ProposalStatus, ProposalSummary, RequestKind};
use countersign_base::{Code, Error, Job, Result};
use countersign_graph::AssetId;
use countersign_ledger::{Author, Event};
use countersign_spend::SpendGoal;
use countersign_store::{Batch, Collection, Select, Store, Stored};
use countersign_workflow::proposal::Event as ProposalEvent;
use serde::de::DeserializeOwned;

use super::{
    env::Env,
    locks::{Lock, LockOn, Locks},
};
use crate::{
    parts::ledger::Ledger,
    records::{
        HEADINGS, INCIDENTS, Incident, OPEN, PROPOSALS, Proposal, REQUESTS, Request, UNDER_WAY,
        WorkItem, read_consent,
    },
    refusals::wrong_state,
};

pub struct Records {
    pub store: Store,
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
}

impl Records {
    /// The record whose id a person typed. `noun` is also the command that lists them, less its `s`.
    pub async fn find<T: DeserializeOwned>(
        &self,
        collection: &Collection<T>,
        noun: &str,
        id: &str,
    ) -> Result<Stored<T>> {
        self.store.get(collection, &id.trim().to_lowercase()).await?.ok_or_else(|| {
            let hint = format!("List them with `countersign {noun}s`.");
            Error::new(Code::NotFound, format!("There is no {noun} called \"{id}\"."), hint)
        })
    }

    /// The most severe first.
    pub async fn incidents(&self, include_closed: bool) -> Result<Vec<IncidentSummary>> {
        let mut all = self
            .store
            .select(&INCIDENTS, if include_closed { Select::All } else { Select::Status(OPEN) })
            .await?;
        all.sort_by_key(|it| (it.closed.is_some(), Reverse((it.severity, it.opened_at))));
        Ok(all.iter().map(|incident| incident.summary()).collect())
    }

    pub async fn open_incidents(&self) -> Result<Vec<Stored<Incident>>> {
        self.store.select(&INCIDENTS, Select::Status(OPEN)).await
    }

    pub async fn open_requests(&self) -> Result<Vec<Stored<Request>>> {
        self.store.select(&REQUESTS, Select::Status(OPEN)).await
    }

    /// All that is in the inbox, oldest first.
    pub async fn open_items(&self) -> Result<Vec<WorkItem>> {
        let mut items =
            Vec::from_iter(self.open_incidents().await?.into_iter().map(WorkItem::Incident));
        items.extend(self.open_requests().await?.into_iter().map(WorkItem::Request));
        items.sort_by_key(|item| number(item.id()));
        Ok(items)
    }

    pub async fn incident(&self, id: &str) -> Result<Stored<Incident>> {
        self.find(&INCIDENTS, "incident", id).await
    }

    pub async fn item(&self, id: &str) -> Result<WorkItem> {
        match id.trim().to_lowercase().starts_with("req-") {
            true => self.find(&REQUESTS, "incident", id).await.map(WorkItem::Request),
            false => self.incident(id).await.map(WorkItem::Incident),
        }
    }

    pub async fn open_item(&self, id: &str) -> Result<WorkItem> {
        let item = self.item(id).await?;
        match item.closed() {
            Some(closure) => Err(wrong_state(
                format!("{} is closed: {}", item.id(), closure.reason),
                "If the fault is back, the next check reopens it or opens a new one.",
            )),
            None => Ok(item),
        }
    }

    /// For work on the incident or the request whose id a person typed.
    pub async fn lock_item(&self, id: &str, job: &Job) -> Result<Lock> {
        self.locks.lock(LockOn::of(&self.item(id).await?), job).await
    }

    /// Oldest first, each with what the ledger says of it.
    pub async fn proposals(&self, select: Select<'_>) -> Result<Vec<Stored<Proposal>>> {
        let mut proposals = self.store.select(&PROPOSALS, select).await?;
        if !proposals.is_empty() {
            let history = self.ledger.history_to_show().await?;
            proposals.iter_mut().try_for_each(|it| read_consent(it, &history, self.env.now()))?;
        }
        Ok(proposals)
    }

    /// Some may have expired since they were stored.
    pub async fn proposals_under_way(&self) -> Result<Vec<Stored<Proposal>>> {
        self.proposals(Select::Status(UNDER_WAY)).await
    }

    /// Oldest first.
    pub async fn proposals_of(
        &self,
        requests: &[Stored<Request>],
    ) -> Result<Vec<Stored<Proposal>>> {
        let mut proposals = Vec::new();
        for request in requests {
            proposals.extend(self.proposals(Select::Parent(&request.key)).await?);
        }
        proposals.sort_by_key(|proposal| number(&proposal.key));
        Ok(proposals)
    }

    pub async fn proposal(&self, id: &str) -> Result<Stored<Proposal>> {
        let mut proposal = self.find(&PROPOSALS, "proposal", id).await?;
        read_consent(&mut proposal, &*self.ledger.history_to_show().await?, self.env.now())?;
        Ok(proposal)
    }

    pub async fn latest_proposal(&self, item: &str) -> Result<Option<Stored<Proposal>>> {
        Ok(self.proposals(Select::NewestOf(item)).await?.pop())
    }

    /// Newest first. Only one that is open is read whole, to count its signatures.
    pub async fn summaries(&self, select: Select<'_>) -> Result<Vec<ProposalSummary>> {
        let mut summaries = Vec::new();
        for heading in self.store.select(&HEADINGS, select).await?.into_iter().rev() {
            summaries.push(match heading.status.is_open() {
                true => self.proposal(&heading.key).await?.summary(),
                false => heading.value.summary(),
            });
        }
        Ok(summaries)
    }

    /// Withdraws the item's proposal, unless it has been run or turned down.
    pub async fn supersede_proposal(&self, item: &str, batch: &mut Batch) -> Result<()> {
        let Some(mut proposal) = self.latest_proposal(item).await? else { return Ok(()) };
        // Logged without any signature too, because one may be on its way.
        if proposal.is_open() {
            let void = if proposal.consent.approvals.is_empty() {
                ""
            } else {
                ", and its signatures no longer count"
            };
            let (summary, event) = (
                format!("Withdrew {}{void}", proposal.id),
                Event::Withdrawn { proposal: proposal.id.clone() },
            );
            batch.log(self.env.about(&proposal, Author::COUNTERSIGN, summary, event));
        }
        // One that has expired is saved as such, so that it is no longer selected as under way.
        match proposal.apply(ProposalEvent::Withdrawn).is_ok()
            || proposal.status == ProposalStatus::Expired
        {
            true => batch.save(&mut proposal),
            false => Ok(()),
        }
    }

    /// Each with the model that it would remove.
    pub async fn open_retirements(&self) -> Result<Vec<(Stored<Proposal>, AssetId)>> {
        let mut found = Vec::new();
        for request in
            self.open_requests().await?.iter().filter(|it| it.ask.kind == RequestKind::Spend)
        {
            if let Some(open) = self.latest_proposal(&request.id).await?.filter(|it| it.is_open())
                && let Some(Goal::Saved { saving: SpendGoal::Retired { model, .. } }) =
                    open.goal().cloned()
            {
                found.push((open, model));
            }
        }
        Ok(found)
    }

    /// Ends a signed fix that may not run as it was signed.
    pub async fn withdraw(&self, proposal: &mut Stored<Proposal>, reason: &str) -> Result<()> {
        proposal.apply(ProposalEvent::Withdrawn)?;
        proposal.rejection = Some(reason.to_owned());
        let summary =
            format!("Withdrew {}, and its signatures no longer count. {reason}", proposal.id);
        let event = Event::Withdrawn { proposal: proposal.id.clone() };
        self.ledger
            .commit_and_pin(self.env.step(proposal, Author::COUNTERSIGN, summary, event)?)
            .await
    }
}

fn number(id: &str) -> Option<u64> {
    id.rsplit('-').next()?.parse().ok()
}
