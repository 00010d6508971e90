//! Compares two versions of the dbt project: what changes, what that breaks, and what is risky.
//!
//! Both sides are measured as full builds over today's sources, so the state of the real tables,
//! and any fault in them, says nothing about the change.

mod columns;
mod data;
mod diffing;
mod markdown;
mod measure;
mod metrics;
mod next_run;
mod picture;
mod planned;
mod queries;
mod reach;
mod report;
mod risks;
mod window;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use countersign_base::{Digest, Job, Result, files, words};
use countersign_dbt::Compiled;
use countersign_graph::{Asset, AssetId, AssetKind, Direction, Graph, Tool, gaps_in_words};
use countersign_repair::{FileChange, WatchedMetric, diff::FileView};
use countersign_warehouses::Warehouse;
use jiff::Timestamp;

use self::measure::{Measure, Measured};

pub use self::{data::*, picture::*, planned::*, report::*};

/// One side of the comparison.
pub struct Version {
    pub name: String,
    /// With the BI assets, as they would link to it.
    pub graph: Arc<Graph>,
    /// The models that differ from the other side's, and those that they feed.
    pub compiled: BTreeMap<AssetId, Compiled>,
}

pub struct Comparison<'a> {
    pub base: &'a Version,
    pub head: &'a Version,
    pub files: &'a [FileChange],
    /// The head's incremental models as an ordinary run compiles them, or why they are not known.
    pub next_runs: &'a Result<BTreeMap<AssetId, Compiled>>,
    /// Or why there is none.
    pub warehouse: Result<&'a dyn Warehouse>,
    pub metrics: &'a [WatchedMetric],
    pub is_sensitive: &'a (dyn Fn(&Asset, &str) -> bool + Sync),
    pub depth: Depth,
    pub now: Timestamp,
    pub job: &'a Job,
}

/// A review, with what may not be posted or is needed only to sign it.
pub struct Compared {
    pub review: ChangeReview,
    pub values: Vec<ModelValues>,
    pub planned: PlannedChange,
    /// A query for each model as the head builds it.
    pub rows: HashMap<AssetId, String>,
    /// The tables whose sensitive values it carries somewhere new.
    pub exposed: Vec<AssetId>,
}

/// A seed is not worth reading line by line.
const MAX_SHOWN_BYTES: usize = 256 * 1024;

fn views(files: &[FileChange]) -> Vec<FileView> {
    let shown = |text: &Option<String>| {
        text.as_ref().map(|text| match text.len() > MAX_SHOWN_BYTES {
            true => format!("(too long to show: {})\n", Digest::of(text).short()),
            false => files::unix_lines(text).into_owned(),
        })
    };
    let view = |it: &FileChange| {
        FileChange { path: it.path.clone(), before: shown(&it.before), after: shown(&it.after) }
            .view()
    };
    files.iter().map(view).collect()
}

impl Version {
    /// When every model was compiled: keeps those that came out differently, and all that they feed.
    pub fn narrow(one: &mut Self, other: &mut Self) {
        let relation =
            |side: &Self, id: &AssetId| side.graph.get(id).map(|asset| asset.relation.clone());
        let differs = |id: &&AssetId| {
            one.compiled.get(*id) != other.compiled.get(*id)
                || relation(one, id) != relation(other, id)
        };
        let differing: Vec<_> =
            one.compiled.keys().chain(other.compiled.keys()).filter(differs).collect();
        let fed = [&*one, &*other]
            .into_iter()
            .flat_map(|side| side.graph.with_descendants(differing.clone()));
        let kept: BTreeSet<_> = fed.map(|asset| asset.id.clone()).collect();
        one.compiled.retain(|id, _| kept.contains(id));
        other.compiled.retain(|id, _| kept.contains(id));
    }
}

impl Compared {
    /// For a head that dbt cannot compile, of which nothing more can be told.
    pub fn cut_short(
        [base, head]: [String; 2],
        files: &[FileChange],
        verdict: ChangeVerdict,
        why: String,
    ) -> Self {
        let (models, broken, broken_metrics, metrics, owners, caveats, segments, lineage) =
            Default::default();
        let (files, unknown) = (views(files), vec![why]);
        let review = ChangeReview {
            base,
            head,
            verdict,
            models,
            broken,
            broken_metrics,
            metrics,
            owners,
            files,
            unknown,
            caveats,
            segments,
            lineage,
            exposes: Vec::new(),
            project: None,
            signed_fix: None,
            is_signed_to_break: false,
        };
        Self::of(review, Vec::new(), Vec::new())
    }

