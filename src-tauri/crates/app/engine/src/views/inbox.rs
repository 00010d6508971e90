//! The inbox, and one incident in full.

use std::{cmp::Reverse, collections::BTreeSet};

use countersign_api::{
    Inbox, InboxItem, IncidentDetail, MetricView, Need, ProposalStatus, SegmentView,
    SimilarIncident,
};
use countersign_base::{Job, Result};
use countersign_baseline::Grain;
use countersign_detect::{CheckKind, CheckStatus};
use countersign_graph::{Asset, AssetId, Bounds, Direction, Graph};
use countersign_repair::{CauseKind, LISTED_ASSETS};
use countersign_store::Select;
use jiff::Timestamp;

use super::Views;
use crate::{
    parts::catalog::assets::{audiences, domains_of},
    records::{INCIDENTS, Incident, LAST_CHECK, ONLY, Proposal, TABLES, WorkItem},
};

const MAX_SIMILAR: usize = 5;

impl Views {
    pub async fn inbox(&self, job: &Job) -> Result<Inbox> {
        let (graph, mut items) = (self.catalog.graph(job).await?, Vec::new());
        let (history, deadlines) =
            (self.ledger.history_to_show().await?, self.catalog.deadlines().await?);
        let (me, all_domains) = (self.identity.name_in(&history)?, &history.policy().domains);
        for item in self.records.open_items().await? {
            let (proposal, incident) = (self.current_proposal(&item).await?, item.summary());
            let expiry = proposal.as_ref().filter(|it| it.is_open()).map(|it| it.expires_at);
            let progress = self.stages.progress(&item, proposal.as_ref()).await?;
            let waits_for = Vec::from_iter(proposal.iter().flat_map(Proposal::waits_for));
            let escalated_to =
                proposal.iter().flat_map(|it| it.escalated_to.clone()).collect::<Vec<_>>();
            let domains = domains_of(&graph, all_domains, item.assets());
            let is_urgent = item.incident().is_some_and(Incident::endangers_data)
                && progress.stage.need != Need::Snoozed;
            items.push(InboxItem {
                deadline: is_urgent.then(|| deadlines.first_below(&graph, item.assets())).flatten(),
                is_mine: waits_for
                    .iter()
                    .chain(&escalated_to)
                    .chain(&incident.duty.assignee)
                    .any(|it| *it == me),
                is_in_my_domains: all_domains
                    .all()
                    .iter()
                    .any(|it| domains.contains(&it.name) && it.owners.contains(&me)),
                domains,
                need: progress.stage.need,
                proposal: proposal.as_ref().map(Proposal::summary),
                summary: item.why().to_owned(),
                due: incident.snoozed_until.filter(|until| *until > self.env.now()).or(expiry),
                waits_for,
                escalated_to,
                reaches: audiences(&graph, item.assets()).into_iter().map(Asset::summary).collect(),
                incident,
                progress,
            });
        }
        items.sort_by_key(|item| {
            let deadline = item.deadline.as_ref().map_or(Timestamp::MAX, |it| it.at);
            (deadline, item.need, Reverse(item.incident.severity), item.due)
        });
        Ok(Inbox {
            items,
            last_check: self.store.get(&LAST_CHECK, ONLY).await?.map(|last| last.value.summary),
        })
    }

    /// The newest, unless an open item has got past it.
    async fn current_proposal(&self, item: &WorkItem) -> Result<Option<Proposal>> {
        let is_past =
            |it: &Proposal| matches!(it.status, ProposalStatus::Superseded | ProposalStatus::Done);
        Ok(self
            .records
            .latest_proposal(item.id())
            .await?
            .map(|it| it.value)
            .filter(|it| !is_past(it)))
    }

    pub async fn incident_detail(&self, id: &str, job: &Job) -> Result<IncidentDetail> {
        let (graph, item) = (self.catalog.graph(job).await?, self.records.item(id).await?);
        let (assets, incident) = (item.assets(), item.incident());
        let tested = incident.iter().flat_map(|it| &it.diagnosis).flat_map(|found| &found.evidence);
        let named: BTreeSet<_> = assets.iter().copied().chain(tested.map(|it| &it.asset)).collect();
        let is_first = |id: &&AssetId| {
            graph.with_ancestors([*id]).iter().all(|it| it.id == **id || !assets.contains(&&it.id))
        };
        let starts: Vec<_> = assets.iter().copied().filter(is_first).map(|id| (id, None)).collect();
        let (charts, similar) = match incident {
            Some(incident) => {
                (self.charts(incident, &graph, job).await?, self.similar(incident, &graph).await?)
            }
            None => Default::default(),
        };
        Ok(IncidentDetail {
            assets: named.into_iter().filter_map(|id| graph.get(id)).map(Asset::summary).collect(),
            timeline: self.store.timeline(item.id()).await?,
            proposals: self.records.summaries(Select::Parent(item.id())).await?,
            blast_radius: graph.reach(
                &starts,
                Direction::Downstream,
                Bounds { depth: None, listed: Some(LISTED_ASSETS) },
            ),
            progress: self
                .stages
                .progress(&item, self.current_proposal(&item).await?.as_ref())
                .await?,
            incident: item.clone().view(),
            charts,
            similar,
        })
    }

    async fn similar(&self, incident: &Incident, graph: &Graph) -> Result<Vec<SimilarIncident>> {
        let all = self.store.all(&INCIDENTS).await?;
        let mut ranked = Vec::from_iter(
            all.iter().rev().filter_map(|other| Some((likeness(graph, incident, other)?, other))),
        );
        ranked.sort_by_key(|((rank, _), _)| *rank);
        let mut similar = Vec::new();
        for ((_, likeness), other) in ranked.into_iter().take(MAX_SIMILAR) {
            let proposals = self.records.summaries(Select::Parent(&other.id)).await?;
            let fix =
                proposals.into_iter().find(|proposal| proposal.status == ProposalStatus::Done);
            similar.push(SimilarIncident { incident: other.summary(), likeness, fix });
        }
        Ok(similar)
    }

    async fn charts(
        &self,
        incident: &Incident,
        graph: &Graph,
        job: &Job,
    ) -> Result<Vec<MetricView>> {
        let deviations: Vec<_> =
            incident.signals.iter().flat_map(|signal| &signal.check.deviation).collect();
        let mut charts =
            Vec::from_iter(self.metric_views(job).await?.into_iter().map(|(view, _)| view));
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
            let points =
                self.store.get_or_default(&TABLES, asset.as_str()).await?.learned.volume.points;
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
