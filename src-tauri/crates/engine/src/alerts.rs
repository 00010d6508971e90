//! Tells each channel of the ledger's entries that people must hear of.
//!
//! The ledger is the outbox: a channel only remembers how far it has got. So no message is lost to
//! a crash or a failure, and each is sent once, unless its reply is lost.

use std::collections::BTreeSet;

use countersign_api::{Incident, Proposal, ProposalStatus};
use countersign_base::{Code, Digest, Job, Result, words};
use countersign_graph::Graph;
use countersign_ledger::{Entry, Event, History};
use countersign_remote::{
    Health,
    kinds::Role,
    messages::{self, Message},
};
use countersign_sql::time;
use countersign_store::Batch;
use futures_util::future::join_all;

use crate::{
    assets::audiences,
    incidents::assets_of,
    links,
    locks::Turn,
    news::headline,
    proposals::waits_for,
    records::{CONNECTIONS, OUTBOXES, Outbox},
    team::target_of,
    workspace::Workspace,
};

const FIRST_WAIT_SECONDS: i64 = 15;
const LONGEST_WAIT_SECONDS: i64 = 900;

impl Workspace {
    /// A channel that fails is shown as failing, and stops nothing else. It is tried again after a
    /// growing wait, or at once when a person has asked.
    pub async fn send_alerts(&self, is_asked_for: bool, job: &Job) -> Result<()> {
        let (config, mut channels) = (self.config()?, Vec::new());
        for (name, _) in config.with_role(Role::Messages).filter(|_| self.host.replay_at.is_none())
        {
            channels.push(self.empty_outbox(name, is_asked_for, job));
        }
        join_all(channels).await.into_iter().collect()
    }

    /// Whoever has the channel's turn also sends what is written meanwhile, so nobody waits for it.
    async fn empty_outbox(&self, name: &str, is_asked_for: bool, job: &Job) -> Result<()> {
        while let Some(_turn) = self.try_lock(Turn::Channel(name)).await? {
            match self.send_next(name, is_asked_for, job).await {
                Ok(true) => {}
                Err(error) if error.code != Code::LedgerBroken => return Err(error),
                _ => break,
            }
        }
        Ok(())
    }

    /// Whether a message was due, and was accepted.
    async fn send_next(&self, name: &str, is_asked_for: bool, job: &Job) -> Result<bool> {
        let history = self.history().await?;
        let outbox = match self.store.get(&OUTBOXES, name).await? {
            Some(outbox) => outbox.value,
            None => self.save_outbox(name, self.first_outbox(&history).await?).await?,
        };
        let entries = history.entries().iter().enumerate().skip(outbox.told);
        let due: Vec<_> = entries.filter(|(_, entry)| headline(&entry.event).is_some()).collect();
        let is_resting = !is_asked_for && outbox.retry_at.is_some_and(|at| self.now() < at);
        if is_resting {
            return self.note_unsent(name, due.len()).await.map(|()| false);
        }
        let Some(&(index, entry)) = due.first() else { return Ok(false) };
        let message = self.message(index, entry, &history, job).await?;
        let message = message.scrubbed_by(&self.variables().await?.scrubber);
        let send =
            async { messages::connect(&self.settings_of(name).await?, job)?.send(&message).await };
        let outcome = send.await.map(|()| Health::good("It accepted the last message."));
        job.ensure_active()?;
        let (is_sent, wait) = (outcome.is_ok(), FIRST_WAIT_SECONDS << outbox.failures.min(8));
        let outbox = match is_sent {
            true => Outbox { told: index + 1, failures: 0, retry_at: None },
            false => Outbox {
                told: outbox.told,
                failures: outbox.failures + 1,
                retry_at: Some(time::shifted(self.now(), wait.min(LONGEST_WAIT_SECONDS))),
            },
        };
        self.save_outbox(name, outbox).await?;
        self.note_status(name, outcome, if is_sent { 0 } else { due.len() }).await?;
        Ok(is_sent)
    }

    async fn note_unsent(&self, name: &str, unsent: usize) -> Result<()> {
        let Some(mut status) =
            self.store.get(&CONNECTIONS, name).await?.filter(|it| it.unsent != unsent)
        else {
            return Ok(());
        };
        status.unsent = unsent;
        let mut batch = Batch::default();
        batch.put(&CONNECTIONS, name, &status.value)?;
        self.store.commit(batch).await
    }

    async fn save_outbox(&self, name: &str, outbox: Outbox) -> Result<Outbox> {
        let mut batch = Batch::default();
        batch.put(&OUTBOXES, name, &outbox)?;
        self.store.commit(batch).await.map(|()| outbox)
    }