    fn of(review: ChangeReview, values: Vec<ModelValues>, tables: Vec<PlannedTable>) -> Self {
        let planned = PlannedChange {
            branch: review.head.clone(),
            verdict: review.verdict,
            metrics: review.metrics.clone(),
            segments: review.segments.clone(),
            breaks: review
                .broken
                .iter()
                .map(|it| &it.asset.name)
                .chain(&review.broken_metrics)
                .cloned()
                .collect(),
            tables,
        };
        Self { review, values, planned, rows: HashMap::new(), exposed: Vec::new() }
    }

    pub fn expose(&mut self, origin: AssetId, sentence: String) {
        if self.review.verdict != ChangeVerdict::Breaking {
            (self.review.verdict, self.planned.verdict) =
                (ChangeVerdict::ExposesData, ChangeVerdict::ExposesData);
        }
        self.review.exposes.push(sentence);
        self.exposed.push(origin);
    }
}

/// A model on each side that has it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    old: Option<&'a Asset>,
    new: Option<&'a Asset>,
    either: &'a Asset,
}

impl<'a> Comparison<'a> {
    pub async fn review(&self) -> Result<Compared> {
        let pairs = self.pairs();
        let measured = self.measure(&pairs).await?;
        let models: Vec<_> = pairs.iter().map(|pair| self.compare(*pair, &measured)).collect();
        let (mut unknown, mut caveats) = (self.unread_files(), caveats(&models));
        unknown.extend(measured.unknown.clone());
        caveats.extend(
            pairs.iter().zip(&models).filter_map(|(pair, model)| new_nulls(pair.new?, model)),
        );
        caveats.extend(measured.empty_metrics.iter().map(|name| {
            format!("The metric {name} was not compared, since it has no recent rows.")
        }));
        if let Some(gaps) = self.gaps(&models) {
            if models.iter().any(takes_something_away) { &mut unknown } else { &mut caveats }
                .push(gaps);
        }

        let broken = reach::all_broken(&models);
        let edited = models.iter().filter(|model| model.change != Touch::Downstream);
        let owners = edited.clone().map(|it| &it.asset).chain(broken.iter().map(|it| &it.asset));
        let owners: BTreeSet<_> = owners.flat_map(|asset| asset.owners.clone()).collect();
        let has_failure = models.iter().any(|it| it.failure.is_some());
        let verdict = if has_failure || !broken.is_empty() || !measured.broken_metrics.is_empty() {
            ChangeVerdict::Breaking
        } else if !unknown.is_empty() {
            ChangeVerdict::Unknown
        } else if !measured.metrics.is_empty() || models.iter().any(|it| it.rows_changed > Some(0))
        {
            ChangeVerdict::ChangesNumbers
        } else if !caveats.is_empty() {
            unknown.append(&mut caveats);
            ChangeVerdict::Unknown
        } else if edited.flat_map(|model| &model.risks).any(|risk| risk.is_new) {
            ChangeVerdict::Risky
        } else {
            ChangeVerdict::Safe
        };
        unknown.sort();
        unknown.dedup();
        let tables = pairs
            .iter()
            .zip(&models)
            .filter_map(|(pair, model)| planned(pair.new?, model, &measured))
            .collect();
        let review = ChangeReview {
            base: self.base.name.clone(),
            head: self.head.name.clone(),
            files: views(self.files),
            owners: owners.into_iter().collect(),
            metrics: measured.metrics,
            segments: measured.segments,
            broken_metrics: measured.broken_metrics,
            lineage: self.picture(&pairs, &models, &broken),
            verdict,
            models,
            broken,
            unknown,
            caveats,
            exposes: Vec::new(),
            project: None,
            signed_fix: None,
            is_signed_to_break: false,
        };
        Ok(Compared { rows: measured.rows, ..Compared::of(review, measured.values, tables) })
    }

