//! What has happened to a table, and what that means for a dashboard.

use std::{cmp::Reverse, collections::HashSet};

use countersign_api::{
    AffectedNumbers, AssetStory, DashboardReport, DashboardState, DashboardStatus, ProposalStatus,
    StoryEvent, StoryKind,
};
use countersign_base::{Job, Result, words};
use countersign_detect::CheckKind;
use countersign_graph::{AssetId, AssetKind, Bounds, Direction, Graph};
use countersign_store::Select;
use jiff::tz::TimeZone;

use super::Views;
use crate::{
    parts::catalog::assets::{is_dashboard, upstream_of},
    records::{INCIDENTS, Incident, TABLE_HISTORIES, TABLES},
    steps::triage::symptom::buckets_of,
};

const INCIDENTS_TOLD: usize = 30;

impl Views {
    pub async fn story(&self, name: &str, job: &Job) -> Result<AssetStory> {
        let (graph, board) = (self.catalog.graph(job).await?, self.health_board().await?);
        let asset = graph.resolve(name)?;
        let learned = self.store.get_or_default(&TABLES, asset.id.as_str()).await?.learned;
        let history = self.store.get_or_default(&TABLE_HISTORIES, asset.id.as_str()).await?;
        let (above, mut incidents) =
            (upstream_of(&graph, &asset.id), self.store.all(&INCIDENTS).await?);
        incidents.retain(|incident| incident.assets().any(|id| above.contains(id)));

        let mut events = history.events;
        for incident in incidents.iter().rev().take(INCIDENTS_TOLD) {
            events.extend(self.events_of(incident).await?);
        }
        events.sort_by_key(|event| Reverse(event.at));

        let mut below = graph.with_descendants([&asset.id]);
        below.retain(|it| is_dashboard(&graph, it));
        let mut dashboards = self.statuses(&graph, &board, &below).await?;
        let report = dashboards.pop_if(|it| it.asset.id == asset.id).map(|status| {
            let open =
                status.incidents.iter().filter_map(|id| incidents.iter().find(|it| it.id == *id));
            let affected = Vec::from_iter(open.map(|it| affected_numbers(&graph, &above, it)));
            DashboardReport { message: message(&status, &affected), status, affected }
        });
        let keys = learned.keys.into_iter().map(|key| key.columns).collect();
        Ok(AssetStory {
            rows_a_day: learned.volume.points,
            days: history.days,
            events,
            keys,
            dashboards,
            report,
        })
    }

    async fn events_of(&self, incident: &Incident) -> Result<Vec<StoryEvent>> {
        let event = |at, kind, text: &str, id: &str| StoryEvent {
            at,
            kind,
            text: text.to_owned(),
            id: Some(id.to_owned()),
        };
        let mut events =
            vec![event(incident.opened_at, StoryKind::Incident, &incident.title, &incident.id)];
        for summary in self.records.summaries(Select::Parent(&incident.id)).await? {
            if matches!(summary.status, ProposalStatus::AwaitingHandoff | ProposalStatus::Done) {
                let ran_at = self
                    .records
                    .proposal(&summary.id)
                    .await?
                    .run
                    .as_ref()
                    .and_then(|it| it.finished_at);
                events.push(event(
                    ran_at.unwrap_or(summary.created_at),
                    StoryKind::Fix,
                    &summary.title,
                    &summary.id,
                ));
            }
        }
        Ok(events)
    }
}

/// `shown` is the dashboard with all that feeds it.
fn affected_numbers(
    graph: &Graph,
    shown: &HashSet<&AssetId>,
    incident: &Incident,
) -> AffectedNumbers {
    let checks = Vec::from_iter(incident.signals.iter().map(|it| &it.check));
    // Wrong values spoil what reads their columns. Wrong rows spoil everything.
    let starts = checks.iter().flat_map(|check| match check.kind {
        CheckKind::Nulls | CheckKind::Drift if !check.columns.is_empty() => {
            Vec::from_iter(check.columns.iter().map(|column| (&check.asset, Some(column.as_str()))))
        }
        _ => vec![(&check.asset, None)],
    });
    let hits =
        graph.reach(&Vec::from_iter(starts), Direction::Downstream, Bounds::default()).assets;
    let numbers = hits.into_iter().map(|hit| hit.asset);
    let mut numbers = Vec::from_iter(
        numbers
            .filter(|it| {
                matches!(it.kind, AssetKind::Chart | AssetKind::Measure) && shown.contains(&it.id)
            })
            .map(|it| it.name),
    );
    numbers.sort();
    numbers.dedup();
    let flagged = checks.iter().flat_map(|check| buckets_of(check)).map(|bucket| bucket.start);
    let first_day = incident.diagnosis.iter().flat_map(|it| &it.cause.days).min();
    let first_day = first_day.and_then(|day| Some(day.to_zoned(TimeZone::UTC).ok()?.timestamp()));
    let since = flagged.min().or(first_day).unwrap_or(incident.began_at());
    AffectedNumbers { incident: incident.id.clone(), title: incident.title.clone(), since, numbers }
}

fn message(status: &DashboardStatus, affected: &[AffectedNumbers]) -> String {
    let (name, reason) = (&status.asset.name, &status.reason);
    let problem = |it: &AffectedNumbers| {
        let numbers =
            if it.numbers.is_empty() { "its numbers".to_owned() } else { words::list(&it.numbers) };
        format!("Do not rely on {numbers} from {} on: {}.", it.since.strftime("%Y-%m-%d"), it.title)
    };
    match (status.state, status.verified_at) {
        (DashboardState::AtRisk, _) => {
            let problems = Vec::from_iter(affected.iter().map(problem)).join("\n");
            let problems = if problems.is_empty() { reason } else { &problems };
            format!(
                "{name} may show wrong numbers.\n{problems}\nWe will tell you when it is right again."
            )
        }
        (DashboardState::Right, Some(at)) => {
            format!("The data under {name} passed its checks on {}.", words::when(at))
        }
        _ => format!("We cannot say whether the data under {name} is right. {reason}"),
    }
}
