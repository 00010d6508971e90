//! Findings that take two tables. They use only what the scans have already counted.

use std::collections::HashMap;

use countersign_base::words;
use countersign_graph::{Asset, AssetId, Graph};
use jiff::Timestamp;

use crate::{
    CheckKind, CheckResult, CheckStatus,
    table::{LearnedState, code_of},
};

/// One table after its own checks.
#[derive(Debug, Clone, Default)]
pub struct Checked {
    pub learned: LearnedState,
    pub results: Vec<CheckResult>,
}

const FILTERED_ROWS: i64 = 25;
/// So few missing rows only warn where they are fewer than one in this many.
const SLIGHT: i64 = 5_000;

type Tables = HashMap<AssetId, Checked>;

impl Checked {
    pub fn was_scanned(&self) -> bool {
        self.results.iter().any(|result| result.kind == CheckKind::Volume)
    }
}

pub fn compare_tables(graph: &Graph, tables: &mut Tables) {
    let ids: Vec<AssetId> = tables.keys().cloned().collect();
    // Children first, so that a model which only passes duplicates on is settled before its parent.
    for asset in graph.with_ancestors(&ids).into_iter().rev() {
        let Some(mut checked) = tables.remove(&asset.id) else { continue };
        let newest = checked.learned.latest.newest;
        for result in &mut checked.results {
            if result.kind == CheckKind::Unique
                && result.failed()
                && !checked.learned.is_declared(&result.columns)
                && let Some(removers) = removers(graph, tables, asset, &result.columns, newest)
            {
                result.status = CheckStatus::Warned;
                result.summary += &format!(" They are removed by {}.", words::list(removers));
            }
        }
        if asset.is_incremental() && checked.was_scanned() {
            let result = completeness(graph, tables, asset, &mut checked.learned);
            checked.results.extend(result);
        }
        tables.insert(asset.id.clone(), checked);
    }
}

/// The models that remove a table's duplicates, provided that nothing else reads it.
fn removers<'a>(
    graph: &'a Graph,
    tables: &Tables,
    asset: &Asset,
    key: &[String],
    newest: Option<Timestamp>,
) -> Option<Vec<&'a str>> {
    let mut found = Vec::new();
    for child in graph.children(&asset.id) {
        let checked = tables.get(&child.id);
        let is_ephemeral = child.relation.is_none() && !child.is_consumer();
        if checked.is_none() && !is_ephemeral && !child.is_consumer() {
            continue;
        }
        let carried = child.copies_of(&asset.id, key)?;
        let Some(checked) = checked else {
            found
                .extend(removers(graph, tables, child, &carried, newest).filter(|_| is_ephemeral)?);
            continue;
        };
        // An append-only model that passes has merely not been run since they landed.
        let appends = child.is_incremental() && child.dbt.as_ref()?.unique_key.is_empty();
        let is_key = |r: &&CheckResult| r.kind == CheckKind::Unique && r.columns == carried;
        match checked.results.iter().find(is_key)?.status {
            CheckStatus::Passed if !appends || checked.learned.latest.newest >= newest => {
                found.push(child.name.as_str());
            }
            CheckStatus::Warned => found.extend(removers(graph, tables, child, &carried, newest)?),
            _ => return None,
        }
    }
    (!found.is_empty()).then_some(found)
}

/// An incremental model that once had a row for each of its parent's, and has caught up with the
/// parent's newest row, should still have them all.
fn completeness(
    graph: &Graph,
    tables: &Tables,
    asset: &Asset,
    learned: &mut LearnedState,
) -> Option<CheckResult> {
    let key = learned.keys.first()?.columns.clone();
    let (parent, their_key) = graph.stored_origin(asset, &key)?;
    let theirs = tables.get(&parent.id).filter(|parent| parent.was_scanned())?;
    // Counts of different spans of time say nothing about each other.
    if theirs.learned.window != learned.window {
        return None;
    }
    // A model that keeps one version of each key lacks the others on purpose.
    let picks_rows = code_of(asset).tokens.iter().any(|it| it.is("row_number qualify distinct"));
    if picks_rows && theirs.learned.keys.first().is_none_or(|it| it.columns != their_key) {
        return None;
    }
    let missing = theirs.learned.latest.distinct_rows() - learned.latest.distinct_rows();
    let result = CheckResult::new(CheckKind::Completeness, &asset.id, "");
    if missing == 0 {
        learned.mirrors = Some(parent.id.clone());
    }
    learned.mirrors.as_ref().filter(|mirrored| **mirrored == parent.id)?;
    if missing <= 0 {
        let summary = format!("{} holds every row of {}.", asset.name, parent.name);
        return Some(result.is(CheckStatus::Passed, summary));
    }
    let clock = std::slice::from_ref(learned.clock.as_ref()?);
    let (_, their_clock) = graph.stored_origin(asset, clock)?;
    let has_caught_up = their_clock.first() == theirs.learned.clock.as_ref()
        && learned.latest.newest >= theirs.learned.latest.newest;
    let summary =
        format!("{} lacks {} that {} has.", asset.name, words::count(missing, "row"), parent.name);
    // A filter or a join may leave out a few rows on purpose.
    let selects_rows = asset.indirect_inputs.iter().any(|input| {
        let mut columns = theirs.learned.columns.iter();
        input.asset != parent.id
            || columns.any(|column| column.name == input.column && !column.class.is_time())
    });
    let is_slight = missing * SLIGHT < learned.latest.rows;
    let status = if missing < FILTERED_ROWS && (selects_rows || is_slight) {
        CheckStatus::Warned
    } else {
        CheckStatus::Failed
    };
    has_caught_up.then(|| result.is(status, summary).with_rows(missing))
}