    /// Parents first, and the removed ones last.
    fn pairs(&self) -> Vec<Pair<'a>> {
        let (base, head) = (self.base, self.head);
        let is_compared = |asset: &&Asset| match asset.kind {
            AssetKind::Seed => self.file_of(asset).is_some(),
            // Another project's model is a source here.
            AssetKind::Source => false,
            _ => [base, head].iter().any(|side| side.compiled.contains_key(&asset.id)),
        };
        let starts = head.graph.assets().filter(is_compared).map(|it| &it.id);
        let kept = head.graph.with_descendants(starts).into_iter().filter(is_compared);
        let removed =
            base.graph.assets().filter(is_compared).filter(|it| head.graph.get(&it.id).is_none());
        let pair = |either: &'a Asset| Pair {
            old: base.graph.get(&either.id),
            new: head.graph.get(&either.id),
            either,
        };
        kept.chain(removed).map(pair).collect()
    }

    fn file_of(&self, asset: &Asset) -> Option<&'a FileChange> {
        self.files.iter().find(|file| asset.path.as_ref() == Some(&file.path))
    }

    /// What may read the changed tables unseen.
    fn gaps(&self, models: &[ModelChange]) -> Option<String> {
        let graph = &self.base.graph;
        let existing = models.iter().filter(|it| it.change != Touch::Added).map(|it| &it.asset.id);
        let reached =
            BTreeSet::from_iter(graph.with_descendants(existing).into_iter().map(|it| &it.id));
        let gaps = graph.gaps(Direction::Downstream, |id| reached.contains(id));
        let gaps = gaps_in_words(graph, &gaps).filter(|_| !reached.is_empty())?;
        Some(format!(
            "More may read what changes: {gaps}. `countersign problems` says how to close them."
        ))
    }

    fn compare(&self, pair: Pair<'a>, measured: &Measured) -> ModelChange {
        let id = &pair.either.id;
        let (before, after) = (measured.before.get(id), measured.after.get(id));
        let change = self.touch(pair);
        // One that does not build on the base either is not this change's doing.
        let was_sound = before.is_none_or(Result::is_ok);
        let failure = after.and_then(|it| it.as_ref().err()).filter(|_| was_sound);
        let failure = failure.map(|error| error.message.clone());
        let (before, after): (Option<&Measure>, Option<&Measure>) =
            (before.and_then(|it| it.as_ref().ok()), after.and_then(|it| it.as_ref().ok()));
        let parents = |ours: Option<&Asset>, theirs: Option<&Asset>, graph: &Graph| -> Vec<_> {
            let only_ours =
                |parent: &&AssetId| theirs.is_none_or(|it| !it.parents.contains(parent));
            let parents = ours.into_iter().flat_map(|asset| &asset.parents);
            parents.filter(only_ours).map(|parent| graph.name(parent).to_owned()).collect()
        };
        let mut columns = self.column_changes(pair, before.zip(after), measured);
        let failure = failure.or_else(|| self.broken_promise(pair, &columns, after));
        let failure = failure.or_else(|| measured.next_run_failures.get(id).cloned());
        let graph = if pair.old.is_some() { &self.base.graph } else { &self.head.graph };
        let mut breaks = match change {
            _ if failure.is_some() => reach::all_fed_by(graph, id),
            Touch::Removed | Touch::Moved => reach::readers_of(graph, id, None, false),
            _ => Vec::new(),
        };
        // An exposure is part of the project, and may have left along with what it read.
        let still_reads =
            |it: &Reached| it.asset.tool != Tool::Dbt || self.head.graph.feeds(id, &it.asset.id);
        breaks.retain(still_reads);
        columns.iter_mut().for_each(|column| column.breaks.retain(still_reads));
        ModelChange {
            asset: pair.either.summary(),
            parents_added: parents(pair.new, pair.old, &self.head.graph),
            parents_removed: parents(pair.old, pair.new, &self.base.graph),
            rows_before: before.and_then(|it| it.rows),
            rows_after: after.and_then(|it| it.rows),
            rows_changed: measured.diffs.get(id).map(DataDiff::rows_changed),
            data: measured.diffs.get(id).cloned(),
            reaches: reach::all_fed_by(graph, id).into_iter().map(|it| it.asset).collect(),
            risks: if change == Touch::Downstream { Vec::new() } else { self.risks(pair, after) },
            columns,
            breaks,
            failure,
            change,
        }
    }

    fn touch(&self, pair: Pair) -> Touch {
        let compiled = |side: &'a Version| side.compiled.get(&pair.either.id);
        let settings = |asset: &'_ Asset| {
            asset.dbt.as_ref().map(|dbt| (dbt.materialized.clone(), dbt.keys.clone()))
        };
        match (pair.old, pair.new) {
            (None, _) => Touch::Added,
            (_, None) => Touch::Removed,
            (Some(old), Some(new)) if old.relation.is_some() && old.relation != new.relation => {
                Touch::Moved
            }
            (Some(old), Some(new)) => {
                let is_same = old.definition == new.definition
                    && new.kind != AssetKind::Seed
                    && settings(old) == settings(new)
                    && compiled(self.base) == compiled(self.head);
                if is_same { Touch::Downstream } else { Touch::Edited }
            }
        }
    }

    /// No query stands in for a seed's settings, or for packages that are not installed.
    fn unread_files(&self) -> Vec<String> {
        let is_in_the_diff = |path: &String| self.files.iter().any(|file| file.path == *path);
        // A YAML file is often shared. dbt has seen this node's own part change if it picked all its readers.
        let is_reconfigured = |asset: &Asset| {
            let readers = self.base.graph.children(&asset.id);
            asset.dbt.iter().flat_map(|dbt| &dbt.properties_path).any(is_in_the_diff)
                && readers.iter().all(|it| {
                    it.kind != AssetKind::Model || self.head.compiled.contains_key(&it.id)
                })
        };
        let seeds =
            self.base.graph.assets().filter(|it| it.kind == AssetKind::Seed && is_reconfigured(it));
        let stored = seeds.map(|it| {
            format!(
                "The settings of the seed {} may have changed, and those are not compared.",
                it.name
            )
        });
        let has_packages = self.files.iter().any(|it| {
            matches!(it.path.as_str(), "packages.yml" | "dependencies.yml" | "package-lock.yml")
        });
        let packages = has_packages.then(|| {
            "The packages change, and both sides were compiled with the installed ones.".to_owned()
        });
        stored.chain(packages).collect()
    }
}

