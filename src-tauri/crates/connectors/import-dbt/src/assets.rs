//! Turns one manifest node into an asset.

use std::collections::{BTreeSet, HashSet};

use countersign_base::Relation;
use countersign_graph::{Asset, AssetKind, Column, DbtFacts, Definition, Language, Tool};
use countersign_sql::Dialect;
use serde_json::Value;

use crate::{
    manifest::{Index, Node},
    mentions, names,
    project::{Entry, SnapshotColumn},
    promises,
};

/// What dbt 2 writes in place of code that it left out of the manifest.
const NO_CODE: &str = "--placeholder--";

/// `None` for tests, hooks and analyses.
pub(crate) fn kind_of(id: &str) -> Option<AssetKind> {
    Some(match id.split('.').next()? {
        "model" => AssetKind::Model,
        "source" => AssetKind::Source,
        "seed" => AssetKind::Seed,
        "snapshot" => AssetKind::Snapshot,
        "function" => AssetKind::Function,
        "exposure" => AssetKind::Exposure,
        "metric" => AssetKind::Metric,
        "semantic_model" => AssetKind::SemanticModel,
        "saved_query" => AssetKind::SavedQuery,
        _ => return None,
    })
}

/// Stands in for a node that could not be read, so that paths through it survive.
pub(crate) fn placeholder(id: &str, kind: AssetKind) -> Entry {
    Entry::new(Asset::new(id, kind, Tool::Dbt, name_in(id)))
}

fn name_in(id: &str) -> &str {
    id.splitn(3, '.').last().unwrap_or(id)
}

pub(crate) struct Builder<'a> {
    pub index: &'a Index<'a>,
    pub adapter: &'a str,
    pub dialect: Dialect,
}