    /// A new channel hears from the oldest open incident on, and nothing of what went before.
    async fn first_outbox(&self, history: &History) -> Result<Outbox> {
        let open = self.open_incidents_and_requests().await?;
        let is_open = |entry: &Entry| open.iter().any(|it| entry.incident.as_ref() == Some(&it.id));
        let told = history.entries().iter().position(is_open).unwrap_or(history.entries().len());
        Ok(Outbox { told, failures: 0, retry_at: None })
    }

    async fn message(
        &self,
        index: usize,
        entry: &Entry,
        history: &History,
        job: &Job,
    ) -> Result<Message> {
        let title = headline(&entry.event).unwrap_or_default();
        let mut message = Message {
            id: format!("{index}-{}", Digest::of(format!("{entry:?}")).short()),
            title: title.to_owned(),
            facts: vec![("What happened", format!("{}: {}", entry.actor, entry.summary))],
            link: links::to(entry, history),
            contacts: Vec::new(),
        };
        let Some(incident) = &entry.incident else { return Ok(message) };
        let (incident, graph) = (self.incident(incident).await?, self.graph(job).await?);
        let proposal = match entry.event.proposal() {
            Some(id) => Some(self.proposal(id).await?.value),
            None => None,
        };
        let diagnosed = incident.diagnosis.as_ref().map(|found| &found.cause.summary);
        let broke = diagnosed.or(incident.signals.first().map(|signal| &signal.check.summary));
        let reached =
            words::list(audiences(&graph, assets_of(&incident)).iter().map(|it| &it.name));
        if let Event::Expired { escalated_to, .. } = &entry.event {
            message.contacts.clone_from(escalated_to);
        }
        message.title = format!("{title}: {}", incident.title);
        message.facts.extend([
            (
                if incident.request.is_some() { "Why" } else { "What broke" },
                broke.cloned().unwrap_or_default(),
            ),
            (
                "It reaches",
                if reached.is_empty() { "No dashboard that is known.".to_owned() } else { reached },
            ),
            ("Who must act", who_must_act(&incident, proposal.as_ref(), history, &graph)),
        ]);
        Ok(message)
    }
}

/// As things stand when the message is sent, which may be after its entry.
fn who_must_act(
    incident: &Incident,
    proposal: Option<&Proposal>,
    history: &History,
    graph: &Graph,
) -> String {
    let assets = || assets_of(incident).filter_map(|id| graph.get(id));
    let domains = history.policy().domains.of(&assets().map(target_of).collect::<Vec<_>>());
    let names = |names: Vec<&String>, otherwise: &str| match names.is_empty() {
        true => otherwise.to_owned(),
        false => words::list(names.into_iter().collect::<BTreeSet<_>>()),
    };
    let owners = names(domains.iter().flat_map(|domain| &domain.owners).collect(), "An owner");
    let Some(proposal) = proposal else { return format!("{owners}, once there is a proposal.") };
    match proposal.status {
        ProposalStatus::Pending if proposal.autonomy.is_none() => format!(
            "{}: sign or reject it by {}.",
            names(waits_for(proposal).iter().collect(), "An owner"),
            words::when(proposal.expires_at)
        ),
        ProposalStatus::Pending | ProposalStatus::Approved => match &proposal.pull_request {
            Some(pull) => format!("{owners}: merge {}", pull.url),
            None if proposal.task.is_some() => format!("{owners}: see that it is applied."),
            None => match proposal.deployment.as_ref().and_then(|it| it.branch.as_ref()) {
                Some(branch) => format!("{owners}: merge the branch {}.", branch.name),
                None => format!("{owners}: see that it is merged."),
            },
        },
        ProposalStatus::Advice => {
            let theirs = assets().take(1).flat_map(|asset| &asset.owners).collect();
            format!("{}: {}", names(theirs, &owners), proposal.steps.join(" "))
        }
        ProposalStatus::AwaitingHandoff
            if proposal.handoff.iter().any(|step| step.is_waiting()) =>
        {
            let waiting = proposal.handoff.iter().filter(|step| step.is_waiting());
            let steps = waiting.map(|step| {
                format!(
                    "{}: {}",
                    names(step.owners.iter().collect(), "Its BI owner"),
                    step.instruction
                )
            });
            steps.collect::<Vec<_>>().join(" ")
        }
        ProposalStatus::Expired => {
            format!(
                "{}: have it proposed and signed.",
                names(proposal.escalated_to.iter().collect(), &owners)
            )
        }
        ProposalStatus::Failed => format!("{owners}: undo it, or propose again."),
        ProposalStatus::Draft
        | ProposalStatus::Rejected
        | ProposalStatus::ChangesRequested
        | ProposalStatus::RolledBack => format!("{owners}: have it revised."),
        ProposalStatus::Running
        | ProposalStatus::AwaitingHandoff
        | ProposalStatus::Done
        | ProposalStatus::Superseded => "Nobody.".to_owned(),
    }
}
