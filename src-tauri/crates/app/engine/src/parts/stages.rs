//! Gathers what the workflow goes by, and gives each reply its stage and its actions.

use std::sync::Arc;

use countersign_api as api;
use countersign_api::{Checkout, Deployer, Goal, Progress, ProposalStatus, Standing};
use countersign_base::Result;
use countersign_integrations::github::PullState;
use countersign_ledger::{Author, Dispatch, History};
use countersign_repair::CauseKind;
use countersign_store::{Select, Store};
use countersign_workflow as workflow;
use countersign_workflow::{Advice, Caller, Item, Machine, Policy, PullRequest, State};

use super::{env::Env, identity::Identity, records::Records};
use crate::{
    config::FIRST_PROJECT,
    parts::{ledger::Ledger, repository::Repository},
    records::{Change, Consent, HEADINGS, Proposal, WorkItem, intact_terms, terms},
};

pub struct Stages {
    pub store: Store,
    pub env: Arc<Env>,
    pub ledger: Arc<Ledger>,
    pub identity: Arc<Identity>,
    pub records: Arc<Records>,
    pub repository: Arc<Repository>,
}

impl Stages {
    pub async fn state(
        &self,
        item: &WorkItem,
        proposal: Option<&Proposal>,
    ) -> Result<(State, Policy)> {
        let repository =
            self.env.narrow(&self.repository, proposal.map_or(FIRST_PROJECT, |it| &it.project));
        let (history, config) =
            (self.ledger.history_to_show().await?, repository.env.config().unwrap_or_default());
        let is_snoozed = item.summary().snoozed_until.is_some_and(|until| until > self.env.now());
        let facts = match proposal {
            Some(proposal) => Some(self.facts(item, proposal, &history).await?),
            None => None,
        };
        // Asking git takes a process, so it is asked only where the answer matters.
        let may_be_merged = facts.iter().any(|it| {
            it.checkout == Checkout::Unmerged
                && (it.status == ProposalStatus::Approved || it.level.is_some())
        });
        let machine = Machine {
            has_shared_store: self.env.shared.is_some(),
            is_reviewer: self.env.is_reviewer(),
            can_commit: may_be_merged && matches!(repository.git().await, Ok(Some(_))),
            delivers: repository.delivers().unwrap_or_default(),
            opens_pull_requests: matches!(repository.deliverer(), Ok(Some(_))),
            is_deployed_by_ci: config.dbt.deployed_by == Deployer::Ci,
        };
        let hold = proposal.and_then(|it| history.policy().hold(&it.assets, it.class()));
        let item = Item {
            id: item.id().to_owned(),
            is_request: item.is_request(),
            closed: item.closed().map(|closure| closure.reason.clone()),
            is_snoozed,
            has_news: item
                .incident()
                .is_some_and(|it| it.diagnosis.is_none() || it.diagnosis_is_stale),
            is_acknowledged: item.incident().is_some_and(|it| it.duty.acknowledged_by.is_some()),
            was_merged: item.closed().is_some_and(|it| it.merged_into.is_some()),
            was_reopened: item.incident().is_some_and(|it| it.reopened > 0),
        };
        Ok((
            State { item, proposal: facts },
            Policy { hold, machine, caller: self.caller(proposal, &history) },
        ))
    }

    pub async fn progress(&self, item: &WorkItem, proposal: Option<&Proposal>) -> Result<Progress> {
        let (state, policy) = self.state(item, proposal).await?;
        Ok(workflow::progress(&state, &policy))
    }

    pub async fn proposal_view(&self, proposal: Proposal) -> Result<api::Proposal> {
        let progress =
            self.progress(&self.records.item(&proposal.incident).await?, Some(&proposal)).await?;
        Ok(proposal.view(progress))
    }

