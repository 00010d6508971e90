//! Finds the sensitive columns. Patterns are counted inside the warehouse, so no value leaves it.

use std::collections::{HashMap, HashSet};

use countersign_base::{Code, Job, Result, words};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use countersign_warehouses::{ColumnShape, TableShape, TypeClass, Warehouse};

use super::{
    Finding, Method,
    clues::{CLASSES, Class, SECRETS, TAGGED, matching, sensitive_tag},
    flow::{Carrier, Flow, Shapes},
    remedy::shows_values,
};

const SAMPLE_ROWS: usize = 10_000;
/// Keeps a query under PostgreSQL's limit of 1,664 values.
const COLUMNS_IN_A_QUERY: usize = 150;

#[derive(Debug, Default)]
pub struct Scan {
    /// Unmasked ones first, and of those the ones that reach an embedded dashboard, or any.
    pub findings: Vec<Finding>,
    pub unknown: Vec<String>,
}

struct Counts {
    rows: i64,
    values: i64,
    unmasked: i64,
    /// For each class that has a pattern.
    matches: Vec<(&'static Class, i64)>,
}

/// A table that cannot be read is listed as unknown, and still judged by its names and tags.
pub async fn scan(graph: &Graph, warehouse: &dyn Warehouse, job: &Job) -> Result<Scan> {
    let mut tables = graph.with_ancestors(graph.assets().map(|asset| &asset.id));
    tables.retain(|table| table.relation.is_some() && table.kind != AssetKind::Function);
    let shapes = job.unless_cancelled(shapes_of(&tables, warehouse)).await?;
    let (mut scan, mut counts) = (Scan::default(), HashMap::new());
    for (step, table) in tables.iter().enumerate() {
        job.report_step(format!("Scanning {}", table.name), step, tables.len());
        let Some(shape) = shapes.get(&table.id) else {
            scan.unknown
                .push(format!("The warehouse has no {}, or this role cannot see it.", table.name));
            continue;
        };
        match job.unless_cancelled(count(warehouse, table, shape)).await {
            Ok(counted) => counts.extend(counted),
            Err(error) if error.code == Code::Cancelled => return Err(error),
            Err(error) => {
                scan.unknown.push(format!("Could not scan {}. {}", table.name, error.message))
            }
        }
    }
    let counts_of =
        |asset: &Asset, column: &str| counts.get(&(asset.id.clone(), column.to_lowercase()));
    let mut covered = HashSet::new();
    for table in tables {
        for (column, class) in columns_of(table, shapes.get(&table.id)) {
            let found = judge(table, column, class, counts_of(table, column));
            let Some((holds, clues)) =
                found.filter(|_| !covered.contains(&(&table.id, column.to_lowercase())))
            else {
                continue;
            };
            let flow = Flow::of(graph, &shapes, table, column);
            covered.extend(flow.carriers.iter().map(|it| (&it.asset.id, it.column.to_lowercase())));
            // A source keeps its values whatever dbt does.
            let own = flow.carriers.first().filter(|_| table.kind == AssetKind::Model);
            let held: Vec<_> = own.into_iter().chain(flow.stored()).collect();
            // Only what has a pattern can be looked for in a value that was worked out from it.
            let has_pattern = CLASSES.iter().any(|it| it.holds == holds && it.pattern.is_some());
            let is_clean = |it: &&Carrier| {
                counts_of(it.asset, &it.column).is_some_and(|counts| {
                    let has_no_match = !counts.matches.is_empty()
                        && counts.matches.iter().all(|(_, found)| *found == 0);
                    counts.unmasked == 0 || (!it.is_copy && has_pattern && has_no_match)
                })
            };
            // Redacting what is no text leaves only nulls.
            let may_be_nulled = own.is_some() && class != Some(TypeClass::Text);
            let is_telling = counts_of(table, column)
                .is_some_and(|counts| counts.values > 0 || (may_be_nulled && counts.rows > 0));
            let caveats = flow.caveats();
            let is_read_raw =
                own.is_none() && graph.children(&table.id).iter().any(|it| it.is_consumer());
            scan.findings.push(Finding {
                asset: table.summary(),
                column: column.clone(),
                holds: holds.to_owned(),
                clues,
                reaches: flow.stored().map(Carrier::name).collect(),
                dashboards: flow.dashboards(),
                is_masked: is_telling
                    && caveats.is_empty()
                    && !is_read_raw
                    && held.iter().any(|it| it.is_copy || it.from == [0])
                    && held.iter().all(is_clean),
                caveats,
            });
        }
    }
    scan.findings.sort_by_key(|it| {
        (
            it.is_masked,
            !it.dashboards.iter().any(|shown| shown.is_embedded),
            it.dashboards.is_empty(),
        )
    });
    Ok(scan)
}

pub(super) async fn shapes_of(tables: &[&Asset], warehouse: &dyn Warehouse) -> Result<Shapes> {
    let (ids, relations): (Vec<_>, Vec<_>) =
        tables.iter().filter_map(|it| Some((it.id.clone(), it.relation.clone()?))).unzip();
    let shapes = warehouse.describe(&relations).await?;
    Ok(ids.into_iter().zip(shapes).filter_map(|(id, shape)| Some((id, shape?))).collect())
}

fn columns_of<'a>(
    table: &'a Asset,
    shape: Option<&'a TableShape>,
) -> Vec<(&'a String, Option<TypeClass>)> {
    match shape {
        Some(shape) => shape.columns.iter().map(|it| (&it.name, Some(it.class))).collect(),
        None => table.columns.iter().map(|it| (&it.name, None)).collect(),
    }
}

