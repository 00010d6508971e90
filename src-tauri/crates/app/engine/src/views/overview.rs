//! The first screen of the day.

use countersign_api::{Coverage, DashboardStatus, Health, Overview};
use countersign_base::{Job, Result};
use countersign_graph::{Asset, Graph};
use countersign_ledger::{Entry, Event};
use countersign_sql::time::{self, DAY, HOUR};

use super::{Views, dashboards::Facts, health::HealthBoard};
use crate::parts::catalog::assets::is_dashboard;

/// A daily check may come this late.
const CHECK_LASTS: i64 = DAY + 2 * HOUR;
const ENTRIES_READ: usize = 300;
const POINTS_SHOWN: usize = 48;

impl Views {
    pub async fn overview(&self, job: &Job) -> Result<Overview> {
        let (graph, board) = (self.catalog.graph(job).await?, self.health_board().await?);
        let dashboards = Vec::from_iter(graph.assets().filter(|it| is_dashboard(&graph, it)));
        let mut metrics =
            Vec::from_iter(self.metric_views(job).await?.into_iter().map(|(view, _)| view));
        for view in &mut metrics {
            view.segments.truncate(1);
            for segment in &mut view.segments {
                segment.points.drain(..segment.points.len().saturating_sub(POINTS_SHOWN));
            }
        }
        Ok(Overview {
            dashboards: self.statuses(&graph, &board, &dashboards).await?,
            news: self.news().await?,
            coverage: coverage(&graph, &board, &dashboards),
            last_check: board.last_check,
            metrics,
        })
    }

    pub async fn statuses(
        &self,
        graph: &Graph,
        board: &HealthBoard,
        dashboards: &[&Asset],
    ) -> Result<Vec<DashboardStatus>> {
        let incidents =
            Vec::from_iter(self.records.open_incidents().await?.into_iter().map(|it| it.value));
        let every = i64::from(self.env.config().unwrap_or_default().watch.every_minutes) * 60;
        let facts = Facts {
            graph,
            board,
            incidents: &incidents,
            deadlines: &self.catalog.deadlines().await?,
            outdated_before: time::shifted(self.env.now(), -CHECK_LASTS.max(every + 2 * HOUR)),
        };
        Ok(facts.statuses(dashboards))
    }

    async fn news(&self) -> Result<Vec<Entry>> {
        let (history, since) =
            (self.ledger.history_to_show().await?, time::shifted(self.env.now(), -DAY));
        let entries = self
            .ledger
            .entries_after(history.length().saturating_sub(ENTRIES_READ), &history)
            .await?;
        Ok(entries.into_iter().rev().filter(|it| it.at >= since && is_news(&it.event)).collect())
    }
}

fn is_news(event: &Event) -> bool {
    use Event::*;
    matches!(
        event,
        Opened { .. }
            | Reopened { .. }
            | Closed { .. }
            | Proposed { quiet: false, .. }
            | Approved { .. }
            | Rejected { .. }
            | ChangesRequested { .. }
            | Expired { .. }
            | Verified { .. }
            | RerunFinished { succeeded: false, .. }
            | RollbackFinished { .. }
            | ChecksBlocked
            | ChecksResumed
            | ChannelFailed { .. }
            | Stopped { .. }
            | RulesChanged { .. }
            | PolicyChanged { .. }
    )
}

fn coverage(graph: &Graph, board: &HealthBoard, dashboards: &[&Asset]) -> Coverage {
    let mut tables = graph.with_ancestors(dashboards.iter().map(|it| &it.id));
    tables.retain(|it| it.relation.is_some());
    let count = |holds: &dyn Fn(&Asset) -> bool| tables.iter().filter(|it| holds(it)).count();
    Coverage {
        tables: tables.len(),
        checked: count(&|it| {
            matches!(board.checked.get(&it.id), Some(Health::Healthy | Health::Failing))
        }),
        with_dbt_tests: count(&|it| it.dbt.as_ref().is_some_and(|dbt| !dbt.tests.is_empty())),
        with_an_owner: count(&|it| !it.owners.is_empty()),
    }
}
