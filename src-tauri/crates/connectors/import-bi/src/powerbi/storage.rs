//! Where a model's table gets its rows, and how it keeps them.

use countersign_graph::{Definition, Language, Period, Periods, Refresh, RefreshPolicy};

use super::{
    m::{self, Queries},
    model::Model,
    object::Object,
    tmdl,
};
use crate::{
    namespace::Namespace,
    quoting::enclosed,
    rows::{Gap, Rows},
};

/// The protocols of structured data sources that are files or web services.
const NOT_WAREHOUSES: &[&str] = &[
    "azure-blobs",
    "azure-data-lake-storage",
    "file",
    "folder",
    "http",
    "odata",
    "sharepoint-list",
];

pub struct Storage {
    pub rows: Rows,
    pub definition: Option<Definition>,
    pub refresh: Refresh,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    M(&'a str),
    Dax(&'a str),
    Sql {
        data_source: &'a str,
        query: &'a str,
    },
    Entity(&'a Object),
    /// A partition of a refresh policy or of a calculation group, which has no query of its own.
    Implied,
    Unknown,
}

pub fn queries(model: &Model) -> Queries {
    let mut queries = Queries::new();
    for source in &model.data_sources {
        queries.define_source(&source.name, namespace(source));
    }
    for expression in &model.expressions {
        queries.define(&expression.name, &expression.value);
    }
    for table in &model.tables {
        if let Some(Source::M(code)) = sources(table).next() {
            queries.define(&table.name, code);
        }
    }
    queries
}

/// The DAX of a calculated table.
pub fn formula(table: &Object) -> Option<&str> {
    sources(table).find_map(|source| if let Source::Dax(code) = source { Some(code) } else { None })
}

pub fn read(table: &Object, model: &Model, queries: &Queries) -> Storage {
    let mut all = m::Table::default();
    let mut definition = None;
    for source in sources(table).map(|source| through_mashup(source, table, model)) {
        let mut define = |language, code: &str| {
            definition.get_or_insert_with(|| Definition { language, code: code.to_owned() });
        };
        all.append(&match source {
            Source::M(code) => {
                define(Language::M, &m::redacted(code));
                queries.table(code)
            }
            Source::Dax(code) => {
                define(Language::Dax, code);
                continue;
            }
            Source::Sql { data_source, query } => {
                define(Language::Sql, query);
                m::Table::of(queries.sql(&unquoted(data_source), query))
            }
            Source::Entity(entity) => {
                let connection = entity.first("expressionSource").or(entity.first("dataSource"));
                let connection = unquoted(connection.map_or("", |name| &name.value));
                m::Table::of(queries.entity(
                    &connection,
                    entity.get("schemaName"),
                    entity.get("entityName"),
                ))
            }
            Source::Implied => continue,
            Source::Unknown => {
                m::Table::of(Rows::gap(Gap::new("has a partition with no readable source")))
            }
        });
    }
    let has_query = sources(table).any(|source| !matches!(source, Source::Implied));
    if !has_query && table.first("calculationGroup").is_none() {
        all.rows = Rows::gap(Gap::new("has no partition that says where its rows come from"));
    }
    // The service runs this before each refresh. It is usually a maximum of the table's own rows.
    let polling = table.first("refreshPolicy").map(|policy| policy.get("pollingExpression"));
    if let Some(code) = polling.filter(|code| !code.is_empty()) {
        let polled = queries.table(code).rows.reads;
        all.rows.filters.untraced |= !polled.tables.is_subset(&all.rows.reads.tables);
        all.rows.reads.add(&polled);
    }
    let refresh = match table.first("refreshPolicy") {
        // A policy that cannot be read must not pass for a table that is reloaded whole.
        Some(settings) => policy(settings, all.range_column)
            .map_or(Refresh::Unknown, |policy| Refresh::Import { policy: Some(policy) }),
        None => mode(table, model),
    };
    if refresh == Refresh::Unknown && table.first("refreshPolicy").is_some() {
        let gap = Gap::new("has a refresh policy whose periods could not be read");
        all.rows
            .reads
            .gaps
            .insert(gap.with_hint("Correct the policy, or record its window in a note."));
    }
    Storage { rows: all.rows, definition, refresh }
}

/// An older file's partition is SQL over its own Power Query code: `select * from [Query]`.
fn through_mashup<'a>(source: Source<'a>, table: &Object, model: &'a Model) -> Source<'a> {
    let Source::Sql { data_source, query } = source else { return source };
    let opened = model.data_sources.iter().find(|it| it.name == unquoted(data_source));
    let provider = opened.map_or("", |it| m::setting(it.get("connectionString"), &["provider"]));
    let is_mashup = ["powerbi", "mashup"].iter().any(|it| provider.to_lowercase().contains(it));
    let is_another = !provider.is_empty() && !is_mashup;
    if is_another || !(is_mashup || model.has_mashup) {
        return source;
    }
    let named = query.rsplit_once("FROM [").map(|(_, rest)| enclosed(rest, ']').0);
    let find = |name: &String| model.expressions.iter().find(|it| it.name == *name);
    named
        .iter()
        .chain([&table.name])
        .find_map(find)
        .map_or(Source::Unknown, |it| Source::M(&it.value))
}

/// A policy's query comes first: the service makes the real partitions from it.
fn sources(table: &Object) -> impl Iterator<Item = Source<'_>> {
    let policy = table.first("refreshPolicy").map(|policy| policy.get("sourceExpression"));
    let partitions = table.all("partition").map(|partition| {
        let source = partition.first("source").unwrap_or(partition);
        let kind = source.first("type").map_or(&partition.value, |kind| &kind.value);
        let code = source.first("expression").map_or(&source.value, |code| &code.value);
        match kind.to_lowercase().as_str() {
            "policyrange" | "calculationgroup" => Source::Implied,
            "entity" => Source::Entity(source),
            _ if source.first("query").is_some() => {
                Source::Sql { data_source: source.get("dataSource"), query: source.get("query") }
            }
            _ if source.is("partition") => Source::Unknown,
            "m" if !code.is_empty() => Source::M(code),
            "calculated" => Source::Dax(code),
            _ => Source::Unknown,
        }
    });
    policy.filter(|code| !code.is_empty()).map(Source::M).into_iter().chain(partitions)
}

/// A table holds a copy if any of its partitions does.
fn mode(table: &Object, model: &Model) -> Refresh {
    let modes = table.all("partition").map(|partition| {
        let mode = partition.get("mode").to_lowercase();
        let is_default = mode.is_empty() || mode == "default";
        match if is_default { model.default_mode.to_lowercase() } else { mode }.as_str() {
            "directquery" => Refresh::DirectQuery,
            "directlake" => Refresh::DirectLake,
            _ => Refresh::Import { policy: None },
        }
    });
    modes.max_by_key(|mode| matches!(mode, Refresh::Import { .. })).unwrap_or(Refresh::Unknown)
}

fn policy(settings: &Object, column: Option<String>) -> Option<RefreshPolicy> {
    let periods = |prefix: &str| {
        let unit = match settings.get(&format!("{prefix}Granularity")).to_lowercase().as_str() {
            "day" => Period::Day,
            "month" => Period::Month,
            "quarter" => Period::Quarter,
            "year" => Period::Year,
            _ => return None,
        };
        Some(Periods { count: settings.get(&format!("{prefix}Periods")).parse().ok()?, unit })
    };
    let offset = match settings.get("incrementalPeriodsOffset") {
        "" => 0,
        offset => offset.parse().ok()?,
    };
    Some(RefreshPolicy {
        column,
        archive: periods("rollingWindow")?,
        window: periods("incremental")?,
        offset,
    })
}

/// A structured data source has an address; a provider one has a connection string.
fn namespace(source: &Object) -> Option<Namespace> {
    let Some(details) = source.first("connectionDetails") else {
        let settings = source.get("connectionString");
        let provider = m::setting(settings, &["provider"]).to_lowercase();
        let is_file = provider.contains(".ace.") || provider.contains(".jet.");
        return (!is_file).then(|| m::connection_string(settings));
    };
    // TMDL may hold the details as JSON.
    let json = crate::memory::inner_json(&details.value).map(|json| Object::from_json("", &json));
    let details = json.as_ref().filter(|json| json.first("protocol").is_some()).unwrap_or(details);
    let protocol = details.get("protocol").to_lowercase();
    let database = details.first("address").map_or("", |address| address.get("database"));
    let product = if protocol == "tds" { "sqlserver" } else { &protocol };
    (!NOT_WAREHOUSES.contains(&product)).then(|| Namespace::new(product, database, ""))
}

fn unquoted(name: &str) -> String {
    tmdl::name(name, '\n').0
}
