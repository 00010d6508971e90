//! What a message says. It tells how things stand when it is sent, which may be long after its entries.

use std::collections::BTreeSet;

use countersign_api::ProposalStatus;
use countersign_base::{Digest, Error, Job, Result, words};
use countersign_graph::Graph;
use countersign_integrations::messages::Message;
use countersign_ledger::{Entry, Event, History};
use countersign_workflow::{Wait, wait};

use super::{
    Alerts,
    due::{Tail, headline},
};
use crate::{
    links::link_to,
    parts::catalog::assets::{audiences, target_of},
    records::{Proposal, WorkItem},
};

/// A message that is sent later than this says when its news was.
const LATE_SECONDS: i64 = 5 * 60;
/// These fit into one fact together.
const STEPS_SINCE: usize = 3;
const STEP_CHARS: usize = 160;

impl Alerts {
    /// `places` are those of its entries in the ledger, oldest first.
    pub async fn message(
        &self,
        places: &[usize],
        tail: &Tail,
        history: &History,
        job: &Job,
    ) -> Result<Message> {
        let entries = Vec::from_iter(places.iter().filter_map(|at| tail.get(*at)));
        let ([index, ..], Some(first), Some(last)) = (places, entries.first(), entries.last())
        else {
            return Err(Error::internal("a message has no entry"));
        };
        let is_late = self.env.now().duration_since(first.at).as_secs() > LATE_SECONDS;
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
                ("Since then", since(places, tail)),
            ],
            link: link_to(last, history),
            contacts: escalations.cloned().collect(),
        };
        let Some(incident) = &last.incident else { return Ok(message) };
        let (item, graph) = (self.records.item(incident).await?, self.catalog.graph(job).await?);
        let proposal = match last.event.proposal() {
            Some(id) => Some(self.records.proposal(id).await?.value),
            None => self.records.latest_proposal(item.id()).await?.map(|latest| latest.value),
        };
        let proposal = proposal.filter(|it| it.status != ProposalStatus::Superseded);
        let (state, policy) = self.stages.state(&item, proposal.as_ref()).await?;
        let waiting = proposal.as_ref().zip(state.proposal.map(|it| wait(&it, &policy)));
        let reached = words::list(audiences(&graph, item.assets()).iter().map(|it| &it.name));
        // A closure by a person shows nothing about the data.
        let has_recovered = item.closed().is_some_and(|closure| closure.recovered);
        let title = match (&first.event, &last.event) {
            (_, Event::Closed { .. } | Event::Settled) if has_recovered => "All clear",
            (Event::Opened { .. } | Event::Alarmed, Event::Proposed { .. }) => {
                "A new incident, with a proposal to review"
            }
            _ => title,
        };
        message.title = format!("{title}: {}", item.summary().title);
        message.facts.extend([
            (if item.is_request() { "Why" } else { "What broke" }, item.why().to_owned()),
            (
                "It reaches",
                if reached.is_empty() { "No dashboard that is known.".to_owned() } else { reached },
            ),
            ("Who must act", who_must_act(&item, waiting, history, &graph)),
        ]);
        Ok(message)
    }
}

/// The newest steps after the message's first entry, also those that make no message themselves.
fn since(places: &[usize], entries: &Tail) -> String {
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
    let later = Vec::from_iter(entries.from(start + 1).filter(is_a_step));
    let sentence = |(_, entry): &(usize, &Entry)| {
        let text = String::from_iter(entry.summary.chars().take(STEP_CHARS));
        let end = if text.len() < entry.summary.len() { "…" } else { "." };
        format!("{}{end}", text.trim_end_matches('.'))
    };
    let newest = later.iter().skip(later.len().saturating_sub(STEPS_SINCE));
    Vec::from_iter(newest.map(sentence)).join(" ")
}

fn who_must_act(
    item: &WorkItem,
    waiting: Option<(&Proposal, Wait)>,
    history: &History,
    graph: &Graph,
) -> String {
    if item.closed().is_some() && waiting.is_none() {
        return "Nobody.".to_owned();
    }
    let assets = || item.assets().into_iter().filter_map(|id| graph.get(id));
    let domains = history.policy().domains.of(&assets().map(target_of).collect::<Vec<_>>());
    let names = |names: Vec<&String>, otherwise: &str| match names.is_empty() {
        true => otherwise.to_owned(),
        false => words::list(names.into_iter().collect::<BTreeSet<_>>()),
    };
    let owners = names(domains.iter().flat_map(|domain| &domain.owners).collect(), "An owner");
    let Some((proposal, wait)) = waiting else {
        return format!("{owners}, once there is a proposal.");
    };
    match wait {
        Wait::Signatures => format!(
            "{}: sign or reject it by {}.",
            names(proposal.waits_for().iter().collect(), "An owner"),
            words::when(proposal.expires_at)
        ),
        Wait::Delivery | Wait::RemoteMerge | Wait::Pull | Wait::Merge => {
            match (
                &proposal.pull_request,
                proposal.deployment.as_ref().and_then(|it| it.branch.as_ref()),
            ) {
                (Some(pull), _) => format!("{owners}: merge {}", pull.url),
                (None, Some(branch)) => format!("{owners}: merge the branch {}.", branch.name),
                (None, None) => format!("{owners}: see that it is merged."),
            }
        }
        Wait::Apply => format!("{owners}: see that it is applied."),
        Wait::Pipeline => format!("{owners}: see that your pipeline runs the repair."),
        Wait::Rerun if history.policy().hold(&proposal.assets, proposal.class()).is_some() => {
            format!("{owners}: start the rerun.")
        }
        Wait::Advice(_) => {
            let theirs = assets().take(1).flat_map(|asset| &asset.owners).collect();
            format!("{}: {}", names(theirs, &owners), proposal.steps.join(" "))
        }
        Wait::Refresh if proposal.handoff.iter().any(|step| step.is_waiting()) => {
            let steps = proposal.handoff.iter().filter(|step| step.is_waiting()).map(|step| {
                format!(
                    "{}: {}",
                    names(step.owners.iter().collect(), "Its BI owner"),
                    step.instruction
                )
            });
            steps.collect::<Vec<_>>().join(" ")
        }
        Wait::Undo => format!("{owners}: undo it, or propose again."),
        Wait::Revision if proposal.status == ProposalStatus::Expired => format!(
            "{}: have it proposed and signed.",
            names(proposal.escalated_to.iter().collect(), &owners)
        ),
        Wait::Revision => format!("{owners}: have it revised."),
        Wait::Rerun | Wait::RerunEnd | Wait::Verification | Wait::Refresh | Wait::Nothing => {
            "Nobody.".to_owned()
        }
    }
}
