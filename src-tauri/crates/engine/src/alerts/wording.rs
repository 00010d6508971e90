//! What a message says. It tells how things stand when it is sent, which may be long after its entries.

use std::collections::BTreeSet;

use countersign_api::{Incident, Proposal, ProposalStatus};
use countersign_base::{Digest, Error, Job, Result, words};
use countersign_graph::Graph;
use countersign_ledger::{Entry, Event, History};
use countersign_remote::messages::Message;

use crate::{
    assets::audiences, incidents::assets_of, links, news::headline, proposals::waits_for,
    team::target_of, workspace::Workspace,
};

/// A message that is sent later than this says when its news was.
const LATE_SECONDS: i64 = 5 * 60;
/// These fit into one fact together.
const STEPS_SINCE: usize = 3;
const STEP_CHARS: usize = 160;

impl Workspace {
    /// `places` are those of its entries in the ledger, oldest first.
    pub(super) async fn message(
        &self,
        places: &[usize],
        history: &History,
        job: &Job,
    ) -> Result<Message> {
        let entries = Vec::from_iter(places.iter().filter_map(|at| history.entries().get(*at)));
        let ([index, ..], Some(first), Some(last)) = (places, entries.first(), entries.last())
        else {
            return Err(Error::internal("a message has no entry"));
        };
        let is_late = self.now().duration_since(first.at).as_secs() > LATE_SECONDS;
        let when = if is_late { format!(" ({})", words::when(first.at)) } else { String::new() };
        let title = headline(&last.event).unwrap_or_default();
        let escalations = entries.iter().flat_map(|entry| match &entry.event {
            Event::Expired { escalated_to, .. } => escalated_to.as_slice(),
            _ => &[],
        });
        let mut message = Message {
            id: format!("{index}-{}", Digest::of(format!("{entries:?}")).short()),
            title: title.to_owned(),
            facts: vec![
                ("What happened", format!("{}{when}: {}", first.actor, first.summary)),
                ("Since then", since(places, history.entries())),
            ],
            link: links::to(last, history),
            contacts: escalations.cloned().collect(),
        };
        let Some(incident) = &last.incident else { return Ok(message) };
        let (incident, graph) = (self.incident(incident).await?, self.graph(job).await?);
        let proposal = match last.event.proposal() {
            Some(id) => Some(self.proposal(id).await?.value),
            None => self.latest_proposal(&incident.id).await?.map(|latest| latest.value),
        };
        let proposal = proposal.filter(|it| it.status != ProposalStatus::Superseded);
        let diagnosed = incident.diagnosis.as_ref().map(|found| &found.cause.summary);
        let broke = diagnosed.or(incident.signals.first().map(|signal| &signal.check.summary));
        let reached =
            words::list(audiences(&graph, assets_of(&incident)).iter().map(|it| &it.name));
        // A closure by a person shows nothing about the data.
        let has_recovered = incident.closed.as_ref().is_some_and(|closure| closure.recovered);
        let title = match (&first.event, &last.event) {
            (_, Event::Closed { .. } | Event::Settled) if has_recovered => "All clear",
            (Event::Opened { .. } | Event::Alarmed, Event::Proposed { .. }) => {
                "A new incident, with a proposal to review"
            }
            _ => title,
        };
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

/// The newest steps after the message's first entry, also those that make no message themselves.
fn since(places: &[usize], entries: &[Entry]) -> String {
    let Some((start, first)) = places.first().and_then(|at| Some((*at, entries.get(*at)?))) else {
        return String::new();
    };
    let is_a_step = |(place, entry): &(usize, &Entry)| {
        use Event::*;
        let is_progress = matches!(
            entry.event,
            Updated | Diagnosed | Approved { .. } | Merged { .. } | Reopened { .. } | Closed { .. }
        );
        places.contains(place) || is_progress && entry.incident == first.incident
    };
    let later = Vec::from_iter(entries.iter().enumerate().skip(start + 1).filter(is_a_step));
    let sentence = |(_, entry): &(usize, &Entry)| {
        let text = String::from_iter(entry.summary.chars().take(STEP_CHARS));
        let end = if text.len() < entry.summary.len() { "…" } else { "." };
        format!("{}{end}", text.trim_end_matches('.'))
    };
    let newest = later.iter().skip(later.len().saturating_sub(STEPS_SINCE));
    Vec::from_iter(newest.map(sentence)).join(" ")
}

fn who_must_act(
    incident: &Incident,
    proposal: Option<&Proposal>,
    history: &History,
    graph: &Graph,
) -> String {
    if incident.closed.is_some() && proposal.is_none() {
        return "Nobody.".to_owned();
    }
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
