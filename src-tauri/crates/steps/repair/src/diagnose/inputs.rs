//! The columns upstream that can bear on the symptom, by column lineage.

use std::collections::HashSet;

use countersign_detect::CheckKind;
use countersign_graph::{Asset, AssetId, Tracing};
use countersign_sql::template::Template;

use super::Symptom;
use crate::Investigation;

#[derive(Default)]
pub(super) struct Inputs {
    /// In lower case.
    columns: HashSet<(AssetId, String)>,
    /// Tables of which any column may count, since lineage is missing below them.
    whole: HashSet<AssetId>,
}

impl Inputs {
    /// Through the metric's value, filter, time and segment, and through each join and filter on the way.
    pub fn of(investigation: &Investigation, symptom: Option<&Symptom>) -> Self {
        let mut inputs = Self::default();
        let starts: Vec<(&AssetId, Vec<String>)> = match symptom.map(|it| &it.number) {
            Some(number) => {
                let metric = &number.metric;
                let parts =
                    [&metric.value, &metric.filter, &metric.time, &metric.by].into_iter().flatten();
                let names = parts.flat_map(|sql| {
                    Template::new(sql).tokens.into_iter().filter_map(|it| it.name())
                });
                vec![(&number.table.id, names.map(str::to_owned).collect())]
            }
            None => investigation
                .signals
                .iter()
                .map(|signal| (&signal.asset, signal.columns.clone()))
                .collect(),
        };
        for model in investigation.graph.with_ancestors(starts.iter().map(|start| start.0)) {
            model
                .indirect_inputs
                .iter()
                .for_each(|it| inputs.add(investigation, &it.asset, &it.column));
            if !matches!(model.tracing, Tracing::Full | Tracing::Older) {
                inputs.add_parents(investigation, model);
            }
        }
        for (table, names) in starts {
            names.iter().for_each(|name| inputs.add(investigation, table, name));
        }
        inputs
    }

    pub fn has(&self, table: &Asset, column: &str) -> bool {
        self.whole.contains(&table.id)
            || self.columns.contains(&(table.id.clone(), column.to_lowercase()))
    }

    /// Whether a check of values fails on this column, or on one that is made from it.
    pub fn fail_a_check(investigation: &Investigation, table: &Asset, column: &str) -> bool {
        let of_values = investigation
            .signals
            .iter()
            .filter(|it| matches!(it.kind, CheckKind::Nulls | CheckKind::Test | CheckKind::Drift));
        let mut inputs = Self::default();
        for signal in of_values {
            signal.columns.iter().for_each(|name| inputs.add(investigation, &signal.asset, name));
        }
        inputs.has(table, column)
    }

    fn add(&mut self, investigation: &Investigation, table: &AssetId, name: &str) {
        let is_new = self.columns.insert((table.clone(), name.to_lowercase()));
        let Some(table) = investigation.graph.get(table).filter(|_| is_new) else { return };
        let Some(column) = table.column(name) else { return };
        if column.untraced {
            self.add_parents(investigation, table);
        }
        column.inputs.iter().for_each(|input| self.add(investigation, &input.asset, &input.column));
    }

    fn add_parents(&mut self, investigation: &Investigation, model: &Asset) {
        self.whole.extend(
            investigation.graph.with_ancestors(&model.parents).iter().map(|it| it.id.clone()),
        );
    }
}
