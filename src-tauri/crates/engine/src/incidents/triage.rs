//! Opens, updates, reopens and closes incidents after a check, so that one event is one incident.

use std::collections::HashSet;

use countersign_api::{Alarm, Closure, Incident, Proposal, ProposalStatus, Severity, Signal};
use countersign_base::{Job, Result, words};
use countersign_detect::{CheckResult, CheckStatus};
use countersign_graph::Graph;
use countersign_ledger::{Author, Event};
use countersign_store::{Batch, Stored};

use super::{
    alarm,
    kinship::{Kinship, buckets_of},
    severity::assess,
    signals::{ByAsset, differ, follow, timeline_news},
    sorting::{Home, sort},
};
use crate::{locks::Lock, proposals::latest_by_incident, records::INCIDENTS, workspace::Workspace};

impl Workspace {
    /// Commits `batch` together with the incidents that it opens and updates.
    pub async fn triage(
        &self,
        _: &Lock,
        graph: &Graph,
        results: &[CheckResult],
        mut batch: Batch,
        job: &Job,
    ) -> Result<()> {
        let (proposals, config) = (self.proposals().await?, self.config()?);
        let by_incident = latest_by_incident(&proposals);
        let latest = |incident: &Incident| by_incident.get(incident.id.as_str()).copied();
        // Its fix is verified, so whatever fails from now on has another cause.
        let is_mended = |incident: &Incident| {
            latest(incident)
                .is_some_and(|p| p.status == ProposalStatus::AwaitingHandoff && p.undoes.is_none())
        };
        let mut all = self.faults().await?;
        let before: Vec<Incident> = all.iter().map(|incident| incident.value.clone()).collect();
        let (mut claimed, mut by_asset) = (HashSet::new(), ByAsset::new());
        results.iter().for_each(|result| by_asset.entry(&result.asset).or_default().push(result));
        for incident in all.iter_mut().filter(|incident| incident.closed.is_none()) {
            let may_recur = !is_mended(incident);
            let known = incident.signals.clone();
            follow(incident, &by_asset, graph, may_recur);
            if known != incident.signals {
                incident.updated_at = self.now();
            }
            let failing = incident.signals.iter().filter(|signal| !signal.cleared);
            claimed.extend(failing.map(|signal| signal.check.id.clone()));
        }
        let failures = results.iter().filter(|it| it.failed() && !claimed.contains(&it.id));
        let may_take_more = |(_, incident): &(usize, &Incident)| match &incident.closed {
            None => !is_mended(incident),
            Some(closure) => !closure.recovered || latest(incident).is_none_or(|p| p.run.is_none()),
        };
        let (places, homes): (Vec<_>, Vec<_>) =
            all.iter().map(|it| &it.value).enumerate().filter(may_take_more).unzip();
        let kin = Kinship::new(graph, &config.metrics, results, self.now());
        let (mut number, mut echoes) = (self.store.count(&INCIDENTS).await?, Vec::new());
        for (home, checks) in sort(&Vec::from_iter(failures), results, &homes, &kin) {
            match home {
                Home::Joins(at) => add(&mut all[places[at]], &checks),
                Home::Reopens(at) => {
                    self.reopen(&mut all[places[at]]);
                    add(&mut all[places[at]], &checks);
                }
                Home::Echoes(at) => echoes.push((all[places[at]].id.clone(), checks)),
                Home::New => {
                    number += 1;
                    let mut incident = self.blank_incident(format!("inc-{number}"));
                    add(&mut incident, &checks);
                    all.push(incident);
                }
            }
        }
        for (place, incident) in all.iter_mut().enumerate() {
            let before = before.get(place);
            if before.is_none_or(|before| before.signals != incident.signals) {
                for (summary, event) in self.update(before, incident, graph) {
                    batch.log(self.entry(Author::COUNTERSIGN, Some(&incident.id), summary, event));
                }
                batch.save(incident)?;
            }
        }
        self.store.commit(batch).await?;
        for (id, checks) in echoes {
            self.accept_echo(&id, &checks).await?;
        }
        for incident in all.into_iter().filter(|incident| incident.closed.is_none()) {
            let latest = latest(&incident);
            if incident.signals.iter().all(|it| it.cleared) && !latest.is_some_and(is_in_hand) {
                let closure = self.recovery(&incident, results, latest);
                self.close_as(incident, closure, Batch::default(), job).await?;
            }
        }
        Ok(())
    }

    fn reopen(&self, incident: &mut Incident) {
        if incident.closed.take().is_some() {
            (incident.reopened, incident.reopened_at) = (incident.reopened + 1, Some(self.now()));
            incident.severity = Severity::Low;
        }
    }

    /// Follows a change of its signals, and gives the entries for the ledger.
    fn update(
        &self,
        before: Option<&Incident>,
        incident: &mut Incident,
        graph: &Graph,
    ) -> Vec<(String, Event)> {
        let has_news = before.is_none_or(|before| differ(&before.signals, &incident.signals));
        let is_failing = incident.signals.iter().any(|signal| !signal.cleared);
        incident.updated_at = self.now();
        if let Some(cleared) = before.filter(|it| has_news && it.alarm == Alarm::Quiet) {
            let buckets = cleared.signals.iter().flat_map(|signal| buckets_of(&signal.check));
            incident.faultless_until = buckets.map(|bucket| bucket.end).max();
        }
        incident.diagnosis_is_stale |= has_news && incident.diagnosis.is_some();
        let is_raised = has_news && is_failing && alarm::on_news(incident, self.now());
        assess(incident, graph);
        let (title, quiet) = (&incident.title, !is_raised);
        let Some(before) = before else {
            return vec![(format!("Opened: {title}"), Event::Opened { quiet })];
        };
        if before.closed.is_some() {
            return vec![(format!("It is back: {title}"), Event::Reopened { quiet })];
        }
        if incident.severity > before.severity {
            incident.snoozed_until = None;
        }
        let event = if is_raised { Event::Alarmed } else { Event::Updated };
        let news = timeline_news(before, incident).or(is_raised.then(|| incident.title.clone()));
        Vec::from_iter(news.map(|summary| (summary, event)))
    }