fn takes_something_away(model: &ModelChange) -> bool {
    let is_lost = |it: &ColumnChange| !matches!(it.kind, ColumnTouch::Added | ColumnTouch::Rewired);
    matches!(model.change, Touch::Removed | Touch::Moved) || model.columns.iter().any(is_lost)
}

fn caveats(models: &[ModelChange]) -> Vec<String> {
    let caveat = |model: &ModelChange| match model.data.as_ref().and_then(|it| it.window.as_ref()) {
        Some(window) => Some(format!(
            "{} was compared only on {}. `--whole` compares all of it.",
            model.asset.name,
            window.describe()
        )),
        None if model.asset.kind == AssetKind::Snapshot && model.change != Touch::Downstream => {
            Some(format!(
                "Of the snapshot {}, only the query was compared, and not the history that it will record.",
                model.asset.name
            ))
        }
        None => None,
    };
    models.iter().filter_map(caveat).collect()
}

/// The columns that gain nulls although dbt tests them for none.
fn new_nulls(asset: &Asset, model: &ModelChange) -> Option<String> {
    let (tested, data) = (&asset.dbt.as_ref()?.not_null, model.data.as_ref()?);
    let failing = Vec::from_iter(data.columns.iter().filter_map(|it| {
        let gains = it.after.nulls > it.before.map_or(0, |before| before.nulls);
        (gains && tested.iter().any(|name| name.eq_ignore_ascii_case(&it.name))).then_some(&it.name)
    }));
    (!failing.is_empty()).then(|| {
        format!(
            "{} gains nulls in {}, which dbt tests with not_null.",
            asset.name,
            words::list(failing)
        )
    })
}

/// What production should hold afterwards, if the table changes.
fn planned(asset: &Asset, model: &ModelChange, measured: &Measured) -> Option<PlannedTable> {
    let changes =
        model.rows_changed != Some(0) || !model.columns.is_empty() || model.change == Touch::Moved;
    let after = measured
        .after
        .get(&asset.id)
        .filter(|_| changes && asset.kind != AssetKind::Snapshot)?
        .as_ref()
        .ok()?;
    let columns = Vec::from_iter(after.columns.iter().map(|it| it.name.clone()));
    let (stable, clock) =
        measured.stable.get(&asset.id).cloned().unwrap_or((columns.clone(), None));
    Some(PlannedTable {
        asset: asset.id.clone(),
        name: asset.name.clone(),
        table: asset.relation.clone()?,
        rows_before: model.rows_before,
        rows_after: model.rows_after,
        data: model.data.clone().unwrap_or_default(),
        columns,
        stable,
        clock,
    })
}
