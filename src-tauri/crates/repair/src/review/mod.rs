//! Compares two versions of the dbt project: what changes, what that breaks, and what is risky.
//!
//! Both sides are measured as full builds over today's sources, so the state of the real tables,
//! and any fault in them, says nothing about the change.

mod columns;
mod markdown;
mod measure;
mod reach;
mod report;
mod risks;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use countersign_base::{Job, Result};
use countersign_connectors::{dbt::Compiled, warehouse::Warehouse};
use countersign_graph::{Asset, AssetId, AssetKind, Graph};
use jiff::Timestamp;
pub use report::*;

use self::measure::{Measure, Measured};
use crate::{FileChange, WatchedMetric};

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
    /// Or why there is none.
    pub warehouse: Result<&'a dyn Warehouse>,
    pub metrics: &'a [WatchedMetric],
    pub now: Timestamp,
    pub job: &'a Job,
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
        let verdict = if !broken.is_empty() || models.iter().any(|it| it.failure.is_some()) {
            ChangeVerdict::Breaking
        } else if !unknown.is_empty() {
            ChangeVerdict::Unknown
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
            verdict,
            models,
            broken,
            unknown,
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
        let graph = if pair.old.is_some() { &self.base.graph } else { &self.head.graph };
        ModelChange {
            asset: pair.either.summary(),
            parents_added: parents(pair.new, pair.old, &self.head.graph),
            parents_removed: parents(pair.old, pair.new, &self.base.graph),
            columns: self.column_changes(pair, before.zip(after), measured),
            rows_before: before.map(|it| it.rows),
            rows_after: after.map(|it| it.rows),
            breaks: match change {
                _ if failure.is_some() => reach::all_fed_by(graph, id),
                Touch::Removed | Touch::Moved => reach::readers_of(graph, id, None, false),
                _ => Vec::new(),
            },
            reaches: reach::all_fed_by(graph, id).into_iter().map(|it| it.asset).collect(),
            risks: if change == Touch::Downstream { Vec::new() } else { self.risks(pair, after) },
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
        let is_changed =
            |asset: &&Asset| self.files.iter().any(|it| asset.path.as_ref() == Some(&it.path));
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
