//! Can I trust this asset?

use countersign_api::{AssetPage, Expand, Health, IncidentSummary};
use countersign_base::{Job, Result, words};
use countersign_detect::{Score, ScorePart};
use countersign_graph::{Asset, Direction};
use countersign_store::Select;

use super::{Views, health::expand, rules::apply_rules};
use crate::{
    parts::catalog::assets::upstream_of,
    records::{INCIDENTS, METRICS, NOTES, TABLES},
};

const NEIGHBOURS_SHOWN: usize = 25;

impl Views {
    pub async fn asset_page(&self, name: &str, job: &Job) -> Result<AssetPage> {
        let (graph, health_board) = (self.catalog.graph(job).await?, self.health_board().await?);
        let asset = graph.resolve(name)?;
        let side = |direction| {
            let request = Expand {
                asset: asset.id.to_string(),
                direction,
                columns: Vec::new(),
                offset: 0,
                limit: NEIGHBOURS_SHOWN,
            };
            expand(&graph, &health_board, &request)
        };
        let (upstream, downstream) = (side(Direction::Upstream)?, side(Direction::Downstream)?);
        let table = self.store.get_or_default(&TABLES, asset.id.as_str()).await?;
        let mut metrics =
            Vec::from_iter(self.metric_views(job).await?.into_iter().map(|(view, _)| view));
        metrics.retain(|view| view.asset.as_ref() == Some(&asset.id));
        let mut checks = table.results;
        for view in &metrics {
            checks.extend(self.store.get_or_default(&METRICS, &view.name).await?.results);
        }

        let is_ours =
            |name: &str| graph.resolve_table(name).is_ok_and(|table| table.id == asset.id);
        let mut rules = self.rules.checks_to_show().await?;
        rules.retain(|it| is_ours(&it.rule.asset));
        apply_rules(&asset.id, &mut checks, &Vec::from_iter(rules.iter().map(|it| &it.rule)));
        let mut all = self.store.all(&INCIDENTS).await?;
        let above = upstream_of(&graph, &asset.id);
        all.retain(|incident| incident.assets().any(|id| above.contains(id)));
        let incidents: Vec<_> = all.iter().rev().map(|incident| incident.summary()).collect();
        let (health, quality) = (upstream.of.health, Score::quality(&checks));
        let feeders = upstream.nodes.first().map(|worst| (worst.asset.name.as_str(), worst.health));
        let mut records = self.track_records(job).await?;
        records.retain(|record| record.asset == asset.id);
        let mut notes = self.store.select(&NOTES, Select::Parent(asset.id.as_str())).await?;
        notes.sort_by_key(|note| note.at);
        Ok(AssetPage {
            rules,
            trust: trust(asset, health, &quality, feeders, &incidents),
            asset: asset.clone(),
            checked_at: table.checked_at,
            notes: notes.into_iter().map(|note| note.value).collect(),
            problems: graph
                .problems()
                .iter()
                .filter(|problem| problem.asset.as_ref() == Some(&asset.id))
                .cloned()
                .collect(),
            health,
            quality,
            checks,
            records,
            metrics,
            incidents,
            upstream,
            downstream,
        })
    }
}

/// `worst_parent` is the least healthy of what the asset reads.
fn trust(
    asset: &Asset,
    health: Health,
    quality: &Score,
    worst_parent: Option<(&str, Health)>,
    incidents: &[IncidentSummary],
) -> Score {
    let part = |label: &str, possible: u32, percent: u32, reason: String| ScorePart {
        label: label.to_owned(),
        earned: possible * percent / 100,
        possible,
        reason,
    };
    let has = |holds: bool| if holds { 100 } else { 0 };
    let mut parts = Vec::new();
    parts.extend(
        quality.value.map(|score| {
            part("Its own checks", 45, score, format!("Its quality score is {score}."))
        }),
    );
    parts.extend(worst_parent.map(|(name, health)| match health {
        Health::Failing => part("What feeds it", 25, 0, format!("{name} fails a check.")),
        Health::AtRisk => part("What feeds it", 25, 0, format!("{name} may hold wrong data.")),
        Health::Unknown | Health::Unwatched => {
            part("What feeds it", 25, 50, format!("{name} has not been checked."))
        }
        Health::Healthy => {
            part("What feeds it", 25, 100, "All that it reads passes its checks.".to_owned())
        }
    }));
    let open = incidents.iter().filter(|incident| incident.closed.is_none()).count();
    let reason = if open == 0 {
        "No open incident reaches it.".to_owned()
    } else {
        format!("It is reached by {}.", words::count(open, "open incident"))
    };
    parts.push(part("Incidents", 20, has(open == 0), reason));
    let owned = if asset.owners.is_empty() {
        "Nobody owns it.".to_owned()
    } else {
        format!("It is owned by {}.", words::list(&asset.owners))
    };
    parts.push(part("Owner", 5, has(!asset.owners.is_empty()), owned));
    let described = if asset.description.is_empty() {
        "It has no description."
    } else {
        "It has a description."
    };
    parts.push(part("Docs", 5, has(!asset.description.is_empty()), described.to_owned()));
    let score = Score::of(parts);
    Score {
        value: score.value.filter(|_| !matches!(health, Health::Unknown | Health::Unwatched)),
        ..score
    }
}
