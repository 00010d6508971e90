//! The team's rules for checks, and the tables that are watched.

use std::collections::HashMap;

use countersign_base::{Job, Result};
use countersign_detect::{CheckRule, TableRule};
use countersign_graph::{Asset, AssetId, Graph, Tool};

use crate::{
    config::{Config, ConfigFile},
    workspace::Workspace,
};

/// What a team's settings say about each table.
#[derive(Default)]
pub(crate) struct Rules<'c> {
    checks: HashMap<AssetId, Vec<&'c CheckRule>>,
    pub scans: HashMap<AssetId, &'c TableRule>,
    /// Why a rule could not be tied to a table.
    pub unresolved: Vec<String>,
}

impl<'c> Rules<'c> {
    pub fn of(config: &'c Config, graph: &Graph) -> Self {
        let mut rules = Self::default();
        let mut resolve = |name: &str| {
            let table = graph.resolve_table(name).map(|table| table.id.clone());
            table
                .map_err(|error| {
                    rules.unresolved.push(format!(
                        "A rule in countersign.toml does not apply. {} {}",
                        error.message, error.hint
                    ))
                })
                .ok()
        };
        for rule in &config.checks {
            resolve(&rule.asset)
                .into_iter()
                .for_each(|table| rules.checks.entry(table).or_default().push(rule));
        }
        rules
            .scans
            .extend(config.tables.iter().filter_map(|rule| Some((resolve(&rule.asset)?, rule))));
        rules
    }

    pub fn on(&self, table: &AssetId) -> &[&'c CheckRule] {
        self.checks.get(table).map_or(&[], Vec::as_slice)
    }
}

/// Every table upstream of a dashboard or a metric, parents first. Without either, all of dbt's.
pub(crate) fn watched<'g>(config: &Config, graph: &'g Graph, rules: &Rules) -> Vec<&'g Asset> {
    let mut ends: Vec<&Asset> = graph.assets().filter(|asset| asset.is_consumer()).collect();
    ends.extend(config.metrics.iter().filter_map(|metric| graph.resolve_table(&metric.asset).ok()));
    if ends.is_empty() {
        ends.extend(graph.assets().filter(|asset| asset.tool == Tool::Dbt));
    }
    let named = rules.checks.keys().chain(
        rules.scans.iter().filter(|(_, rule)| rule.watch != Some(false)).map(|(table, _)| table),
    );
    let mut tables = graph.with_ancestors(ends.iter().map(|asset| &asset.id).chain(named));
    tables.retain(|table| {
        table.relation.is_some() && table.kind != countersign_graph::AssetKind::Function
    });
    tables.retain(|table| rules.scans.get(&table.id).is_none_or(|rule| rule.watch != Some(false)));
    tables
}

impl Workspace {
    /// A rule without settings only mutes or unmutes, and keeps those of the rule that is there.
    pub async fn save_check(&self, rule: CheckRule, job: &Job) -> Result<()> {
        let (config, graph) = (self.config()?, self.graph(job).await?);
        let table = graph.resolve_table(&rule.asset)?;
        for column in rule.columns.iter().filter(|_| !table.columns.is_empty()) {
            table.resolve_column(column)?;
        }
        let is_same = |old: &CheckRule| {
            (old.kind, &old.columns, &old.name) == (rule.kind, &rule.columns, &rule.name)
                && graph.resolve_table(&old.asset).is_ok_and(|old| old.id == table.id)
        };
        let is_bare = |rule: &CheckRule| {
            rule.tolerance.is_none() && rule.max_age_hours.is_none() && rule.sql.is_none()
        };
        let position = config.checks.iter().position(is_same);
        let mut file = ConfigFile::open(&self.root)?;
        match position
            .map(|at| (at, &config.checks[at]))
            .filter(|(_, old)| is_bare(&rule) && old.mute != rule.mute)
        {
            Some((at, old)) if is_bare(old) && old.mute => file.remove("checks", at)?,
            Some((_, old)) => {
                file.put("checks", position, &CheckRule { mute: rule.mute, ..old.clone() })?
            }
            None => file.put("checks", position, &rule)?,
        }
        file.save()
    }
}
