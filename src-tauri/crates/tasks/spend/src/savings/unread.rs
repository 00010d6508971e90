//! Models that are built, and that nothing is known to read.

use std::collections::HashSet;

use countersign_base::words;
use countersign_graph::{Asset, AssetId, AssetKind, Direction, Graph, gaps_in_words};

use crate::{
    Saving, SpendGoal, SpendUnit, meter::Readers, nodes::Payer, tables::Tables, tally::Tally,
};

/// The file of a model that the team may edit, and that takes a `config` call.
pub(crate) fn editable_file(asset: &Asset) -> Option<&str> {
    let is_own = asset.kind == AssetKind::Model && asset.dbt.as_ref()?.in_root_project;
    asset.path.as_deref().filter(|path| is_own && path.to_lowercase().ends_with(".sql"))
}

/// Those that nothing in the graph reads, or may read.
pub(crate) fn models<'a>(graph: &'a Graph, watched: &[AssetId]) -> Vec<&'a Asset> {
    let outer_tables =
        graph.assets().filter(|it| matches!(it.kind, AssetKind::Source | AssetKind::Table));
    let outer_tables = Tables::of(outer_tables);
    let candidates = graph.problems().iter().flat_map(|problem| &problem.candidates);
    let maybe_read: HashSet<&AssetId> = candidates.chain(watched).collect();
    let is_unread = |model: &&Asset| {
        let Some(table) = &model.relation else { return false };
        editable_file(model).is_some()
            && graph.children(&model.id).is_empty()
            && !maybe_read.contains(&model.id)
            // A source, or a BI file, may know the same table by another id.
            && outer_tables.named(table).is_empty()
    };
    graph.assets().filter(is_unread).collect()
}

/// Each is priced by what was billed for it, or else by its run time. One that cost nothing saves nothing.
pub(crate) fn savings(
    unread: &[&Asset],
    readers: &Readers,
    tallies: &[&Tally],
    graph: &Graph,
) -> Vec<Saving> {
    let has_bi = graph.assets().any(|asset| asset.tool.is_bi());
    let saving = |model: &&Asset| {
        let (dbt, payer) = (model.dbt.as_ref()?, Payer::Model(model.id.clone()));
        // A meter of seconds may have been reset since dbt's runs were seen.
        let (tally, &(amount, count)) = tallies
            .iter()
            .filter(|it| it.unit != SpendUnit::Seconds)
            .chain(tallies.iter().rev())
            .find_map(|it| Some((it, it.payers.get(&payer).filter(|cost| cost.0 > 0.0)?)))?;
        let (spent, since) = (tally.unit.describe(amount), tally.period.in_words());
        let cost = match tally.unit {
            SpendUnit::Seconds => format!("It took {spent} in {}", words::count(count, "run")),
            _ if count == 1 => format!("It cost {spent} in 1 query"),
            _ => format!("It cost {spent} in {} queries", words::amount(count as f64)),
        };
        let gaps = gaps_in_words(graph, &graph.gaps(Direction::Downstream, |id| *id == model.id));
        let mut basis = match &gaps {
            Some(gaps) => {
                format!("{cost} {since}. It is not known whether anything reads it: {gaps}.")
            }
            None => format!("{cost} {since}. Nothing in the graph reads it, nor does a metric."),
        };
        let mut cautions = Vec::new();
        let is_hidden = readers.misses_views && dbt.materialized.as_deref() == Some("view");
        match readers.searched.as_ref().filter(|_| !is_hidden) {
            Some(record) => basis += &format!(" No other read of it is in {record}."),
            None => {
                cautions.push("Countersign could not tell whether anyone queries it.".to_owned())
            }
        }
        cautions
            .extend(is_hidden.then(|| "A job need not list the views that it reads.".to_owned()));
        cautions.extend(readers.cautions.iter().cloned());
        cautions.extend(
            (!has_bi).then(|| {
                "The graph has no BI files, so a dashboard may read it unseen.".to_owned()
            }),
        );
        cautions.extend(gaps.map(|gaps| format!("A reader may be hidden: {gaps}.")));
        Some(Saving {
            id: format!("retire:{}", dbt.selector()),
            title: format!("Stop building {}", model.name),
            estimate: Some(tally.period.monthly(amount)),
            unit: tally.unit,
            basis,
            cautions,
            assets: vec![model.id.clone()],
            goal: SpendGoal::Retired { model: model.id.clone(), table: model.relation.clone() },
        })
    };
    unread.iter().filter(|model| !readers.read.contains(&model.id)).filter_map(saving).collect()
}
