//! Gives every asset its columns and their lineage.
//!
//! A star needs its table's columns, so parents go before children, in waves that run in parallel.

mod columns;
mod demand;
mod model;
mod older;
mod plain;
mod report;
mod upstream;

use std::collections::HashMap;

use countersign_base::{Job, Relation, Result};
use countersign_graph::{
    Asset, AssetKind, Column, ColumnRef, Fragment, Language, Mention, Problem, Tracing,
};
use countersign_sql::Dialect;
use rayon::prelude::*;

use self::{model::Passthrough, report::Uncompiled};
use crate::{mentions::tables_in, project::Entry};

/// Progress is reported at most this often.
const REPORTS: usize = 100;

/// What tracing found out about one asset.
struct Traced {
    columns: Vec<Column>,
    indirect_inputs: Vec<ColumnRef>,
    tracing: Tracing,
    extent: Extent,
    problem: Option<Box<Problem>>,
    uncompiled: Option<Uncompiled>,
    /// What its SQL reads besides its parents. `None` when that was not parsed.
    unreferenced: Option<Vec<Relation>>,
}

/// Whether an asset has columns beyond its listed ones, and where those come from.
enum Extent {
    Complete,
    /// They are loaded from outside the project.
    Loaded,
    Passed(Box<Passthrough>),
    Unknown,
}

impl Extent {
    fn is_complete(&self) -> bool {
        matches!(self, Self::Complete)
    }
}

impl Traced {
    /// An asset whose code is not read: its columns are the warehouse's, or else the documented.
    fn without_code(entry: &Entry) -> Self {
        let is_loaded = matches!(entry.asset.kind, AssetKind::Source | AssetKind::Seed);
        let is_described = !entry.asset.columns.is_empty();
        let mut columns =
            if is_described { &entry.asset.columns } else { &entry.documented }.clone();
        columns.iter_mut().for_each(|column| column.untraced = !is_loaded);
        Self {
            columns,
            indirect_inputs: Vec::new(),
            tracing: if is_loaded { Tracing::Full } else { Tracing::None },
            extent: match (is_described, is_loaded) {
                (true, _) => Extent::Complete,
                (false, true) => Extent::Loaded,
                (false, false) => Extent::Unknown,
            },
            problem: None,
            uncompiled: None,
            unreferenced: None,
        }
    }
}

/// The project, with the waves so far traced.
struct Estate<'a> {
    entries: Vec<Entry>,
    extents: Vec<Extent>,
    dialect: Dialect,
    previous: HashMap<&'a str, &'a Asset>,
}

pub(crate) fn run(
    entries: Vec<Entry>,
    dialect: Dialect,
    previous: Option<&Fragment>,
    job: &Job,
) -> Result<Fragment> {
    job.ensure_active()?;
    let (total, waves) = (entries.len(), waves(&entries));
    let previous = previous.iter().flat_map(|fragment| &fragment.assets);
    let mut estate = Estate {
        extents: entries.iter().map(|_| Extent::Unknown).collect(),
        previous: previous.map(|asset| (asset.id.as_str(), asset)).collect(),
        entries,
        dialect,
    };
    let (mut problems, mut uncompiled, mut done) = (Vec::new(), Vec::new(), 0);
    let mut mentions = Vec::new();
    let stride = total.div_ceil(REPORTS).max(256);
    for batch in waves.iter().flat_map(|wave| wave.chunks(stride)) {
        let trace = |position: &usize| job.ensure_active().map(|()| estate.trace(*position));
        let results: Vec<Traced> = batch.par_iter().map(trace).collect::<Result<_>>()?;
        for (&position, traced) in batch.iter().zip(results) {
            let Entry { asset, mentions: hooked, .. } = &mut estate.entries[position];
            asset.columns = traced.columns;
            asset.indirect_inputs = traced.indirect_inputs;
            asset.tracing = traced.tracing;
            estate.extents[position] = traced.extent;
            let in_code =
                || Vec::from_iter(asset.definition.iter().flat_map(|it| tables_in(&it.code)));
            let named =
                traced.unreferenced.unwrap_or_else(in_code).into_iter().chain(hooked.drain(..));
            mentions.extend(named.map(|table| Mention { reader: Some(asset.id.clone()), table }));
            problems.extend(traced.problem.map(|problem| *problem));
            uncompiled.extend(traced.uncompiled.map(|how| (asset.name.clone(), how)));
        }
        done += batch.len();
        if done % stride < batch.len() || done == total {
            job.report_step("Tracing columns", done, total);
        }
    }
    for &position in waves.iter().flatten().rev() {
        demand::add_columns_read_by(position, &mut estate);
    }
    problems.sort_by(|a, b| a.asset.cmp(&b.asset));
    problems.splice(0..0, report::not_compiled(uncompiled));
    let assets = estate.entries.into_par_iter().map(columns::finish).collect();
    Ok(Fragment {
        assets,
        problems,
        mentions,
        product: dialect.product().map(str::to_owned),
        ..Fragment::default()
    })
}

