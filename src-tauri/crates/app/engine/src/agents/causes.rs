//! A diagnosis that leaves no trace: no incident, and no entry in the ledger.

use std::collections::BTreeSet;

use countersign_api::{InspectTable, Signal, TraceCause, TracedCause};
use countersign_base::{Code, Error, Job, Result};
use countersign_detect::CheckResult;
use countersign_graph::{Asset, Graph};
use countersign_repair::Investigation;

use super::Agents;

impl Agents {
    pub(super) async fn failing_now(&self, table: &str, job: &Job) -> Result<Vec<CheckResult>> {
        let request = InspectTable { asset: table.to_owned(), afresh: !self.env.is_reviewer() };
        Ok(self
            .inspect_table(request, job)
            .await?
            .checks
            .into_iter()
            .filter(CheckResult::failed)
            .collect())
    }

    /// What open incidents have found in the tables that it is made from.
    async fn failing_above(&self, table: &Asset, graph: &Graph) -> Result<Vec<CheckResult>> {
        let open = self.records.open_incidents().await?.into_iter();
        let signals =
            open.flat_map(|it| it.value.signals).filter(|it| !it.cleared).map(|it| it.check);
        Ok(signals.filter(|it| it.asset != table.id && graph.feeds(&it.asset, &table.id)).collect())
    }

    pub async fn trace_cause(&self, request: TraceCause, job: &Job) -> Result<TracedCause> {
        let (graph, mut item) = (self.catalog.graph(job).await?, None);
        let signals = match request {
            TraceCause::Table(table) => match self.failing_now(&table, job).await? {
                own if own.is_empty() => {
                    self.failing_above(graph.resolve_table(&table)?, &graph).await?
                }
                own => own,
            },
            TraceCause::Reported(values) => self.signals_of(&values, job).await?,
            TraceCause::Incident(id) => {
                let signals = item.insert(self.records.item(&id).await?).clone().view().signals;
                signals.into_iter().map(|it| it.check).collect()
            }
        };
        if item.is_none() {
            let open = self.records.open_items().await?;
            let has_them = |own: &[Signal]| {
                signals.iter().any(|it| own.iter().any(|own| own.check.id == it.id))
            };
            item =
                open.into_iter().find(|it| it.incident().is_some_and(|it| has_them(&it.signals)));
        }
        let diagnosis = match (&item, signals.first()) {
            (Some(item), _) => self.diagnoser.diagnose_unrecorded(item, job).await?,
            (None, Some(first)) => {
                let project = self
                    .env
                    .narrow(&self.diagnoser, graph.project_of(&first.asset).unwrap_or_default());
                let context = project.context(job).await?;
                Box::pin(Investigation::open(context.facts(signals.clone(), job), &[]))
                    .await?
                    .diagnose()
                    .await?
                    .diagnosis
                    .into()
            }
            (None, None) => {
                let message =
                    "No check of that table is known to fail, so there is no cause to trace.";
                return Err(Error::new(
                    Code::NotFound,
                    message,
                    "See what could be checked with run_quality_check, or ask explain_metric about a number.",
                ));
            }
        };
        let named = BTreeSet::from_iter(
            signals.iter().map(|it| &it.asset).chain(diagnosis.evidence.iter().map(|it| &it.asset)),
        );
        let assets = named.into_iter().filter_map(|id| graph.get(id)).map(Asset::summary).collect();
        Ok(TracedCause { incident: item.map(|it| it.id().to_owned()), diagnosis, signals, assets })
    }
}
