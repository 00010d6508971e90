//! What a message says. It tells how things stand when it is sent, which may be long after its entries.

use std::collections::BTreeSet;

use countersign_api::{Deadline, ProposalStatus};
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
    records::{Incident, Proposal, WorkItem},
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
        let title = headline(&last.event).unwrap_or("An incident has got worse");
        let mut message = Message {
            id: format!("{index}-{}", Digest::of(format!("{entries:?}")).short()),
            title: title.to_owned(),
            facts: vec![
                ("What happened", format!("{}{when}: {}", first.actor, first.summary)),
                ("Since then", since(places, tail)),
            ],
            link: link_to(last, history),
            ..Message::default()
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
        let mut reached = words::list(audiences(&graph, item.assets()).iter().map(|it| &it.name));
        if let Some(Deadline { at, is_mail, of }) =
            self.catalog.deadlines().await?.first_below(&graph, item.assets())
            && item.incident().is_some_and(Incident::endangers_data)
        {
            reached += &format!(
                ". {of} is next {} at {}.",
                if is_mail { "mailed out" } else { "refreshed" },
                words::when(at)
            );
        }
        let names = entries
            .iter()
            .flat_map(|entry| in_person(&entry.event, &item, waiting, history, &graph));
        message.people = self.rules.contacts_of(&Vec::from_iter(names)).await?;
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
            (
                "The number",
                item.incident()
                    .and_then(|it| the_number(it, proposal.as_ref()))
                    .unwrap_or_default(),
            ),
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

/// The metric that is furthest off, with what the fix makes of it.
fn the_number(incident: &Incident, proposal: Option<&Proposal>) -> Option<String> {
    let name = |metric: &str, segment: &Option<String>| match segment {
        Some(segment) => format!("{metric} for {segment}"),
        None => metric.to_owned(),
    };
    if let Some(value) = proposal.and_then(Proposal::rehearsal).and_then(|it| it.metrics.first()) {
        let [now, after] = [value.now, value.after].map(words::amount);
        return Some(format!(
            "{} on {}: {now} without the fix, and {after} with it.",
            name(&value.metric, &value.segment),
            value.label
        ));
    }
    let deviations =
        incident.signals.iter().filter(|it| !it.cleared).flat_map(|it| &it.check.deviation);
    let off =
        deviations.filter_map(|it| Some((name(it.metric.as_ref()?, &it.segment), it.worst()?)));
    let (name, bucket) = off.max_by(|a, b| a.1.change().abs().total_cmp(&b.1.change().abs()))?;
    Some(format!(
        "{name} is {}, where {} is usual.",
        words::amount(bucket.value),
        words::amount(bucket.expected)
    ))
}

/// The names of those whom an entry asks to do something.
fn in_person(
    event: &Event,
    item: &WorkItem,
    waiting: Option<(&Proposal, Wait)>,
    history: &History,
    graph: &Graph,
) -> Vec<String> {
    match (event, waiting) {
        (Event::Assigned { to, .. }, _) => Vec::from_iter(to.clone()),
        (Event::Expired { escalated_to, .. }, _) => escalated_to.clone(),
        (Event::Proposed { .. }, Some((proposal, Wait::Signatures))) => {
            Vec::from_iter(proposal.waits_for())
        }
        (Event::Verified { .. }, Some((proposal, Wait::Refresh))) => proposal
            .handoff
            .iter()
            .filter(|step| step.is_waiting())
            .flat_map(|step| step.owners.clone())
            .collect(),
        (Event::Reminded, _) => {
            let targets = Vec::from_iter(
                item.assets().into_iter().filter_map(|id| graph.get(id)).map(target_of),
            );
            let owners =
                history.policy().domains.of(&targets).into_iter().flat_map(|it| it.owners.clone());
            owners.chain(item.summary().duty.assignee).collect()
        }
        _ => Vec::new(),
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
