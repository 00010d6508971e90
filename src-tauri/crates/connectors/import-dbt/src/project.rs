//! A project's artifacts, read and joined, before columns are traced.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use countersign_base::{Code, Job, Relation, Result};
use countersign_graph::{
    Asset, AssetId, AssetKind, Column, Fragment, Mention, Problem, ProblemKind, RunResult,
};
use countersign_sql::Dialect;
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::{
    artifacts::{self, CATALOG, FRESHNESS, MANIFEST, RUN_RESULTS},
    assets::{self, Builder},
    catalog, joins,
    manifest::{Index, Manifest, Node},
    mentions,
    promises::Test,
    results, semantic, trace,
};

/// What dbt's artifacts say about a project.
#[derive(Debug)]
pub struct Project {
    dialect: Dialect,
    /// Sorted by id.
    entries: Vec<Entry>,
    /// The entries that the catalog leaves out. A seed and a source may share a table.
    undescribed: HashMap<Relation, Vec<usize>>,
    problems: Vec<Problem>,
    /// The tables that the project's own hooks name.
    hooked: Vec<Relation>,
}

/// An asset with what tracing needs to know beyond it.
#[derive(Debug)]
pub(crate) struct Entry {
    /// Until it is traced, its columns are the warehouse's, or none.
    pub asset: Asset,
    pub parents: Vec<usize>,
    pub documented: Vec<Column>,
    pub snapshot_columns: Vec<SnapshotColumn>,
    /// What the CTE that stands for an ephemeral model may be called.
    pub cte_names: Vec<Relation>,
    pub mentions: Vec<Relation>,
}

/// A column that dbt adds to a snapshot's query, and the query's columns that it is made from.
#[derive(Debug)]
pub(crate) struct SnapshotColumn {
    pub name: String,
    /// Empty when any column may count, as under the `check` strategy.
    pub made_from: Vec<String>,
    /// Whether every snapshot has it.
    pub always: bool,
}

impl Entry {
    pub fn new(asset: Asset) -> Self {
        Self {
            asset,
            parents: Vec::new(),
            documented: Vec::new(),
            snapshot_columns: Vec::new(),
            cte_names: Vec::new(),
            mentions: Vec::new(),
        }
    }
}

/// What one node of the manifest turned out to be.
#[derive(Default)]
struct Parsed {
    entry: Option<Entry>,
    test: Option<Box<Test>>,
    problem: Option<Box<Problem>>,
    hooked: Vec<Relation>,
}

