//! Gathers the definitions of each number, and ranks the numbers by who reads them. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use countersign_api::MetricSuggestion;
use countersign_base::{scrub::WITHHELD, words};
use countersign_baseline::Grain;
use countersign_detect::Metric;
use countersign_graph::{Asset, AssetId, AssetKind, Graph, MetricSql, Tool};
use countersign_sql::{Dialect, ensure_expression, template::Template};

use super::measures::in_sql;

const MAX_NAME_CHARS: usize = 60;

/// One number, however many places define it.
struct Number<'g> {
    name: &'g str,
    sql: MetricSql,
    /// A metric of dbt's comes first.
    origins: Vec<&'g Asset>,
}

pub fn suggest(graph: &Graph, watched: &[Metric], dialect: Dialect) -> Vec<MetricSuggestion> {
    let of_dbt =
        graph.assets().filter_map(|it| Some((it, &it.name, it.dbt.as_ref()?.metric.clone()?)));
    let of_bi = graph.assets().flat_map(|asset| {
        asset
            .measures
            .iter()
            .filter_map(move |it| Some((asset, &it.name, in_sql(it, graph, dialect)?)))
    });
    let mut numbers = BTreeMap::new();
    for (origin, name, sql) in of_dbt.chain(of_bi).filter(|(.., sql)| is_sound(sql, graph, dialect))
    {
        let key = (sql.table.clone(), gist(Some(&sql.value)), gist(sql.filter.as_ref()));
        let number = numbers.entry(key).or_insert(Number { name, sql, origins: Vec::new() });
        if number.origins.iter().all(|known| known.id != origin.id) {
            number.origins.push(origin);
        }
    }
    for metric in watched {
        let Ok(table) = graph.resolve_table(&metric.asset) else { continue };
        numbers.remove(&(
            table.id.clone(),
            gist(metric.value.as_ref()),
            gist(metric.filter.as_ref()),
        ));
        // Somebody has taken it up, and edited it since.
        numbers.retain(|(id, ..), it| *id != table.id || plain_name(it.name) != metric.name);
    }
    let mut found = Vec::from_iter(numbers.into_values().filter_map(|it| suggestion(it, graph)));
    found.sort_by_cached_key(|it| {
        let is_of_dbt = it.origins.iter().any(|origin| origin.tool == Tool::Dbt);
        (std::cmp::Reverse((it.dashboards.len(), it.charts, is_of_dbt)), it.metric.name.clone())
    });
    let mut taken: HashSet<String> = watched.iter().map(|it| it.name.to_lowercase()).collect();
    for MetricSuggestion { metric, table, .. } in &mut found {
        let longer = plain_name(&format!("{} {}", table.name, metric.name));
        // A bare `count` says nothing in a list of incidents.
        let own = Some(metric.name.clone()).filter(|name| !["", "count"].contains(&name.as_str()));
        let numbered = (2..).map(|number| format!("{longer}_{number}"));
        let mut names = own.into_iter().chain([longer.clone()]).chain(numbered);
        metric.name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
    found
}

/// `None` for a measure that no report shows.
fn suggestion(Number { name, sql, origins }: Number, graph: &Graph) -> Option<MetricSuggestion> {
    use AssetKind::{Chart, Dashboard, Exposure, Report};
    let (table, first) = (graph.get(&sql.table)?, *origins.first()?);
    let readers = graph.with_descendants(origins.iter().map(|origin| &origin.id));
    let charts = readers.iter().filter(|it| it.kind == Chart).count();
    let dashboards = readers.iter().filter(|it| matches!(it.kind, Dashboard | Report | Exposure));
    let dashboards = Vec::from_iter(dashboards.map(|it| it.summary()));
    let counts = [(dashboards.len(), "dashboard"), (charts, "chart")].into_iter();
    let shown =
        words::list(counts.filter(|it| it.0 > 0).map(|(count, noun)| words::count(count, noun)));
    let tools = words::list(BTreeSet::from_iter(origins.iter().map(|it| it.tool.label())));
    let why = match (first.tool, shown.as_str()) {
        (Tool::Dbt, "") => "It is a metric of dbt's semantic layer.".to_owned(),
        (Tool::Dbt, _) => {
            format!("It is a metric of dbt's semantic layer, and is read by {shown}.")
        }
        (_, "") if has_unknown_readers(first, graph) => {
            format!("It is a measure in {tools}, and the files do not say which reports show it.")
        }
        (_, "") => return None,
        _ => format!("It is read by {shown} in {tools}."),
    };
    let is_plain = graph.resolve_table(&table.name).is_ok_and(|it| it.id == table.id);
    let metric = Metric {
        name: plain_name(name),
        asset: if is_plain { table.name.clone() } else { table.id.to_string() },
        value: Some(sql.value),
        time: Some(sql.time),
        grain: if sql.is_weekly { Grain::Week } else { Grain::Day },
        filter: sql.filter,
        ..Metric::default()
    };
    let origins = origins.into_iter().map(Asset::summary).collect();
    Some(MetricSuggestion { metric, table: table.summary(), origins, dashboards, charts, why })
}

/// A model is often kept in git without the pages of its reports.
fn has_unknown_readers(measure: &Asset, graph: &Graph) -> bool {
    let near = graph.with_descendants(&measure.parents);
    near.iter().all(|it| it.kind != AssetKind::Report || it.columns.is_empty())
}

fn is_sound(sql: &MetricSql, graph: &Graph, dialect: Dialect) -> bool {
    let is_stored = |id: &AssetId| graph.get(id).is_some_and(|table| table.relation.is_some());
    let mut parts = [&sql.value, &sql.time].into_iter().chain(&sql.filter);
    is_stored(&sql.table)
        && parts.all(|it| !it.contains(WITHHELD) && ensure_expression("It", it, dialect).is_ok())
}

/// The same for two spellings of one expression.
fn gist(sql: Option<&String>) -> String {
    let tokens = sql.into_iter().flat_map(|sql| Template::new(sql).tokens);
    let words = tokens.map(|token| token.name().map_or(token.text.to_owned(), str::to_lowercase));
    match Vec::from_iter(words).join(" ") {
        rows if ["sum ( 1 )", "count ( 1 )"].contains(&rows.as_str()) => "count ( * )".to_owned(),
        other => other,
    }
}

fn plain_name(name: &str) -> String {
    let name = name.replace('%', " pct ").to_lowercase();
    let parts = name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("_").chars().take(MAX_NAME_CHARS).collect()
}
