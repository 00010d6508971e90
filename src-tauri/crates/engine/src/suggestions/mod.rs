//! Metrics to watch, from the numbers that dbt's semantic layer and the dashboards define already.

mod measures;
mod ranking;
#[cfg(test)]
mod tests;

use countersign_api::{AddSuggestions, MetricSuggestion};
use countersign_base::{Code, Error, Job, Result};
use countersign_sql::Dialect;

use crate::{config::ConfigFile, workspace::Workspace};

impl Workspace {
    /// It reads the graph, and never the warehouse.
    pub async fn suggest_metrics(&self, job: &Job) -> Result<Vec<MetricSuggestion>> {
        let (config, graph) = (self.config()?, self.graph(job).await?);
        let kind = config.warehouse().ok().map(|(_, entry)| Dialect::named(&entry.kind));
        Ok(ranking::suggest(&graph, &config.metrics, kind.unwrap_or(Dialect::Generic)))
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
        let mut file = ConfigFile::open(&self.root)?;
        chosen.iter().try_for_each(|suggestion| file.put("metrics", None, &suggestion.metric))?;
        file.save().map(|()| chosen)
    }
}
