//! Lists the suggested metrics, and adds them to the team's.

use countersign_api::{AddSuggestions, MetricSuggestion};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::RuleKind;
use countersign_sql::Dialect;

use super::ranking::suggest;
use crate::parts::rules::{TeamRules, signing::change_of};

impl TeamRules {
    /// It reads the graph, and never the warehouse.
    pub async fn suggest_metrics(&self, job: &Job) -> Result<Vec<MetricSuggestion>> {
        let (config, graph) = (self.env.config()?, self.catalog.graph(job).await?);
        let watched =
            Vec::from_iter(self.metrics_to_show().await?.into_iter().map(|(metric, _)| metric));
        let kind = config.warehouse().ok().map(|(_, entry)| Dialect::named(&entry.kind));
        Ok(suggest(&graph, &watched, kind.unwrap_or(Dialect::Generic)))
    }

    /// All are added, or none. It gives those that were.
    pub async fn add_suggested_metrics(
        &self,
        request: AddSuggestions,
        job: &Job,
    ) -> Result<Vec<MetricSuggestion>> {
        let mut chosen = self.suggest_metrics(job).await?;
        if let Some(names) = &request.names {
            let is_offered = |name: &&String| chosen.iter().any(|it| it.metric.name == **name);
            if let Some(name) = names.iter().find(|name| !is_offered(name)) {
                return Err(Error::new(
                    Code::NotFound,
                    format!("No metric called {name} is suggested."),
                    "It may be watched already. `countersign metrics suggest` lists the rest.",
                ));
            }
            chosen.retain(|suggestion| names.contains(&suggestion.metric.name));
        }
        let changes =
            chosen.iter().map(|it| change_of(RuleKind::Metric, &it.metric.name, Some(&it.metric)));
        let (changes, names) = (
            changes.collect::<Result<Vec<_>>>()?,
            words::list(chosen.iter().map(|it| &it.metric.name)),
        );
        if !changes.is_empty() {
            self.commit_rules(
                changes,
                format!("Added the suggested metrics {names}"),
                request.signer,
            )
            .await?;
        }
        Ok(chosen)
    }
}
