//! The inbox, and one incident in full.

use std::collections::{BTreeMap, BTreeSet};

use countersign_api::{
    Checkout, Inbox, InboxItem, Incident, IncidentDetail, MetricView, Need, Proposal,
    ProposalStatus, SegmentView, SimilarIncident,
};
use countersign_base::{Job, Result};
use countersign_baseline::Grain;
use countersign_detect::{CheckKind, CheckStatus};
use countersign_graph::{Asset, AssetId, Bounds, Direction, Graph};
use countersign_repair::{CauseKind, LISTED_ASSETS};

use super::{assets_of, summary};
use crate::{
    assets::audiences,
    proposals,
    records::{LAST_CHECK, ONLY, TABLES},
    workspace::Workspace,
};

const MAX_SIMILAR: usize = 5;

impl Workspace {
    pub async fn inbox(&self, job: &Job) -> Result<Inbox> {
        let (graph, proposals) = (self.graph(job).await?, self.proposals().await?);
        let mut checkouts = BTreeMap::new();
        let is_stopped = self.history_to_show().await?.policy().autonomy.stop.is_some();
        let may_run = |p: &Proposal| {
            p.status == ProposalStatus::Approved || (p.autonomy.is_some() && !is_stopped)
        };
        for cleared in proposals.iter().filter(|p| proposals::is_open(p) && may_run(p)) {
            checkouts.insert(&cleared.id, self.seen_checkout(cleared).await?);
        }
        let latest = proposals::latest_by_incident(&proposals);
        let item = |incident: &Incident| {
            let proposal = latest
                .get(incident.id.as_str())
                .copied()
                .filter(|p| !matches!(p.status, ProposalStatus::Superseded | ProposalStatus::Done));
            let snoozed_until = incident.snoozed_until.filter(|until| *until > self.now());
            let expiry = proposal.filter(|p| proposals::is_open(p)).map(|p| p.expires_at);
            let first_signal = incident.signals.first().map(|signal| signal.check.summary.clone());
            InboxItem {
                need: if snoozed_until.is_some() {
                    Need::Snoozed
                } else {
                    proposal.map_or(Need::Diagnosis, |p| need(p, checkouts.get(&p.id)))
                },
                incident: summary(incident),
                proposal: proposal.map(Proposal::summary),
                summary: incident
                    .diagnosis
                    .as_ref()
                    .map(|found| found.cause.summary.clone())
                    .or(first_signal)
                    .unwrap_or_default(),
                due: snoozed_until.or(expiry),
                waits_for: proposal.into_iter().flat_map(proposals::waits_for).collect(),
                escalated_to: proposal.map(|p| p.escalated_to.clone()).unwrap_or_default(),
                reaches: audiences(&graph, assets_of(incident))
                    .into_iter()
                    .map(Asset::summary)
                    .collect(),
            }
        };
        let mut items: Vec<_> = self
            .open_incidents_and_requests()
            .await?
            .iter()
            .map(|incident| item(incident))
            .collect();
        items.sort_by_key(|item| (item.need, std::cmp::Reverse(item.incident.severity), item.due));
        Ok(Inbox {
            items,
            last_check: self.store.get(&LAST_CHECK, ONLY).await?.map(|last| last.value.summary),
        })
    }

    pub async fn incident_detail(&self, id: &str, job: &Job) -> Result<IncidentDetail> {
        let (graph, incident) = (self.graph(job).await?, self.incident(id).await?.value);
        let proposals = self.proposals().await?;
        let of = |id: &str| {
            proposals
                .iter()
                .rev()
                .filter(|p| p.incident == id)
                .map(|p| p.summary())
                .collect::<Vec<_>>()
        };
        let tested = incident
            .diagnosis
            .iter()
            .flat_map(|found| &found.evidence)
            .map(|evidence| &evidence.asset);
        let named: BTreeSet<_> = assets_of(&incident).chain(tested).collect();
        let involved: BTreeSet<_> = assets_of(&incident).collect();
        let is_first = |id: &&AssetId| {
            graph.with_ancestors([*id]).iter().all(|it| it.id == **id || !involved.contains(&it.id))
        };
        let starts: Vec<_> = assets_of(&incident).filter(is_first).map(|id| (id, None)).collect();
        let mut similar: Vec<_> = self
            .faults()
            .await?
            .iter()
            .rev()
            .filter_map(|other| {
                let (rank, likeness) = likeness(&graph, &incident, other)?;
                let fix = of(&other.id)
                    .into_iter()
                    .find(|proposal| proposal.status == ProposalStatus::Done);
                Some((rank, SimilarIncident { incident: summary(other), likeness, fix }))
            })
            .collect();
        similar.sort_by_key(|(rank, _)| *rank);
        Ok(IncidentDetail {
            assets: named.into_iter().filter_map(|id| graph.get(id)).map(Asset::summary).collect(),
            charts: self.charts(&incident, &graph, job).await?,
            timeline: self.store.timeline(&incident.id).await?,
            proposals: of(&incident.id),
            blast_radius: graph.reach(
                &starts,
                Direction::Downstream,
                Bounds { depth: None, listed: Some(LISTED_ASSETS) },
            ),
            similar: similar.into_iter().take(MAX_SIMILAR).map(|(_, similar)| similar).collect(),
            incident,
        })
    }

