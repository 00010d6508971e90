//! What a failed check says, in the terms in which it is compared with others.

use std::collections::{HashMap, HashSet};

use countersign_detect::{Bucket, CheckKind, CheckResult, Metric};
use countersign_graph::{Asset, AssetId, Bounds, Direction, Graph};
use countersign_sql::template::Template;
use jiff::Timestamp;

use crate::parts::catalog::assets::upstream_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Category {
    /// A metric, or a day's row count.
    Number,
    /// Something is wrong in some columns, and the rows are as they were.
    Values,
    Copies,
    Missing,
    Stale,
    Unbuilt,
    /// It may be about anything in its table.
    Other,
}

pub(crate) struct Symptom<'s> {
    pub check: &'s CheckResult,
    pub category: Category,
    pub table: Option<&'s Asset>,
    /// Its table, and all that feeds it.
    pub above: HashSet<&'s AssetId>,
    /// A table above it fails in the same way.
    pub is_inherited: bool,
    /// The newest row of a stale table.
    pub stopped_at: Option<Timestamp>,
    /// The kind of check that a dbt test amounts to, and any other's own.
    kind: CheckKind,
    /// The columns that its verdict depends on, in lower case. `None` for any.
    reads: Option<Vec<String>>,
    /// Where its columns end up, by table. No columns stand for all of a table.
    spoils: HashMap<AssetId, Vec<String>>,
}

pub(crate) fn buckets_of(check: &CheckResult) -> &[Bucket] {
    check.deviation.as_ref().map_or(&[], |found| &found.buckets)
}

/// An unusual number, which by itself does not show that anything is at fault.
pub(crate) fn is_a_number(check: &CheckResult) -> bool {
    !buckets_of(check).is_empty()
}

/// Reads a failed check in the light of the lineage and of what else fails.
pub(crate) struct Symptoms<'k> {
    graph: &'k Graph,
    metrics: &'k [Metric],
    /// All that fails now, by table.
    pub failing: HashMap<&'k AssetId, Vec<&'k CheckResult>>,
}

impl<'k> Symptoms<'k> {
    pub fn new(graph: &'k Graph, metrics: &'k [Metric], results: &'k [CheckResult]) -> Self {
        let mut failing = HashMap::<_, Vec<_>>::new();
        for result in results.iter().filter(|result| result.failed()) {
            failing.entry(&result.asset).or_default().push(result);
        }
        Self { graph, metrics, failing }
    }