impl Project {
    /// Reads the folder that holds `manifest.json`. Only a fault in that file is an error.
    pub fn read(artifacts: &Path) -> Result<Self> {
        let text =
            artifacts::read(&artifacts.join(MANIFEST)).map_err(|error| match error.code {
                Code::NotFound => {
                    error.with_hint("Run `dbt docs generate`, or check the artifacts folder.")
                }
                _ => error,
            })?;
        let mut project = Self::from_manifest(&Manifest::parse(&text)?);
        drop(text);

        project.add_catalog(artifacts);
        let results = [RUN_RESULTS, FRESHNESS]
            .into_iter()
            .flat_map(|name| project.optional(artifacts, name, |text| results::parse(name, text)));
        let results = results.collect();
        project.add_results(results);
        Ok(project)
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The tables whose columns neither the catalog nor [`Self::set_columns`] has given.
    pub fn tables_without_columns(&self) -> Vec<Relation> {
        let mut tables: Vec<_> = self.undescribed.keys().cloned().collect();
        tables.sort();
        tables
    }

    /// Gives a table's columns, as name and type in table order. An empty list changes nothing.
    pub fn set_columns(&mut self, relation: &Relation, columns: Vec<(String, String)>) {
        if columns.is_empty() {
            return;
        }
        let typed =
            |(name, data_type)| Column { data_type: Some(data_type), ..Column::named(name) };
        let columns: Vec<Column> = columns.into_iter().map(typed).collect();
        let positions = self.undescribed.remove(relation).unwrap_or_else(|| {
            let is_it = |at: &usize| self.entries[*at].asset.relation.as_ref() == Some(relation);
            (0..self.entries.len()).filter(is_it).collect()
        });
        for position in positions {
            self.entries[position].asset.columns.clone_from(&columns);
        }
    }

    /// Whether [`Self::trace`] has any use for an earlier import.
    pub fn has_uncompiled_models(&self) -> bool {
        self.entries.iter().any(|Entry { asset, .. }| {
            matches!(asset.kind, AssetKind::Model | AssetKind::Snapshot)
                && asset.dbt.as_ref().is_some_and(|facts| facts.compiled_sql.is_none())
        })
    }

    /// Traces every model's columns. `previous` lends its lineage to unchanged models that came
    /// without compiled SQL.
    pub fn trace(self, previous: Option<&Fragment>, job: &Job) -> Result<Fragment> {
        let mut fragment = trace::run(self.entries, self.dialect, previous, job)?;
        fragment.problems.splice(0..0, self.problems);
        let hooked = self.hooked.into_iter().map(|table| Mention { reader: None, table });
        fragment.mentions.extend(hooked);
        fragment.mentions.sort();
        fragment.mentions.dedup();
        Ok(fragment)
    }

    /// The assets and their parents, without column lineage.
    pub fn untraced(self) -> Fragment {
        let assets = self.entries.into_iter().map(|entry| entry.asset).collect();
        Fragment { assets, problems: self.problems, ..Fragment::default() }
    }

    fn from_manifest(manifest: &Manifest<'_>) -> Self {
        let dialect = Dialect::named(manifest.adapter());
        let index = manifest.index();
        let builder = Builder { index: &index, adapter: manifest.adapter(), dialect };
        let nodes: Vec<_> = manifest.nodes().collect();
        let parsed: Vec<_> = nodes.par_iter().map(|(id, body)| parse(id, body, &builder)).collect();

        let (mut entries, mut tests, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let mut hooked = Vec::new();
        for Parsed { entry, test, problem, hooked: tables } in parsed {
            hooked.extend(tables);
            entries.extend(entry);
            tests.extend(test);
            problems.extend(problem.map(|problem| *problem));
        }
        let mut project = Self { dialect, entries, undescribed: HashMap::new(), problems, hooked };
        project.link(&index, &joins::joined(manifest));
        tests.sort_by(|a, b| a.summary.id.cmp(&b.summary.id));
        for test in &tests {
            for id in &test.reads {
                if let Some(position) = project.position(id) {
                    test.attach(&mut project.entries[position].asset);
                }
            }
        }
        for (id, sql) in semantic::metrics(manifest, dialect) {
            let facts = project.position(id).and_then(|at| project.entries[at].asset.dbt.as_mut());
            if let Some(facts) = facts {
                facts.metric = Some(sql);
            }
        }
        project
    }

    /// Sorts the entries and ties each to its parents.
    fn link(&mut self, index: &Index<'_>, joined: &[(&str, &str)]) {
        self.sort();
        let unlisted = index.parents.keys().filter(|id| self.position(id).is_none());
        for id in unlisted.copied().collect::<BTreeSet<_>>() {
            if let Some(kind) = assets::kind_of(id) {
                let entry = assets::placeholder(id, kind);
                self.problems
                    .push(unreadable_node(id, "only the parent map lists it").about(&entry.asset));
                self.entries.push(entry);
            }
        }
        self.sort();
        let mut further = HashMap::<_, Vec<_>>::new();
        joined
            .iter()
            .for_each(|(reader, parent)| further.entry(*reader).or_default().push(*parent));
        for child in 0..self.entries.len() {
            let asset = &self.entries[child].asset;
            let listed: Vec<&str> = match index.parents.get(asset.id.as_str()) {
                Some(parents) => parents.iter().collect(),
                None => asset.parents.iter().map(AssetId::as_str).collect(),
            };
            let parents: BTreeSet<_> = listed
                .iter()
                .chain(further.get(asset.id.as_str()).into_iter().flatten())
                .filter_map(|id| self.position(id))
                .collect();
            let ids = parents.iter().map(|parent| self.entries[*parent].asset.id.clone()).collect();
            self.entries[child].asset.parents = ids;
            self.entries[child].parents = parents.into_iter().collect();
        }
    }

    fn sort(&mut self) {
        self.entries.sort_unstable_by(|a, b| a.asset.id.cmp(&b.asset.id));
        self.entries.dedup_by(|a, b| a.asset.id == b.asset.id);
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.asset.id.as_str().cmp(id)).ok()
    }

    /// Reads an artifact that may be absent, and whose faults are only problems.
    fn optional<T: Default>(
        &mut self,
        folder: &Path,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T>,
    ) -> T {
        let path = folder.join(name);
        if !path.exists() {
            return T::default();
        }
        artifacts::read(&path).and_then(|text| parse(&text)).unwrap_or_else(|error| {
            self.problems.push(Problem::unreadable(name, error));
            T::default()
        })
    }

    fn add_catalog(&mut self, folder: &Path) {
        let dialect = self.dialect;
        for (id, columns) in self.optional(folder, CATALOG, |text| catalog::parse(text, dialect)) {
            if let Some(position) = self.position(&id) {
                self.entries[position].asset.columns = columns;
            }
        }
        for (position, Entry { asset, .. }) in self.entries.iter().enumerate() {
            if let Some(relation) = asset.relation.as_ref().filter(|_| asset.columns.is_empty()) {
                self.undescribed.entry(relation.clone()).or_default().push(position);
            }
        }
        // The catalog lists a table once, however many nodes stand for it.
        for described in 0..self.entries.len() {
            let asset = &self.entries[described].asset;
            let relation = asset.relation.as_ref().filter(|_| !asset.columns.is_empty());
            for twin in relation.and_then(|it| self.undescribed.remove(it)).unwrap_or_default() {
                self.entries[twin].asset.columns = self.entries[described].asset.columns.clone();
            }
        }
    }

    fn add_results(&mut self, results: HashMap<String, RunResult>) {
        for Entry { asset, .. } in &mut self.entries {
            let Some(facts) = &mut asset.dbt else { continue };
            facts.last_run = results.get(asset.id.as_str()).cloned();
            for test in &mut facts.tests {
                test.last_run = results.get(&test.id).cloned();
            }
        }
    }
}

fn parse(id: &str, body: &RawValue, builder: &Builder<'_>) -> Parsed {
    let kind = assets::kind_of(id);
    if kind.is_none() && !["test.", "unit_test.", "operation."].iter().any(|it| id.starts_with(it))
    {
        return Parsed::default();
    }
    match (serde_json::from_str::<Node<'_>>(body.get()), kind) {
        (Ok(node), Some(kind)) => {
            let mut entry = builder.entry(id, kind, &node);
            if !builder.index.parents.contains_key(id) {
                entry.asset.parents = node.depends_on.nodes.iter().map(AssetId::from).collect();
            }
            Parsed { entry: Some(entry), ..Parsed::default() }
        }
        (Ok(node), None) if id.starts_with("operation.") => Parsed {
            hooked: [mentions::tables_in(&node.raw_code), builder.mentions(&node)].concat(),
            ..Parsed::default()
        },
        (Ok(node), None) => Parsed {
            test: Some(Box::new(Test::new(id, &node, builder.dialect))),
            ..Parsed::default()
        },
        (Err(cause), kind) => {
            let entry = kind.map(|kind| assets::placeholder(id, kind));
            let asset = entry.as_ref().map(|entry| entry.asset.id.clone());
            let problem = Problem { asset, ..unreadable_node(id, &cause.to_string()) };
            Parsed { entry, problem: Some(Box::new(problem)), ..Parsed::default() }
        }
    }
}

fn unreadable_node(id: &str, cause: &str) -> Problem {
    Problem::new(
        ProblemKind::Unreadable,
        format!("The node {id} in {MANIFEST} could not be read: {cause}."),
        "Have dbt write the manifest again. Until then only the node's place in the graph is known.",
    )
}
