//! Which columns are sensitive, without a look at the warehouse.

use std::{collections::BTreeSet, sync::Arc};

use countersign_graph::{Asset, AssetId, ColumnRef, Graph};

use super::{
    clues::{is_marked, tag},
    flags::{is_a_choice_of_constants, is_a_count_or_a_flag},
};

/// What is known to be sensitive, besides what names and tags say.
#[derive(Default)]
pub struct Known {
    /// By a scan, or since it has been masked.
    pub found: Vec<ColumnRef>,
    /// Those of `found` for which a mask has been asked.
    pub masked: Vec<ColumnRef>,
    /// By a scan, or by a person.
    pub cleared: Vec<ColumnRef>,
    /// The graph before a change that nobody has reviewed. Only its tags then clear a column.
    pub reviewed: Option<Arc<Graph>>,
}

pub(super) fn lists(columns: &[ColumnRef], asset: &AssetId, column: &str) -> bool {
    columns.iter().any(|it| it.asset == *asset && it.column.eq_ignore_ascii_case(column))
}

impl Known {
    pub fn is_sensitive(&self, asset: &Asset, column: &str) -> bool {
        !lists(&self.cleared, &asset.id, column)
            && (lists(&self.found, &asset.id, column) || is_marked(Some(asset), column))
    }

    /// Whether its values may be a sensitive column's, whole or in part.
    pub fn may_show(&self, graph: &Graph, table: &Asset, column: &str) -> bool {
        self.settled(graph, table, column, &mut BTreeSet::new()) == Some(true)
    }

    /// A finding is listed, and dismissed, where its values first appear.
    fn settled<'g>(
        &self,
        graph: &'g Graph,
        table: &'g Asset,
        column: &str,
        seen: &mut BTreeSet<&'g ColumnRef>,
    ) -> Option<bool> {
        let as_reviewed = self.reviewed.as_deref().unwrap_or(graph).get(&table.id);
        let own = match lists(&self.cleared, &table.id, column) {
            true => Some(false),
            false => {
                let mut versions = as_reviewed.into_iter().chain([table]);
                versions.any(|it| self.is_sensitive(it, column)).then_some(true)
            }
        };
        let Some(known) = table.column(column) else { return own };
        let shows_no_input = || {
            let mut code = table.definition.iter().map(|it| &it.code);
            as_reviewed.is_some_and(|it| tag(it, column, true).is_some())
                || code.any(|it| {
                    is_a_count_or_a_flag(it, column) || is_a_choice_of_constants(it, column)
                })
        };
        let inputs = Vec::from_iter(known.inputs.iter().filter(|it| seen.insert(*it)));
        let inherited = inputs
            .iter()
            .filter_map(|it| self.settled(graph, graph.get(&it.asset)?, &it.column, seen))
            .max();
        match inherited {
            Some(_) if known.copied => inherited,
            Some(true) if !shows_no_input() => inherited,
            _ => own,
        }
    }
}