impl Builder<'_> {
    /// Everything that the node itself says. Parents, tests and results come later.
    pub fn entry(&self, id: &str, kind: AssetKind, node: &Node<'_>) -> Entry {
        let definition = definition(node);
        let mut facts = self.facts(kind, node);
        if definition.as_ref().is_some_and(|code| code.language == Language::Python) {
            facts.compiled_sql = None;
        }
        promises::from_node(&mut facts, node, self.adapter, self.dialect);
        let asset = Asset {
            relation: self.relation(kind, node),
            description: node.description.trim().to_owned(),
            owners: self.owners(node, facts.group.as_deref()),
            tags: tags(kind, node),
            path: node.original_file_path.get().map(forward_slashes),
            url: node.url.owned(),
            definition,
            dbt: Some(Box::new(facts)),
            ..Asset::new(id, kind, Tool::Dbt, label(id, node))
        };
        Entry {
            documented: self.documented_columns(node),
            snapshot_columns: self.snapshot_columns(kind, node),
            cte_names: cte_names(node),
            mentions: self.mentions(node),
            ..Entry::new(asset)
        }
    }

    /// The tables that the node names outside its compiled query: in hooks, in macros, and in what Jinja runs or leaves out.
    pub fn mentions(&self, node: &Node<'_>) -> Vec<Relation> {
        let macros = self.index.own_macros(&node.depends_on.macros);
        let signs =
            ["run_query", "statement(", "is_incremental", "get_relation", "Relation.create"];
        let queries = signs.iter().any(|it| node.raw_code.contains(it));
        let code = node.config.hooks().chain(macros.iter().map(|it| &*it.macro_sql));
        code.chain(queries.then_some(&*node.raw_code)).flat_map(mentions::tables_in).collect()
    }

    fn facts(&self, kind: AssetKind, node: &Node<'_>) -> DbtFacts {
        let config = &node.config;
        let unique_key = config.unique_key.iter().flat_map(names::comma_separated);
        let macros = self.index.own_macros(&node.depends_on.macros);
        let freshness = [&node.freshness, &config.freshness];
        DbtFacts {
            name: node.name.to_string(),
            version: node.version.owned(),
            source_name: node.source_name.owned(),
            loader: node.loader.owned(),
            in_root_project: self.index.is_root(&node.package_name),
            group: node.group.owned().or_else(|| config.group.owned()),
            materialized: config.materialized.owned(),
            incremental_strategy: config.incremental_strategy.owned(),
            unique_key: unique_key.map(str::to_owned).collect(),
            properties_path: properties_path(kind, node),
            relation_sql: node.relation_name.owned().filter(|_| !is_ephemeral(node)),
            published_as: published_as(node),
            compiled_sql: code(&node.compiled_code),
            macro_paths: Vec::from_iter(BTreeSet::from_iter(
                macros.iter().map(|it| forward_slashes(&it.original_file_path)),
            )),
            loaded_at_field: (node.loaded_at_field.owned())
                .or_else(|| config.loaded_at_field.owned()),
            event_time: config.event_time.owned(),
            grantees: (*config.grants)
                .0
                .iter()
                .flat_map(|(_, roles)| roles.iter())
                .map(str::to_owned)
                .collect(),
            stale_after_seconds: freshness.iter().find_map(|rule| rule.stale_after_seconds()),
            label: node.label.owned(),
            exposure_type: node.exposure_type.owned(),
            read_columns: distinct(node.meta.column_names().chain(config.meta.column_names())),
            ..DbtFacts::default()
        }
    }

    fn relation(&self, kind: AssetKind, node: &Node<'_>) -> Option<Relation> {
        use AssetKind::{Model, Seed, Snapshot, Source};
        if !matches!(kind, Model | Seed | Snapshot | Source) || is_ephemeral(node) {
            return None;
        }
        if let Some(sql) = node.relation_name.get() {
            return names::relation(sql, self.dialect);
        }
        // Older manifests name only compiled nodes. dbt quotes by default, except on Snowflake.
        let table = node.identifier.get().or(node.alias.get()).or(node.name.get())?;
        let quoted = self.dialect != Dialect::Snowflake;
        let parts = [&*node.database, &*node.schema, table];
        Some(Relation::new(parts.map(|part| self.dialect.fold(part, quoted))))
    }

    fn owners(&self, node: &Node<'_>, group: Option<&str>) -> Vec<String> {
        let metas = [&node.meta, &node.config.meta, &node.source_meta];
        let declared = metas.into_iter().flat_map(|meta| [&meta.owner, &meta.owners]);
        let of_group = group.and_then(|group| self.index.group_owner(group));
        distinct([&node.owner].into_iter().chain(declared).chain(of_group).flat_map(people))
    }

    fn documented_columns(&self, node: &Node<'_>) -> Vec<Column> {
        let columns = node.columns.0.iter().map(|(name, column)| Column {
            data_type: column.data_type.owned(),
            description: column.description.trim().to_owned(),
            tags: distinct(column.all_tags()),
            ..Column::named(promises::documented_name(name, *column.quote, self.dialect))
        });
        columns.collect()
    }

    fn snapshot_columns(&self, kind: AssetKind, node: &Node<'_>) -> Vec<SnapshotColumn> {
        if kind != AssetKind::Snapshot {
            return Vec::new();
        }
        let config = &node.config;
        let column = |sql| names::column(sql, self.dialect);
        let time: Vec<_> = config.updated_at.get().and_then(column).into_iter().collect();
        let key = config.unique_key.iter().flat_map(names::comma_separated).filter_map(column);
        let key: Vec<_> = key.collect();
        let added = [
            ("dbt_scd_id", if time.is_empty() { Vec::new() } else { [&key[..], &time].concat() }),
            ("dbt_updated_at", time.clone()),
            ("dbt_valid_from", time.clone()),
            ("dbt_valid_to", time),
            ("dbt_is_deleted", key),
        ];
        let renames = &config.snapshot_meta_column_names.0;
        let columns = added.into_iter().map(|(usual, made_from)| {
            let rename = renames.iter().find(|(key, _)| **key == *usual);
            let name = rename.and_then(|(_, name)| name.get()).unwrap_or(usual);
            SnapshotColumn {
                name: self.dialect.fold(name, false),
                made_from,
                always: usual != "dbt_is_deleted",
            }
        });
        columns.collect()
    }
}

