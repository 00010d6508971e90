//! A fragment under construction. Every importer's result passes through here, which is where
//! ids are kept unique, gaps become problems and secrets are hidden.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io,
};

use countersign_base::{Error, Relation, Result, files};
use countersign_graph::{
    Asset, AssetId, AssetKind, Column, ColumnRead, ColumnRef, Fragment, Problem, ProblemKind, Read,
    Target, Tool, Tracing,
};

use serde::Serialize;

use crate::{
    limits,
    rows::{Gap, Rows, Trace},
    secrets,
};

pub struct Draft {
    tool: Tool,
    key: String,
    uses_of_id: HashMap<String, usize>,
    fragment: Fragment,
    scale: Scale,
}

/// Adds up what would be stored. One long name can be repeated there for each column.
#[derive(Default)]
struct Scale {
    bytes: u64,
}

impl Scale {
    /// Whether there is still room with `part` added.
    fn admits(&mut self, part: &impl Serialize) -> bool {
        serde_json::to_writer(self, part).is_ok()
    }
}

impl io::Write for Scale {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        match self.bytes <= limits::FRAGMENT_BYTES {
            true => Ok(bytes.len()),
            false => Err(io::ErrorKind::FileTooLarge.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A column of a BI asset, with the warehouse columns behind it.
pub struct Field {
    pub column: Column,
    pub trace: Trace,
}

impl Draft {
    pub fn new(tool: Tool, key: &str) -> Self {
        Self {
            tool,
            key: key.to_owned(),
            uses_of_id: HashMap::new(),
            fragment: Fragment::default(),
            scale: Scale::default(),
        }
    }

    /// A new asset with the id `<tool>:<kind>:<source key>/<segments>`.
    pub fn asset(&mut self, kind: AssetKind, segments: &[&str], name: &str) -> Asset {
        self.asset_at(&self.key.clone(), kind, segments, name)
    }

    /// As [`Self::asset`], for one that has a path of its own outside the source's.
    pub fn asset_at(&mut self, key: &str, kind: AssetKind, segments: &[&str], name: &str) -> Asset {
        let tool = self.tool.label().replace(' ', "").to_lowercase();
        let mut id = format!("{tool}:{}:{key}", kind_word(kind));
        for segment in segments {
            id.push('/');
            id.push_str(&segment.replace('%', "%25").replace('~', "%7E").replace('/', "%2F"));
        }
        let uses = self.uses_of_id.entry(id.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            id = format!("{id}~{uses}");
        }
        Asset { path: Some(key.to_owned()), ..Asset::new(id, kind, self.tool, name) }
    }

    /// Records what `asset` takes from the warehouse, and how far its columns can be believed.
    pub fn read_rows(&mut self, asset: &mut Asset, rows: &Rows, fields: Vec<Field>) {
        let mut reads: BTreeMap<Relation, Vec<ColumnRead>> =
            rows.reads.tables.iter().map(|table| (table.clone(), Vec::new())).collect();
        let uses = fields.iter().map(|field| (&field.trace, Some(&field.column.name)));
        for (trace, to) in uses.chain([(&rows.filters, None)]) {
            for origin in &trace.origins {
                let read = ColumnRead { from: origin.column.clone(), to: to.cloned() };
                reads.entry(origin.table.clone()).or_default().push(read);
            }
        }
        asset.tracing = if reads.values().all(Vec::is_empty) && !rows.reads.is_empty() {
            Tracing::None
        } else if rows.filters.untraced || !rows.reads.gaps.is_empty() || fields.is_empty() {
            Tracing::Partial
        } else {
            Tracing::Full
        };
        asset.columns = fields
            .into_iter()
            .map(|Field { column, trace }| Column {
                copied: trace.is_copy(),
                untraced: trace.untraced,
                ..column
            })
            .collect();
        for (table, columns) in reads {
            let used = HashSet::<_>::from_iter(columns.iter().map(|it| it.from.to_lowercase()));
            let needed =
                rows.reads.needed.iter().filter(|it| it.table == table).map(|it| &it.column);
            let unused =
                needed.filter(|name| !used.contains(&name.to_lowercase())).cloned().collect();
            let product = rows.reads.products.get(&table).map(|it| (*it).to_owned());
            self.add_read(Read {
                reader: asset.id.clone(),
                target: Target::Table(table),
                columns,
                unused,
                product,
            });
        }
        for name in &rows.reads.published {
            self.read_published(asset, [name.clone()]);
        }
        for gap in &rows.reads.gaps {
            self.unresolved(asset, gap);
        }
    }

    /// Records that `asset` reads a thing published elsewhere under one of these names.
    pub fn read_published(&mut self, asset: &Asset, names: impl IntoIterator<Item = String>) {
        let mut seen = HashSet::new();
        let is_new = |name: &String| !name.is_empty() && seen.insert(name.to_lowercase());
        let names: Vec<String> = names.into_iter().filter(is_new).collect();
        if names.is_empty() {
            self.unresolved(
                asset,
                &Gap::new("reads a published source that the file does not name"),
            );
        } else {
            self.add_read(Read::of(asset.id.clone(), Target::Published(names)));
        }
    }

    pub fn read_subreport(&mut self, report: &Asset, name: &str) {
        self.add_read(Read::of(report.id.clone(), Target::Subreport(name.to_owned())));
    }

    pub fn unresolved(&mut self, asset: &Asset, gap: &Gap) {
        let message = format!("{} {}.", asset.name, gap.cause);
        let problem = Problem::new(ProblemKind::UnresolvedLink, message, gap.hint).about(asset);
        if self.fragment.problems.last() != Some(&problem) && self.scale.admits(&problem) {
            self.fragment.problems.push(problem);
        }
    }

    pub fn unreadable(&mut self, path: &str, error: Error) {
        self.fragment.problems.push(Problem::unreadable(path, error));
    }

    pub fn add(&mut self, mut asset: Asset) -> AssetId {
        asset.parents.sort();
        asset.parents.dedup();
        asset.parents.retain(|parent| *parent != asset.id);
        asset.indirect_inputs.sort();
        asset.indirect_inputs.dedup();
        let id = asset.id.clone();
        if self.scale.admits(&asset) {
            self.fragment.assets.push(asset);
        }
        id
    }

    fn add_read(&mut self, read: Read) {
        if self.scale.admits(&read) {
            self.fragment.reads.push(read);
        }
    }

    /// Past the limit nothing more is kept, and the whole source is refused.
    pub fn ensure_fits(&self) -> Result<()> {
        match self.scale.bytes <= limits::FRAGMENT_BYTES {
            true => Ok(()),
            false => Err(files::too_large(
                &format!("What {} adds to the graph", self.key),
                limits::FRAGMENT_BYTES,
            )),
        }
    }

    pub fn finish(mut self) -> Fragment {
        for asset in &mut self.fragment.assets {
            let code = asset.definition.iter_mut().map(|definition| &mut definition.code);
            let columns = asset.columns.iter_mut().map(|column| &mut column.description);
            code.chain(columns).chain([&mut asset.description]).for_each(secrets::hide);
        }
        for problem in &mut self.fragment.problems {
            secrets::hide(&mut problem.message);
        }
        self.fragment
    }
}

/// A column that shows a parent's column as it is.
pub fn shown_column(name: impl Into<String>, parent: &AssetId, column: &str) -> Column {
    let input = ColumnRef { asset: parent.clone(), column: column.to_owned() };
    Column { inputs: vec![input], ..Column::named(name) }
}

fn kind_word(kind: AssetKind) -> &'static str {
    match kind {
        AssetKind::DataSource => "data_source",
        AssetKind::Workbook => "workbook",
        AssetKind::SemanticModel => "semantic_model",
        AssetKind::Dataset => "dataset",
        AssetKind::Measure => "measure",
        AssetKind::Chart => "chart",
        AssetKind::Report => "report",
        AssetKind::Dashboard => "dashboard",
        _ => "asset",
    }
}