    async fn charts(
        &self,
        incident: &Incident,
        graph: &Graph,
        job: &Job,
    ) -> Result<Vec<MetricView>> {
        let deviations: Vec<_> =
            incident.signals.iter().flat_map(|signal| &signal.check.deviation).collect();
        let mut charts = self.metric_views(job).await?;
        for MetricView { name, segments, .. } in &mut charts {
            segments.retain(|shown| {
                deviations.iter().any(|found| {
                    found.metric.as_ref() == Some(name) && found.segment == shown.segment
                })
            });
        }
        charts.retain(|chart| !chart.segments.is_empty());
        let volume = incident.signals.iter().find(|signal| signal.check.kind == CheckKind::Volume);
        if let Some(signal) = volume.filter(|_| charts.is_empty()) {
            let asset = &signal.check.asset;
            let points = self.get_or_default(&TABLES, asset.as_str()).await?.memory.volume.points;
            let status = if signal.cleared { CheckStatus::Passed } else { CheckStatus::Failed };
            charts.push(MetricView {
                name: format!("Rows of {}", graph.name(asset)),
                asset: Some(asset.clone()),
                grain: Grain::Day,
                timezone: "UTC".to_owned(),
                definition: None,
                segments: vec![SegmentView { segment: None, status, points }],
                problem: None,
            });
        }
        Ok(charts)
    }
}

/// `checkout` is given for a proposal that needs no further signature.
fn need(proposal: &Proposal, checkout: Option<&Checkout>) -> Need {
    use ProposalStatus::*;
    match proposal.status {
        Failed if proposal.changes.is_empty() => Need::Revision,
        Failed => Need::Undo,
        Pending if checkout.is_none() => Need::Signature,
        Pending | Approved if checkout != Some(&Checkout::Merged) => Need::Merge,
        Approved if proposal.task.is_some() => Need::Apply,
        Pending | Approved if proposal.deployment.iter().any(|it| it.is_by_ci) => Need::Deploy,
        Pending | Approved | Running => Need::Rerun,
        AwaitingHandoff => Need::Handoff,
        Draft | Rejected | ChangesRequested | RolledBack | Expired => Need::Revision,
        Advice
            if proposal.cause.kind == CauseKind::NoFaultFound || !proposal.options.is_empty() =>
        {
            Need::Decision
        }
        Advice if proposal.cause.kind != CauseKind::Unknown => Need::Source,
        Advice | Superseded | Done => Need::Diagnosis,
    }
}

/// How a closed incident resembles this one. A lower rank is closer.
fn likeness(graph: &Graph, incident: &Incident, other: &Incident) -> Option<(u8, String)> {
    other.closed.as_ref().filter(|_| other.id != incident.id)?;
    let causes = incident
        .diagnosis
        .as_ref()
        .zip(other.diagnosis.as_ref())
        .map(|(ours, theirs)| (&ours.cause, &theirs.cause));
    let same_kind =
        causes.filter(|(ours, theirs)| ours.kind == theirs.kind && ours.kind != CauseKind::Unknown);
    let shares_a_check = incident
        .signals
        .iter()
        .any(|ours| other.signals.iter().any(|theirs| ours.check.id == theirs.check.id));
    match same_kind {
        Some((ours, theirs)) if ours.asset == theirs.asset => {
            Some((0, format!("The same cause in {}", graph.name(&ours.asset))))
        }
        _ if shares_a_check => Some((1, "The same check failed".to_owned())),
        Some((_, theirs)) => {
            Some((2, format!("The same kind of cause, in {}", graph.name(&theirs.asset))))
        }
        None => None,
    }
}