impl Estate<'_> {
    fn trace(&self, position: usize) -> Traced {
        let entry = &self.entries[position];
        let asset = &entry.asset;
        let facts = asset
            .dbt
            .as_deref()
            .filter(|_| matches!(asset.kind, AssetKind::Model | AssetKind::Snapshot));
        let Some(facts) = facts else { return Traced::without_code(entry) };
        match (&facts.compiled_sql, &asset.definition) {
            (Some(sql), _) => model::trace(self, entry, sql),
            (None, Some(code)) if code.language == Language::Python => Traced {
                problem: Some(report::python(asset).into()),
                ..Traced::without_code(entry)
            },
            // Another project's public model comes with neither code nor parents.
            (None, None) if entry.parents.is_empty() => Traced::without_code(entry),
            (None, _) => self.trace_uncompiled(entry),
        }
    }

    fn trace_uncompiled(&self, entry: &Entry) -> Traced {
        let earlier =
            self.previous.get(entry.asset.id.as_str()).filter(|it| older::applies(it, entry));
        let kept = || earlier.map(|earlier| (older::keep(earlier, entry), Uncompiled::Kept));
        let rendered = || {
            let traced = model::trace(self, entry, &plain::render(self, entry)?);
            (traced.tracing != Tracing::None).then_some((traced, Uncompiled::FromRawCode))
        };
        // What dbt compiled is worth more than a rendering, but an old rendering is not.
        let found = match earlier {
            Some(earlier) if older::was_compiled(earlier) => kept(),
            _ => rendered().or_else(kept),
        };
        let (traced, how) =
            found.unwrap_or_else(|| (Traced::without_code(entry), Uncompiled::Untraced));
        // Every run of part of a project leaves the rest uncompiled, and that alone loses nothing.
        let is_whole =
            traced.tracing == Tracing::Older && !traced.columns.iter().any(|it| it.untraced);
        Traced { uncompiled: (!is_whole).then_some(how), ..traced }
    }
}

/// Positions in groups, each after the groups of its parents. A cycle, which dbt would refuse,
/// ends up in the last.
fn waves(entries: &[Entry]) -> Vec<Vec<usize>> {
    let mut waiting_for: Vec<usize> = entries.iter().map(|entry| entry.parents.len()).collect();
    let mut children = vec![Vec::new(); entries.len()];
    for (child, entry) in entries.iter().enumerate() {
        entry.parents.iter().for_each(|parent| children[*parent].push(child));
    }
    let mut waves = Vec::new();
    let mut wave: Vec<usize> = (0..entries.len()).filter(|at| waiting_for[*at] == 0).collect();
    while !wave.is_empty() {
        let mut next = Vec::new();
        for &child in wave.iter().flat_map(|parent| &children[*parent]) {
            waiting_for[child] -= 1;
            if waiting_for[child] == 0 {
                next.push(child);
            }
        }
        waves.push(std::mem::replace(&mut wave, next));
    }
    waves.push((0..entries.len()).filter(|at| waiting_for[*at] > 0).collect());
    waves
}
