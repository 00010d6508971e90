//! Takes the BI owners' word that they have refreshed.

use countersign_api::{ConfirmHandoff, Proposal, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::Event;
use countersign_repair::Confirmation;

use super::ensure_status;
use crate::workspace::{Workspace, typed_text};

impl Workspace {
    pub async fn confirm_handoff(&self, request: ConfirmHandoff, job: &Job) -> Result<Proposal> {
        let given = |text: Option<String>| {
            text.filter(|text| !text.trim().is_empty()).map(|text| typed_text(&text)).transpose()
        };
        let (by, note) = (given(request.by)?, given(request.note)?.unwrap_or_default());
        let lock = self.lock(job).await?;
        let mut proposal = self.proposal(&request.proposal).await?;
        ensure_status(&proposal, &[ProposalStatus::AwaitingHandoff])?;
        let actor = self.actor().await?;
        let ids = words::list(
            proposal
                .handoff
                .iter()
                .filter(|step| step.is_waiting())
                .map(|step| step.asset.as_str()),
        );
        let is_meant = |step: &&mut countersign_repair::Handoff| {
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
        step.confirmed = Some(Confirmation { by, at: self.now(), note });
        let event = Event::HandoffConfirmed { proposal: proposal.id.clone() };
        self.store.commit(self.step(&mut proposal, &actor, summary, event)?).await?;
        if !proposal.handoff.iter().any(|step| step.is_waiting()) {
            self.issue_receipt(&lock, &mut proposal, job).await?;
        }
        Ok(proposal.value)
    }
}