/// Teams made a view on the latest version by a hook before dbt did, so only `enabled: false` rules it out.
fn published_as(node: &Node<'_>) -> Vec<Relation> {
    let pointer = &node.config.latest_version_pointer;
    let is_latest = node.version.get().is_some() && node.version.get() == node.latest_version.get();
    let view = (is_latest && *pointer.enabled != Some(false)).then(|| {
        Relation::new([&*node.database, &*node.schema, pointer.alias.get().unwrap_or(&node.name)])
    });
    let exports = node.exports.iter().map(|export| {
        let place = &export.config;
        // A database alone would be taken for the schema.
        let database = place.schema_name.get().map_or("", |_| &*place.database);
        Relation::new([database, &*place.schema_name, place.alias.get().unwrap_or(&export.name)])
    });
    view.into_iter().chain(exports).collect()
}

fn label(id: &str, node: &Node<'_>) -> String {
    match (node.source_name.get(), node.name.get(), node.version.get()) {
        (_, None, _) => name_in(id).to_owned(),
        (Some(source), Some(name), _) => format!("{source}.{name}"),
        (None, Some(name), Some(version)) => format!("{name}.v{version}"),
        (None, Some(name), None) => name.to_owned(),
    }
}

fn tags(kind: AssetKind, node: &Node<'_>) -> Vec<String> {
    let is_embedded =
        kind == AssetKind::Exposure && (node.meta.is_embedded() || node.config.meta.is_embedded());
    let own = node.tags.iter().chain(node.config.tags.iter());
    distinct(own.chain(is_embedded.then_some(Asset::EMBEDDED)).map(str::to_owned))
}

fn is_ephemeral(node: &Node<'_>) -> bool {
    node.config.materialized.get() == Some("ephemeral")
}

/// dbt has named the CTE after the model's alias in some versions and after its name in others.
fn cte_names(node: &Node<'_>) -> Vec<Relation> {
    let names = [node.alias.get(), node.name.get()].into_iter().flatten();
    let names = names.filter(|_| is_ephemeral(node));
    names.map(|name| Relation::new([format!("__dbt__cte__{name}")])).collect()
}

fn definition(node: &Node<'_>) -> Option<Definition> {
    let language = if &*node.language == "python" { Language::Python } else { Language::Sql };
    code(&node.raw_code).map(|code| Definition { language, code })
}

fn code(text: &str) -> Option<String> {
    (!matches!(text.trim(), "" | NO_CODE)).then(|| text.to_owned())
}

/// A patch path starts with `package://`. Nodes that YAML defines have none.
fn properties_path(kind: AssetKind, node: &Node<'_>) -> Option<String> {
    let patch = node.patch_path.get().map(|path| path.split_once("://").map_or(path, |(_, p)| p));
    let own = node
        .original_file_path
        .get()
        .filter(|path| path.ends_with(".yml") || path.ends_with(".yaml"));
    if kind == AssetKind::Source { own.or(patch) } else { patch.or(own) }.map(forward_slashes)
}

fn forward_slashes(path: &str) -> String {
    path.replace('\\', "/")
}

/// An owner is a name, an object with a name or an email, or a list of those.
fn people(owner: &Value) -> Vec<String> {
    match owner {
        Value::String(name) if !name.trim().is_empty() => vec![name.trim().to_owned()],
        Value::Array(owners) => owners.iter().flat_map(people).collect(),
        Value::Object(fields) => {
            let named = ["name", "email"].into_iter().filter_map(|key| fields.get(key));
            named.map(people).find(|names| !names.is_empty()).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}