    /// The closed incident takes them in, and they are accepted as its own failures were.
    async fn accept_echo(&self, id: &str, checks: &[&CheckResult]) -> Result<()> {
        let (mut incident, mut batch) = (self.incident(id).await?, Batch::default());
        let is_expected = incident.closed.as_ref().is_some_and(|closure| closure.expected);
        self.accept_failures(checks, is_expected, &mut batch).await?;
        let said = Vec::from_iter(checks.iter().take(2).map(|check| check.summary.as_str()));
        let summary = format!(
            "{} showed what was accepted, and opened no incident. {}",
            words::count(checks.len(), "more check"),
            said.join(" ")
        );
        batch.log(self.entry(Author::COUNTERSIGN, Some(id), summary, Event::Updated));
        // What was accepted stays the measure, so that an event cannot creep on day by day.
        let is_new =
            |check: &&CheckResult| incident.signals.iter().all(|it| it.check.id != check.id);
        let new = Vec::from_iter(checks.iter().copied().filter(is_new));
        add(&mut incident, &new);
        batch.save(&mut incident)?;
        self.store.commit(batch).await
    }

    fn recovery(
        &self,
        incident: &Incident,
        results: &[CheckResult],
        latest: Option<&Proposal>,
    ) -> Closure {
        let is_muted = incident.signals.iter().any(|signal| {
            results.iter().any(|it| it.status == CheckStatus::Muted && it.id == signal.check.id)
        });
        let waiting = latest.iter().flat_map(|it| &it.handoff).filter(|step| step.is_waiting());
        let mut reason = match is_muted {
            true => "What failed is muted.",
            false => "The checks pass again.",
        }
        .to_owned();
        let holders = words::list(waiting.map(|step| &step.name));
        if !holders.is_empty() {
            reason += &format!(" {holders} may still hold the wrong numbers until refreshed.");
        }
        let by = Author::COUNTERSIGN.to_owned();
        Closure { at: self.now(), by, reason, expected: false, recovered: !is_muted }
    }

    /// The open incident that signals from outside belong to, or else a new one with them.
    pub async fn incident_for(
        &self,
        lock: &Lock,
        graph: &Graph,
        signals: Vec<CheckResult>,
    ) -> Result<String> {
        let (open, config) = (self.open_incidents().await?, self.config()?);
        let kin = Kinship::new(graph, &config.metrics, &[], self.now());
        let homes = Vec::from_iter(open.iter().map(|incident| &incident.value));
        match sort(&Vec::from_iter(&signals), &[], &homes, &kin).first() {
            Some((Home::Joins(at), _)) => Ok(homes[*at].id.clone()),
            _ => self.open_with(lock, graph, signals).await,
        }
    }

    pub async fn open_with(
        &self,
        _: &Lock,
        graph: &Graph,
        signals: Vec<CheckResult>,
    ) -> Result<String> {
        let mut incident =
            self.blank_incident(format!("inc-{}", self.store.count(&INCIDENTS).await? + 1));
        incident.signals =
            signals.into_iter().map(|check| Signal { check, cleared: false }).collect();
        let (actor, mut batch) = (self.actor().await?, Batch::default());
        for (summary, event) in self.update(None, &mut incident, graph) {
            batch.log(self.entry(&actor, Some(&incident.id), summary, event));
        }
        batch.save(&mut incident)?;
        self.store.commit(batch).await.map(|()| incident.key)
    }

    pub fn blank_incident(&self, id: String) -> Stored<Incident> {
        INCIDENTS.create(id.clone(), blank(id, self.now()))
    }
}

pub(crate) fn blank(id: String, now: jiff::Timestamp) -> Incident {
    Incident {
        id,
        title: String::new(),
        severity: Severity::Low,
        severity_reason: String::new(),
        opened_at: now,
        updated_at: now,
        snoozed_until: None,
        closed: None,
        signals: Vec::new(),
        diagnosis: None,
        diagnosis_is_stale: false,
        request: None,
        alarm: Alarm::Over,
        alarm_since: None,
        reopened: 0,
        reopened_at: None,
        faultless_until: None,
    }
}

fn add(incident: &mut Incident, checks: &[&CheckResult]) {
    for check in checks {
        let signal = Signal { check: (*check).clone(), cleared: false };
        match incident.signals.iter_mut().find(|known| known.check.id == check.id) {
            Some(known) => *known = signal,
            None => incident.signals.push(signal),
        }
    }
}

/// Whether the proposal must be seen through or taken back, even though the checks pass again.
fn is_in_hand(proposal: &Proposal) -> bool {
    match proposal.status {
        ProposalStatus::Running | ProposalStatus::AwaitingHandoff => true,
        ProposalStatus::Approved | ProposalStatus::Failed => !proposal.changes.is_empty(),
        ProposalStatus::Pending => proposal.undoes.is_some(),
        _ => false,
    }
}
