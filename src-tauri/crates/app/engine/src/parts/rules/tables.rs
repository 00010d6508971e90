//! The team's rules for checks, and the tables that are watched.

use std::collections::HashMap;

use countersign_detect::{CheckRule, TableRule};
use countersign_graph::{Asset, AssetId, Graph, Tool};

use crate::config::Config;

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
                        "A check rule does not apply. {} {}",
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
