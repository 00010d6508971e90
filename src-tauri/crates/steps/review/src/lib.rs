//! Compares two versions of the dbt project: what changes, what that breaks, and what is risky.
//!
//! Both sides are measured as full builds over today's sources, so the state of the real tables,
//! and any fault in them, says nothing about the change.

mod columns;
mod markdown;
mod measure;
mod next_run;
mod reach;
mod report;
mod risks;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use countersign_base::{Job, Result};
use countersign_dbt::Compiled;
use countersign_graph::{Asset, AssetId, AssetKind, Graph, Tool};
use countersign_repair::{FileChange, WatchedMetric};
use countersign_warehouses::Warehouse;
use jiff::Timestamp;

use self::measure::{Measure, Measured};

pub use report::*;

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
    pub now: Timestamp,
    pub job: &'a Job,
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

impl ChangeReview {
    /// For a head that dbt cannot compile, of which nothing more can be told.
    pub fn cut_short(
        [base, head]: [String; 2],
        files: &[FileChange],
        verdict: ChangeVerdict,
        why: String,
    ) -> Self {
        let (models, broken, broken_metrics, metrics, owners) = Default::default();
        let (files, unknown) = (files.iter().map(FileChange::view).collect(), vec![why]);
        Self {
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
            signed_fix: None,
        }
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
    pub async fn review(&self) -> Result<ChangeReview> {
        let pairs = self.pairs();
        let mut unknown = self.unread_files();
        let measured = self.measure(&pairs, &mut unknown).await?;
        let models: Vec<_> = pairs.iter().map(|pair| self.compare(*pair, &measured)).collect();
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
        } else if edited.flat_map(|model| &model.risks).any(|risk| risk.is_new) {
            ChangeVerdict::Risky
        } else {
            ChangeVerdict::Safe
        };
        Ok(ChangeReview {
            base: self.base.name.clone(),
            head: self.head.name.clone(),
            files: self.files.iter().map(FileChange::view).collect(),
            owners: owners.into_iter().collect(),
            metrics: measured.metrics,
            broken_metrics: measured.broken_metrics,
            verdict,
            models,
            broken,
            unknown,
            signed_fix: None,
        })
    }

    /// Parents first, and the removed ones last.
    fn pairs(&self) -> Vec<Pair<'a>> {
        let (base, head) = (self.base, self.head);
        let is_compared =
            |asset: &&Asset| [base, head].iter().any(|side| side.compiled.contains_key(&asset.id));
        let ids = || base.compiled.keys().chain(head.compiled.keys());
        let kept = head.graph.with_descendants(ids()).into_iter().filter(is_compared);
        let removed =
            base.graph.assets().filter(is_compared).filter(|it| head.graph.get(&it.id).is_none());
        let pair = |either: &'a Asset| Pair {
            old: base.graph.get(&either.id),
            new: head.graph.get(&either.id),
            either,
        };
        kept.chain(removed).map(pair).collect()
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
            rows_before: before.map(|it| it.rows),
            rows_after: after.map(|it| it.rows),
            rows_changed: measured.changed_rows.get(id).copied(),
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
                    && settings(old) == settings(new)
                    && compiled(self.base) == compiled(self.head);
                if is_same { Touch::Downstream } else { Touch::Edited }
            }
        }
    }

    /// Seeds and snapshots have no query that could stand in for them.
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
        let is_changed =
            |asset: &&Asset| asset.path.iter().any(is_in_the_diff) || is_reconfigured(asset);
        let is_stored =
            |asset: &&Asset| matches!(asset.kind, AssetKind::Seed | AssetKind::Snapshot);
        let stored = self.base.graph.assets().filter(is_stored).filter(is_changed);
        let stored = stored.map(|it| {
            format!("{} is a seed or a snapshot, whose new rows cannot be rehearsed.", it.name)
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