/// What the column holds, and why that is thought.
fn judge(
    table: &Asset,
    column: &str,
    class: Option<TypeClass>,
    counts: Option<&Counts>,
) -> Option<(&'static str, Vec<String>)> {
    let mut found = Vec::new();
    for (counts, (class, matches)) in
        counts.iter().flat_map(|it| it.matches.iter().map(move |one| (it, one)))
    {
        if *matches > 0 && *matches as f64 >= class.share * counts.values as f64 {
            let (matches, values) =
                (words::grouped(*matches), words::count(counts.values, "sampled value"));
            found.push((class.holds, format!("{matches} of {values} look like {}.", class.holds)));
        }
    }
    found.extend(
        Class::of_name(column, class)
            .map(|it| (it.holds, format!("Its name suggests {}.", it.holds))),
    );
    found
        .extend(sensitive_tag(table, column).map(|tag| (TAGGED, format!("dbt tags it as {tag}."))));
    Some((found.first()?.0, found.into_iter().map(|(_, clue)| clue).collect()))
}

/// By the table and the column's name in lower case.
async fn count(
    warehouse: &dyn Warehouse,
    table: &Asset,
    shape: &TableShape,
) -> Result<Vec<((AssetId, String), Counts)>> {
    let (dialect, mut counted) = (warehouse.dialect(), Vec::new());
    let is_text = |column: &ColumnShape| column.class == TypeClass::Text;
    let patterns = |column: &ColumnShape| {
        let is_text = is_text(column);
        CLASSES.iter().filter_map(move |class| Some((class, class.pattern.filter(|_| is_text)?)))
    };
    let is_worth_it =
        |it: &&ColumnShape| is_text(it) || judge(table, &it.name, Some(it.class), None).is_some();
    let wanted: Vec<_> = shape.columns.iter().filter(is_worth_it).collect();
    for columns in wanted.chunks(COLUMNS_IN_A_QUERY) {
        let mut measures = vec!["count(*)".to_owned()];
        for column in columns {
            measures.push(format!("count({})", dialect.quote_ident(&column.name)));
            // A raw key may look just like a hash.
            let is_secret =
                Class::of_name(&column.name, None).is_some_and(|it| it.holds == SECRETS);
            let method = if is_secret { Method::Redact } else { Method::Hash };
            let shows = shows_values(dialect, &column.name, is_text(column), method);
            measures.push(dialect.count_if(&shows));
            let text = column.as_text(dialect);
            measures.extend(
                patterns(column).map(|(_, it)| dialect.count_if(&matching(dialect, &text, it))),
            );
        }
        let sql = format!(
            "select {} from (select {} from {} limit {SAMPLE_ROWS}) as sampled",
            measures.join(", "),
            dialect.list(&Vec::from_iter(columns.iter().map(|it| it.name.clone()))),
            table.relation.iter().map(|name| dialect.relation(name)).collect::<String>()
        );
        let row = warehouse.query(&sql).await?.into_first();
        let mut values = (0..).map(|at| row.count(at));
        let mut next = || values.next().unwrap_or_default();
        let rows = next();
        for column in columns {
            let (values, unmasked) = (next(), next());
            let matches = patterns(column).map(|(class, _)| (class, next())).collect();
            counted.push((
                (table.id.clone(), column.name.to_lowercase()),
                Counts { rows, values, unmasked, matches },
            ));
        }
    }
    Ok(counted)
}
