//! Compares two versions of the dbt project: what changes, what that breaks, and what is risky.
//!
//! Both sides are measured as full builds over today's sources, so the state of the real tables,
//! and any fault in them, says nothing about the change.

mod columns;
mod data;
mod deployed;
mod diffing;
mod handoff;
mod keys;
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
mod unmeasured;
mod window;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use countersign_base::{Digest, Job, Result, files};
use countersign_dbt::{Compiled, Definitions};
use countersign_graph::{Asset, AssetId, AssetKind, Graph, Tool};
use countersign_repair::{FileChange, WatchedMetric, diff::FileView};
use countersign_warehouses::Warehouse;
use jiff::Timestamp;

use self::measure::{Measure, Measured};

pub use self::{data::*, deployed::Deployed, picture::*, planned::*, report::*};

/// One side of the comparison.
pub struct Version {
    pub name: String,
    /// With the BI assets, as they would link to it.
    pub graph: Arc<Graph>,
    /// The models that differ from the other side's, and those that they feed.
    pub compiled: BTreeMap<AssetId, Compiled>,
    /// `None` where no file differs, so dbt was not asked.
    pub definitions: Option<Definitions>,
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
    /// Its owners have seen its incremental logic rehearsed.
    pub is_a_signed_fix: bool,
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
    /// Its columns, as the warehouse describes that query.
    pub columns: HashMap<AssetId, Vec<String>>,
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
    /// When every model was compiled: keeps those that came out differently or whose file changed,
    /// and all that those or a changed seed feed.
    pub fn narrow(one: &mut Self, other: &mut Self, files: &[FileChange]) {
        let relation =
            |side: &Self, id: &AssetId| side.graph.get(id).map(|asset| asset.relation.clone());
        let differs = |id: &&AssetId| {
            one.compiled.get(*id) != other.compiled.get(*id)
                || relation(one, id) != relation(other, id)
        };
        let is_edited = |it: &&Asset| files.iter().any(|file| it.path.as_ref() == Some(&file.path));
        let edited =
            other.graph.assets().filter(|it| it.kind != AssetKind::Source).filter(is_edited);
        let differing = one.compiled.keys().chain(other.compiled.keys()).filter(differs);
        let differing = Vec::from_iter(differing.chain(edited.map(|it| &it.id)));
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
            is_left_to_a_reader: false,
        };
        Self::of(review, Vec::new(), Vec::new())
    }

    fn of(review: ChangeReview, values: Vec<ModelValues>, tables: Vec<PlannedTable>) -> Self {
        let planned = PlannedChange::of(&review, tables);
        Self {
            review,
            values,
            planned,
            rows: HashMap::new(),
            columns: HashMap::new(),
            exposed: Vec::new(),
        }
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
        let (mut unknown, mut caveats) = self.unmeasured(&pairs, &models, &measured);
        let unqueried = self.unqueried(&models);
        let is_all_else_known = unknown.is_empty() && caveats.is_empty();
        caveats.extend(unqueried);

        let broken = reach::all_broken(&models);
        let edited = models.iter().filter(|model| model.change != Touch::Downstream);
        // A dashboard outlives the exposure that described it.
        let fed = models.iter().flat_map(|model| &model.reaches);
        let dropped = fed.filter(|it| self.head.graph.get(&it.id).is_none());
        let owners = edited.clone().map(|it| &it.asset).chain(dropped);
        let owners = owners.chain(broken.iter().map(|it| &it.asset));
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
        let is_left_to_a_reader = is_all_else_known && verdict == ChangeVerdict::Unknown;
        unknown.sort();
        unknown.dedup();
        let tables = pairs
            .iter()
            .zip(&models)
            .filter_map(|(pair, model)| planned(pair.new?, model, &measured))
            .collect();
        let followers = self.followers(&models).into_iter().map(|it| it.id.clone()).collect();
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
            is_left_to_a_reader,
        };
        let columns = measured.after.into_iter().filter_map(|(id, measure)| {
            Some((id, measure.ok()?.columns.into_iter().map(|it| it.name).collect()))
        });
        let mut compared = Compared::of(review, measured.values, tables);
        compared.planned.followers = followers;
        Ok(Compared { rows: measured.rows, columns: columns.collect(), ..compared })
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
        let needs_full_refresh = failure.is_none() && measured.next_run_failures.contains_key(id);
        let failure = failure.or_else(|| measured.next_run_failures.get(id).cloned());
        let graph = if pair.old.is_some() { &self.base.graph } else { &self.head.graph };
        let mut breaks = match change {
            _ if failure.is_some() => reach::all_fed_by(graph, id),
            Touch::Removed | Touch::Moved => reach::readers_of(graph, id, None, false),
            _ => Vec::new(),
        };
        let still_reads = |it: &Reached| self.still_reads(&it.asset.id, id);
        breaks.retain(still_reads);
        columns.iter_mut().for_each(|column| column.breaks.retain(still_reads));
        let data = measured.diffs.get(id);
        let data = data.filter(|it| it.rows_changed() > 0 || !measured.unseen.contains(id));
        ModelChange {
            asset: pair.either.summary(),
            parents_added: parents(pair.new, pair.old, &self.head.graph),
            parents_removed: parents(pair.old, pair.new, &self.base.graph),
            rows_before: before.and_then(|it| it.rows),
            rows_after: after.and_then(|it| it.rows),
            rows_changed: data.map(DataDiff::rows_changed),
            data: data.cloned(),
            reaches: reach::all_fed_by(graph, id).into_iter().map(|it| it.asset).collect(),
            risks: if change == Touch::Downstream { Vec::new() } else { self.risks(pair, after) },
            columns,
            breaks,
            failure,
            needs_full_refresh,
            change,
        }
    }

    /// A reader in the project may have left along with what it read, or turned to something else.
    fn still_reads(&self, reader: &AssetId, model: &AssetId) -> bool {
        let (base, head) = (&self.base.graph, &self.head.graph);
        let Some(old) = base.get(reader).filter(|it| it.tool == Tool::Dbt) else { return true };
        head.get(reader).is_some_and(|new| {
            // dbt has not looked at one that reads the table as a source, or from another project.
            let is_unseen =
                base.project_of(reader) != base.project_of(model) || !base.feeds(model, reader);
            head.feeds(model, reader) || is_unseen && old.definition == new.definition
        })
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
}

/// What production should hold afterwards, if the table changes.
fn planned(asset: &Asset, model: &ModelChange, measured: &Measured) -> Option<PlannedTable> {
    let changes = measured.diffs.get(&asset.id).is_none_or(|it| it.rows_changed() > 0)
        || !model.columns.is_empty()
        || model.change == Touch::Moved;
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
        checksum: None,
        history: 0,
    })
}
