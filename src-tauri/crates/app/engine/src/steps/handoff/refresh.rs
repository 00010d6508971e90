//! Learns that the BI tools have been refreshed: from their owners, or from their servers.

use countersign_api::{ConfirmHandoff, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_connection::Role;
use countersign_graph::Tool;
use countersign_handoff::{Confirmation, Handoff, HandoffAction};
use countersign_integrations::bi::{self, Holder, Sighting};
use countersign_ledger::{Author, Event};
use countersign_store::Stored;
use jiff::Timestamp;

use super::Handoffs;
use crate::{
    parts::locks::Lock,
    records::{Proposal, STALE_CACHES},
    refusals::typed_text,
};

impl Handoffs {
    /// Confirms each handoff whose server shows a refresh since the rerun. A server that does not
    /// answer is shown as failing, and the handoff goes on waiting.
    pub async fn look_for_refreshes(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        job: &Job,
    ) -> Result<()> {
        let Some(rerun_at) = proposal.run.as_ref().and_then(|run| run.finished_at) else {
            return Ok(());
        };
        for (name, entry) in self.env.config()?.with_role(Role::Bi) {
            let tool = if entry.kind == "tableau" { Tool::Tableau } else { Tool::Superset };
            for index in 0..proposal.handoff.len() {
                let step = &proposal.handoff[index];
                if !step.is_waiting() || step.tool != tool {
                    continue;
                }
                let at = match self.refreshed_at(name, &proposal.id, step, rerun_at, job).await {
                    Ok(Some(at)) => at,
                    Ok(None) => continue,
                    Err(error) => {
                        job.ensure_active()?;
                        self.connections.note_status(name, Err(error), 0).await?;
                        break;
                    }
                };
                let summary = format!("{name} shows that {} is refreshed", step.name);
                let (by, note) =
                    (Author::COUNTERSIGN.to_owned(), format!("{name} shows a refresh at {at}."));
                proposal.handoff[index].confirmed =
                    Some(Confirmation { by, at: self.env.now(), note });
                let event = Event::HandoffConfirmed { proposal: proposal.id.clone() };
                self.store
                    .commit(self.env.step(proposal, Author::COUNTERSIGN, summary, event)?)
                    .await?;
            }
        }
        Ok(())
    }

    async fn refreshed_at(
        &self,
        server: &str,
        proposal: &str,
        step: &Handoff,
        rerun_at: Timestamp,
        job: &Job,
    ) -> Result<Option<Timestamp>> {
        let key = format!("{proposal} {server} {}", step.asset);
        let was_stale = self.store.get(&STALE_CACHES, &key).await?.map(|seen| seen.value);
        // Looking could only run the charts' queries again and again.
        if was_stale == Some(false) {
            return Ok(None);
        }
        let needs_full_refresh = step.action == HandoffAction::FullRefresh;
        let holder = Holder { id: step.asset.as_str(), name: &step.name, needs_full_refresh };
        let sighting = bi::connect(&self.connections.settings_of(server).await?, job)
            .await?
            .look_at(holder)
            .await?;
        if step.tool == Tool::Superset && was_stale.is_none() {
            return self
                .store
                .put(
                    &STALE_CACHES,
                    &key,
                    &matches!(sighting, Sighting::Cache(at) if at <= rerun_at),
                )
                .await
                .map(|()| None);
        }
        Ok(match sighting {
            Sighting::Cache(at) | Sighting::Extract(at) => Some(at).filter(|at| *at > rerun_at),
            Sighting::Unknown => None,
        })
    }

    pub async fn confirm_handoff(&self, request: ConfirmHandoff, job: &Job) -> Result<Proposal> {
        let given = |text: Option<String>| {
            text.filter(|text| !text.trim().is_empty()).map(|text| typed_text(&text)).transpose()
        };
        let (by, note) = (given(request.by)?, given(request.note)?.unwrap_or_default());
        let lock = self
            .records
            .lock_item(&self.records.proposal(&request.proposal).await?.incident, job)
            .await?;
        let mut proposal = self.records.proposal(&request.proposal).await?;
        proposal.ensure(|status| status == ProposalStatus::AwaitingHandoff)?;
        let actor = self.identity.actor().await?;
        let ids = words::list(
            proposal
                .handoff
                .iter()
                .filter(|step| step.is_waiting())
                .map(|step| step.asset.as_str()),
        );
        let is_meant = |step: &&mut Handoff| {
            step.is_waiting()
                && request.asset.as_ref().is_none_or(|name| {
                    name == step.asset.as_str() || name.eq_ignore_ascii_case(&step.name)
                })
        };
        let mut meant: Vec<_> = proposal.handoff.iter_mut().filter(is_meant).collect();
        let [step] = meant.as_mut_slice() else {
            let code = if meant.is_empty() { Code::NotFound } else { Code::Ambiguous };
            return Err(Error::new(
                code,
                "That does not name exactly one handoff that waits.",
                format!("Name one of {ids}."),
            ));
        };
        let by = by.unwrap_or_else(|| actor.clone());
        let summary = format!("{by} confirmed that {} is refreshed", step.name);
        step.confirmed = Some(Confirmation { by, at: self.env.now(), note });
        let event = Event::HandoffConfirmed { proposal: proposal.id.clone() };
        self.store.commit(self.env.step(&mut proposal, &actor, summary, event)?).await?;
        if !proposal.handoff.iter().any(|step| step.is_waiting()) {
            self.issue_receipt(&lock, &mut proposal, job).await?;
        }
        Ok(proposal.value)
    }
}