    async fn facts(
        &self,
        item: &WorkItem,
        proposal: &Proposal,
        history: &History,
    ) -> Result<workflow::Proposal> {
        let newest = self.store.select(&HEADINGS, Select::NewestOf(item.id())).await?.pop();
        let successor = match newest.filter(|it| it.key != proposal.id && !proposal.id.is_empty()) {
            Some(newest) => Some(self.records.proposal(&newest.key).await?.status),
            None => None,
        };
        let undone = proposal.undoes.as_ref().and_then(|id| history.proposal(id).dispatch.as_ref());
        let is_its_undo = |it: &Dispatch| {
            it.held == Some(false) && it.terms.undo.diff_sha256 == terms(proposal).diff_sha256
        };
        let unmet =
            proposal.last_look.iter().flat_map(|look| &look.checks).find(|check| !check.passed);
        let Consent { approvals, quorums, level } = &proposal.consent;
        Ok(workflow::Proposal {
            id: proposal.id.clone(),
            status: proposal.status,
            change: kind_of_change(proposal),
            checkout: if item.closed().is_some() {
                Checkout::Unavailable
            } else {
                self.repository.seen_checkout(proposal).await?
            },
            is_own: proposal.author == Author::countersign() && proposal.undoes.is_none(),
            is_derived: (proposal.is_open() || proposal.status == ProposalStatus::Draft)
                && self.ledger.has_derived(proposal),
            is_undo: proposal.undoes.is_some(),
            reverts_a_failure: undone.is_some_and(is_its_undo),
            removes_rows: proposal.rerun().removals().next().is_some(),
            level: *level,
            signatures: approvals.len(),
            waits_for: proposal.waits_for().into_iter().collect(),
            lacks_owners: quorums
                .iter()
                .any(|it| it.signed.len() + it.waiting.len() < it.needed as usize),
            was_outdated: proposal.status == ProposalStatus::Superseded
                && proposal.rejection.is_some(),
            escalated_to: history
                .proposal(&proposal.id)
                .ending
                .map(|_| proposal.escalated_to.clone()),
            pull_request: proposal.pull_request.as_ref().map(|pull| match pull.state {
                PullState::Open => PullRequest::Open(pull.number),
                PullState::Merged => PullRequest::Merged,
                PullState::Closed => PullRequest::Closed,
            }),
            deployment: proposal.deployment.clone(),
            run: proposal.run.clone(),
            rollback: proposal.rollback.clone(),
            unmet_check: unmet
                .map(|check| format!("The check \"{}\" fails. {}", check.label, check.detail)),
            has_handoff: !proposal.handoff.is_empty(),
            awaited_refreshes: proposal
                .handoff
                .iter()
                .filter(|it| it.is_waiting())
                .map(|it| it.name.clone())
                .collect(),
            successor,
        })
    }

    fn caller(&self, proposal: Option<&Proposal>, history: &History) -> Caller {
        let me = self
            .identity
            .me(history)
            .ok()
            .flatten()
            .filter(|me| matches!(me.standing, Standing::Admin | Standing::Member));
        let may_sign = |key: &str, it: &Proposal| {
            intact_terms(it)
                .is_ok_and(|terms| history.approver(key, &terms, self.env.now()).is_ok())
        };
        match me {
            _ if self.env.host.agent.is_some() => Caller::Agent,
            Some(me)
                if proposal
                    .is_some_and(|it| it.is_open() && may_sign(&me.person.public_key, it)) =>
            {
                Caller::Signer
            }
            None if history.genesis().is_some() => Caller::Guest,
            _ => Caller::Member,
        }
    }
}

/// Where an item has got to, and what comes next.
pub fn outcome(item: &WorkItem, Progress { stage, .. }: &Progress) -> String {
    match item.closed() {
        Some(closure) => format!("Closed. {}", closure.reason),
        None => format!("{} {}", stage.summary, stage.hint).trim_end().to_owned(),
    }
}

fn kind_of_change(proposal: &Proposal) -> workflow::Change {
    match &proposal.change {
        Change::Patch { .. } => workflow::Change::Patch,
        Change::Rerun(_) => workflow::Change::Rerun,
        Change::Manual { task, files, .. } => workflow::Change::Manual {
            has_files: !files.is_empty(),
            needs_applying: !task.statements.is_empty() || matches!(task.goal, Goal::Moved { .. }),
        },
        Change::Advice { options } => {
            workflow::Change::Advice(match proposal.origin.cause().map(|it| it.kind) {
                Some(CauseKind::NoFaultFound) => Advice::NoFault,
                _ if options.iter().any(|option| !option.changes.is_empty()) => Advice::Choice,
                Some(CauseKind::Unknown) => Advice::CauseUnknown,
                _ => Advice::ForTheOwner,
            })
        }
    }
}
