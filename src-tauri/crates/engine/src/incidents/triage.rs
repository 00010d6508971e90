//! Sorts failed checks into incidents, so that one cause is one incident.

use std::collections::{HashMap, HashSet};

use countersign_api::{Incident, Proposal, ProposalStatus, Severity, Signal};
use countersign_base::{Job, Result, words};
use countersign_detect::{CheckKind, CheckResult, CheckStatus};
use countersign_graph::{AssetId, Graph, ProblemKind, RunStatus};
use countersign_ledger::{Author, Event};
use countersign_repair::CauseKind;
use countersign_store::{Batch, Stored};

use super::{assets_of, severity::assess};
use crate::{
    agents::ASKED, assets::upstream_of, locks::Lock, proposals::latest_by_incident,
    records::INCIDENTS, workspace::Workspace,
};

type ByAsset<'r> = HashMap<&'r AssetId, Vec<&'r CheckResult>>;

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
        let proposals = self.proposals().await?;
        let by_incident = latest_by_incident(&proposals);
        let latest = |incident: &Incident| by_incident.get(incident.id.as_str()).copied();
        // Its fix is verified, so whatever fails from now on has another cause.
        let is_mended = |incident: &Incident| {
            latest(incident)
                .is_some_and(|p| p.status == ProposalStatus::AwaitingHandoff && p.undoes.is_none())
        };
        let mut open = self.open_incidents().await?;
        let before: HashMap<String, Incident> =
            open.iter().map(|incident| (incident.id.clone(), incident.value.clone())).collect();
        let (mut claimed, mut by_asset) = (HashSet::new(), ByAsset::new());
        results.iter().for_each(|result| by_asset.entry(&result.asset).or_default().push(result));
        for incident in &mut open {
            let may_recur = !is_mended(incident);
            follow(incident, &by_asset, graph, may_recur);
            claimed.extend(
                incident
                    .signals
                    .iter()
                    .filter(|signal| !signal.cleared)
                    .map(|signal| signal.check.id.clone()),
            );
        }
        let mut new: Vec<Incident> = Vec::new();
        for failure in
            results.iter().filter(|result| result.failed() && !claimed.contains(&result.id))
        {
            let signal = Signal { check: failure.clone(), cleared: false };
            if let Some(known) =
                open.iter_mut().find(|it| !is_mended(it) && belongs(graph, it, failure))
            {
                known.signals.push(signal);
                continue;
            }
            // It may be what ties two of them together, as a mart does its sources.
            let place = new.iter().position(|it| belongs(graph, it, failure)).unwrap_or(new.len());
            let tied = new.extract_if(.., |it| belongs(graph, it, failure));
            let signals = tied.flat_map(|it| it.signals).chain([signal]).collect();
            new.insert(place, Incident { signals, ..self.blank_incident(String::new()).value });
        }
        for (Incident { signals, .. }, number) in
            new.into_iter().zip(self.store.count(&INCIDENTS).await? + 1..)
        {
            let mut incident = self.blank_incident(format!("inc-{number}"));
            incident.signals = signals;
            open.push(incident);
        }
        for incident in &mut open {
            let before = before.get(&incident.id);
            if before.is_some_and(|before| before.signals == incident.signals) {
                continue;
            }
            // Once nothing fails, it keeps the title and severity that it had.
            if incident.signals.iter().any(|signal| !signal.cleared) {
                assess(incident, graph);
            }
            (incident.updated_at, incident.diagnosis_is_stale) =
                (self.now(), incident.diagnosis.is_some());
            if before.is_some_and(|before| incident.severity > before.severity) {
                incident.snoozed_until = None;
            }
            if let Some((summary, event)) = news(before, incident) {
                batch.log(self.entry(Author::COUNTERSIGN, Some(&incident.id), summary, event));
            }
            batch.save(incident)?;
        }
        self.store.commit(batch).await?;
        for incident in open {
            let latest = latest(&incident);
            if incident.signals.iter().all(|signal| signal.cleared)
                && !latest.is_some_and(is_in_hand)
            {
                self.close(incident, Author::COUNTERSIGN, recovery(latest), Batch::default(), job)
                    .await?;
            }
        }
        Ok(())
    }

    /// The open incident that signals from outside belong to, or else a new one with them.
    pub async fn incident_for(
        &self,
        lock: &Lock,
        graph: &Graph,
        signals: Vec<CheckResult>,
    ) -> Result<String> {
        let mut open = self.open_incidents().await?.into_iter();
        if let Some(known) =
            open.find(|incident| signals.iter().any(|it| belongs(graph, incident, it)))
        {
            return Ok(known.key);
        }
        self.open_with(lock, graph, signals).await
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
        assess(&mut incident, graph);
        let mut batch = Batch::default();
        batch.log(self.entry(
            &self.actor().await?,
            Some(&incident.id),
            format!("Opened: {}", incident.title),
            Event::Opened,
        ));
        batch.save(&mut incident)?;
        self.store.commit(batch).await.map(|()| incident.key)
    }

    pub fn blank_incident(&self, id: String) -> Stored<Incident> {
        let incident = Incident {
            id: id.clone(),
            title: String::new(),
            severity: Severity::Low,
            severity_reason: String::new(),
            opened_at: self.now(),
            updated_at: self.now(),
            snoozed_until: None,
            closed: None,
            signals: Vec::new(),
            diagnosis: None,
            diagnosis_is_stale: false,
            request: None,
        };
        INCIDENTS.create(id, incident)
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

/// Brings the incident's signals up to date. One that could not be checked stays as it was.
fn follow(incident: &mut Incident, results: &ByAsset, graph: &Graph, may_recur: bool) {
    for signal in &mut incident.signals {
        let mut on_asset = results.get(&signal.check.asset).into_iter().flatten().copied();
        match on_asset.clone().find(|result| result.id == signal.check.id) {
            Some(result) if result.failed() && (may_recur || !signal.cleared) => {
                *signal = Signal { check: result.clone(), cleared: false }
            }
            Some(result) if result.status == CheckStatus::Muted => signal.cleared = true,
            _ if signal.check.subject().starts_with(ASKED) => {}
            _ if is_from_dbt(&signal.check) => signal.cleared |= is_over(&signal.check, graph),
            Some(result) => {
                signal.cleared |=
                    !matches!(result.status, CheckStatus::Unknown | CheckStatus::NotCovered)
            }
            None => signal.cleared |= on_asset.all(|result| result.status != CheckStatus::Unknown),
        }
    }
}

fn is_from_dbt(check: &CheckResult) -> bool {
    matches!(check.kind, CheckKind::Run | CheckKind::Test)
        || (check.kind, check.subject()) == (CheckKind::Freshness, "dbt")
}

/// Whether a build or a test that failed in dbt has passed since, or has left the project.
/// Having no result, or having been skipped, is neither.
fn is_over(check: &CheckResult, graph: &Graph) -> bool {
    let asset = graph.get(&check.asset);
    let last_run = asset.and_then(|asset| asset.dbt.as_deref()).and_then(|dbt| match check.kind {
        CheckKind::Test => {
            dbt.tests.iter().find(|test| test.name == check.subject()).map(|test| &test.last_run)
        }
        _ => Some(&dbt.last_run),
    });
    match last_run {
        Some(run) => run.as_ref().is_some_and(|run| run.status == RunStatus::Passed),
        // A node of the manifest that could not be read is a problem without a file.
        None => !graph
            .problems()
            .iter()
            .any(|it| it.kind == ProblemKind::Unreadable && it.path.is_none()),
    }
}

fn belongs(graph: &Graph, incident: &Incident, failure: &CheckResult) -> bool {
    let lineage = graph.lineage_of(&failure.asset);
    let cause = incident
        .diagnosis
        .as_ref()
        .map(|diagnosis| &diagnosis.cause)
        .filter(|cause| !matches!(cause.kind, CauseKind::Unknown | CauseKind::NoFaultFound));
    if let Some(cause) = cause {
        return lineage.contains(&cause.asset);
    }
    let above = upstream_of(graph, &failure.asset);
    // Two tables with a common parent have a common cause when they go wrong alike.
    let is_twin = |other: &CheckResult| {
        let buckets = |check: &CheckResult| {
            check.deviation.iter().flat_map(|found| found.buckets.clone()).collect::<Vec<_>>()
        };
        let overlap = buckets(other).iter().any(|a| {
            buckets(failure)
                .iter()
                .any(|b| a.start < b.end && b.start < a.end && a.change() * b.change() > 0.0)
        });
        let is_same_check = other.deviation.is_none()
            && (other.kind, &other.columns) == (failure.kind, &failure.columns);
        (overlap || is_same_check)
            && graph.with_ancestors([&other.asset]).iter().any(|parent| above.contains(&parent.id))
    };
    assets_of(incident).any(|asset| lineage.contains(asset))
        || incident.signals.iter().any(|signal| !signal.cleared && is_twin(&signal.check))
}

/// What is worth a line in the timeline. A count that merely moves is not.
fn news(before: Option<&Incident>, now: &Incident) -> Option<(String, Event)> {
    let Some(before) = before else {
        return Some((format!("Opened: {}", now.title), Event::Opened));
    };
    let was_failing = |signal: &Signal| {
        before.signals.iter().any(|old| old.check.id == signal.check.id && !old.cleared)
    };
    let new: Vec<_> =
        now.signals.iter().filter(|signal| !signal.cleared && !was_failing(signal)).collect();
    let cleared = now.signals.iter().filter(|signal| signal.cleared && was_failing(signal)).count();
    let mut parts: Vec<String> =
        new.iter().take(2).map(|signal| signal.check.summary.clone()).collect();
    parts.extend(
        (new.len() > 2)
            .then(|| format!("{} began to fail.", words::count(new.len() - 2, "more check"))),
    );
    parts.extend((cleared > 0).then(|| format!("{} recovered.", words::count(cleared, "check"))));
    parts.extend((now.severity > before.severity).then(|| {
        format!("The severity rose to {}.", format!("{:?}", now.severity).to_lowercase())
    }));
    (!parts.is_empty()).then(|| (parts.join(" "), Event::Updated))
}

fn recovery(latest: Option<&Proposal>) -> String {
    let holders = words::list(
        latest
            .iter()
            .flat_map(|proposal| &proposal.handoff)
            .filter(|step| step.is_waiting())
            .map(|step| &step.name),
    );
    match holders.is_empty() {
        true => "The checks pass again.".to_owned(),
        false => format!(
            "The checks pass again. {holders} may still hold the wrong numbers until refreshed."
        ),
    }
}