    pub fn of<'s>(&self, check: &'s CheckResult) -> Symptom<'s>
    where
        'k: 's,
    {
        let table = self.graph.get(&check.asset);
        let kind = self.kind_of(check);
        let category = match kind {
            CheckKind::Metric => Category::Number,
            CheckKind::Volume if check.deviation.is_some() => Category::Number,
            CheckKind::Volume | CheckKind::Completeness | CheckKind::Consistency => {
                Category::Missing
            }
            CheckKind::Unique => Category::Copies,
            CheckKind::Freshness => Category::Stale,
            CheckKind::Run => Category::Unbuilt,
            _ if check.columns.is_empty() => Category::Other,
            _ => Category::Values,
        };
        let mut symptom = Symptom {
            check,
            category,
            table,
            kind,
            above: upstream_of(self.graph, &check.asset),
            is_inherited: false,
            stopped_at: check.fingerprint.parse().ok().filter(|_| category == Category::Stale),
            reads: self.reads(check, kind, table),
            spoils: if category == Category::Values { self.spoils(check) } else { HashMap::new() },
        };
        let parents = symptom.above.iter().filter(|id| ***id != check.asset);
        let mut alike = parents
            .flat_map(|id| self.failing.get(id).into_iter().flatten())
            .filter(|other| self.kind_of(other) == kind);
        symptom.is_inherited = match category {
            Category::Copies | Category::Stale => alike.next().is_some(),
            Category::Values => alike.any(|other| is_spoilt(&self.spoils(other), &symptom)),
            _ => false,
        };
        symptom
    }

    fn kind_of(&self, check: &CheckResult) -> CheckKind {
        let dbt = self.graph.get(&check.asset).and_then(|asset| asset.dbt.as_deref());
        let mut tests = dbt.iter().flat_map(|dbt| &dbt.tests);
        let test = (check.kind == CheckKind::Test)
            .then(|| tests.find(|test| test.name == check.subject())?.kind.as_deref());
        match test.flatten() {
            Some("unique" | "unique_combination_of_columns") => CheckKind::Unique,
            Some("not_null") => CheckKind::Nulls,
            _ => check.kind,
        }
    }

    fn reads(
        &self,
        check: &CheckResult,
        kind: CheckKind,
        table: Option<&Asset>,
    ) -> Option<Vec<String>> {
        let names: Vec<&str> = match kind {
            CheckKind::Metric => {
                let name = check.deviation.as_ref()?.metric.as_ref()?;
                let metric = self.metrics.iter().find(|it| it.name == *name && !it.is_pushed())?;
                let parts = [&metric.value, &metric.time, &metric.by, &metric.filter];
                let tokens = parts.into_iter().flatten().flat_map(|sql| Template::new(sql).tokens);
                tokens.filter_map(|token| token.name()).collect()
            }
            CheckKind::Freshness => {
                let may_be_a_time = |kind: &String| {
                    ["time", "date"].iter().any(|word| kind.to_lowercase().contains(word))
                };
                let columns = table.filter(|it| !it.columns.is_empty())?.columns.iter();
                let times = columns.filter(|it| it.data_type.as_ref().is_none_or(may_be_a_time));
                times.map(|it| it.name.as_str()).collect()
            }
            CheckKind::Volume | CheckKind::Completeness => {
                check.columns.iter().map(String::as_str).collect()
            }
            _ if check.columns.is_empty() => return None,
            _ => check.columns.iter().map(String::as_str).collect(),
        };
        Some(names.into_iter().map(str::to_lowercase).collect())
    }

    fn spoils(&self, check: &CheckResult) -> HashMap<AssetId, Vec<String>> {
        let starts = Vec::from_iter(check.columns.iter().map(|it| (&check.asset, Some(&**it))));
        let hits = self.graph.reach(&starts, Direction::Downstream, Bounds::default()).assets;
        let own = (check.asset.clone(), check.columns.clone());
        hits.into_iter().map(|hit| (hit.asset.id, hit.columns)).chain([own]).collect()
    }
}

fn is_spoilt(spoils: &HashMap<AssetId, Vec<String>>, symptom: &Symptom) -> bool {
    spoils.get(&symptom.check.asset).is_some_and(|columns| {
        let is_read =
            |read: &Vec<String>| columns.iter().any(|it| read.contains(&it.to_lowercase()));
        columns.is_empty() || symptom.reads.as_ref().is_none_or(is_read)
    })
}

impl Symptom<'_> {
    pub fn is_fed_by(&self, table: &AssetId) -> bool {
        self.check.asset == *table || self.above.contains(table)
    }

    /// Whether the two test for the same thing, whether dbt or Countersign does it.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.kind, self.category) == (other.kind, other.category)
    }

    /// Whether its columns bear on what the other check reads.
    pub fn reaches(&self, other: &Self) -> bool {
        is_spoilt(&self.spoils, other)
    }

    pub fn is_of_nulls(&self) -> bool {
        self.kind == CheckKind::Nulls
    }

    pub fn is_born_in_a_join(&self) -> bool {
        self.is_of_nulls()
            && !self.is_inherited
            && self.table.is_some_and(|it| it.parents.len() > 1)
    }

    pub fn has_fewer_rows(&self) -> bool {
        self.kind == CheckKind::Volume && buckets_of(self.check).iter().all(|it| it.change() < 0.0)
    }
}
