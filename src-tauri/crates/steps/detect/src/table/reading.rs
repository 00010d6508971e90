//! How little of a table must be read to know what a scan of all of it would find.

use countersign_base::{Digest, Result};
use countersign_warehouses::WriteMarker;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    Key, LearnedState, Table,
    scan::{Measures, Scan},
    tail::{Plan, Settled, Tail},
    volume,
};

/// A check that comes a little early, as a daily one does, is still in time for the sweep.
const SWEEP_EARLY: f64 = 0.95;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// The warehouse's metadata shows no write.
    Unchanged,
    /// A view that passes on its parent's rows, which have been read.
    ThroughParent,
    /// From the watermark on.
    NewRows,
    #[default]
    Sweep,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LastRead {
    pub at: Timestamp,
    pub extent: Extent,
    /// How many it has read, if only from the watermark on.
    pub tail_rows: Option<i64>,
    pub scan: Scan,
    pub mark: ReadPosition,
    stamp: Option<WriteMarker>,
    /// What it was read for: the rules, the declared keys and the window.
    terms: Digest,
    /// The stamp's version at the sweep.
    swept_version: String,
    settled: Option<Settled>,
    /// At its sweep, the view had just what its parent's scan promised.
    mirrors_parent: bool,
}

/// The state that a table was read in. Whoever else reads the table can tell by it what has changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadPosition {
    /// Differs after each sweep. Until then, rows have only been added.
    pub sweep: Digest,
    pub swept_at: Timestamp,
    pub version: String,
    /// The column and the moment from which rows have been added.
    pub tail: Option<(String, Timestamp)>,
}

impl Table<'_> {
    /// The last read, if nothing but added rows can have outdated it.
    fn last_read<'m>(&self, learned: &'m LearnedState) -> Option<&'m LastRead> {
        let last = learned
            .last_read
            .as_ref()
            .filter(|it| it.at <= self.now && it.terms == self.terms(learned))?;
        let (then, now) = last.stamp.as_ref().zip(self.stamp.as_ref())?;
        let age = self.now.duration_since(last.mark.swept_at).as_secs_f64();
        // A view may go by the clock, and a probe sees no update.
        let may_differ =
            now.version != last.swept_version || self.shape.is_view || self.shape.stamp.is_none();
        let is_due = self.sweep_seconds == 0
            || (may_differ && age >= self.sweep_seconds as f64 * SWEEP_EARLY);
        (then.epoch == now.epoch && !is_due).then_some(last)
    }

    pub(super) fn is_unchanged(&self, learned: &LearnedState) -> bool {
        self.last_read(learned)
            .is_some_and(|last| last.stamp == self.stamp && !last.scan.has_future_rows)
    }

    fn terms(&self, learned: &LearnedState) -> Digest {
        let declared =
            (self.asset.dbt.as_ref().map(|dbt| &dbt.keys), &self.shape.keys, &self.shape.columns);
        let terms = (
            self.rules,
            self.scan_rule,
            &self.features,
            &self.hints,
            declared,
            self.window_start(learned),
        );
        Digest::of(format!("{terms:?}"))
    }

    /// `days` must be counted, and are in order.
    pub(super) async fn read(
        &self,
        learned: &LearnedState,
        keys: &[Key],
        days: &[Timestamp],
        is_learning: bool,
    ) -> Result<LastRead> {
        let days = &volume::with_newest_days(self, learned, days);
        if !is_learning {
            if let Some(read) = self.read_through_parent(learned, keys, days) {
                return Ok(read);
            }
            if let Some(last) = self.last_read(learned)
                && let Some(read) = self.read_from(last, learned, keys, days).await?
            {
                return Ok(read);
            }
        }
        self.sweep(learned, keys, days).await
    }

    async fn read_from(
        &self,
        last: &LastRead,
        learned: &LearnedState,
        keys: &[Key],
        days: &[Timestamp],
    ) -> Result<Option<LastRead>> {
        if keys.iter().any(|key| last.scan.surplus_of(&key.columns).is_none()) {
            return Ok(None);
        }
        let read = |extent, scan, tail_rows| LastRead {
            at: self.now,
            extent,
            tail_rows,
            scan,
            mark: ReadPosition { version: self.version(), ..last.mark.clone() },
            stamp: self.stamp.clone(),
            ..last.clone()
        };
        if self.is_unchanged(learned) && days.iter().all(|day| last.scan.rows_on(*day).is_some()) {
            return Ok(Some(read(Extent::Unchanged, last.scan.clone(), None)));
        }
        let inserted = |stamp: &Option<WriteMarker>| stamp.as_ref()?.inserted;
        let has_grown = inserted(&self.stamp) > inserted(&last.stamp) || self.stamp == last.stamp;
        let Some((settled, arrival)) =
            last.settled.as_ref().zip(learned.arrival.as_deref()).filter(|_| has_grown)
        else {
            return Ok(None);
        };
        let tail = Tail { table: self, learned, settled, arrival, before: &last.scan };
        Ok(tail.scan(keys, days).await?.map(|(scan, rows)| read(Extent::NewRows, scan, Some(rows))))
    }

    fn read_through_parent(
        &self,
        learned: &LearnedState,
        keys: &[Key],
        days: &[Timestamp],
    ) -> Option<LastRead> {
        let parent = self.parent.as_ref()?;
        let terms = self.terms(learned);
        let last =
            learned.last_read.as_ref().filter(|it| it.mirrors_parent && it.terms == terms)?;
        let definition = self.shape.stamp.as_ref()?;
        let theirs = parent
            .learned
            .last_read
            .as_ref()
            .filter(|_| learned.definition.as_ref() == Some(definition))?;
        let tail = theirs.mark.tail.as_ref().zip(learned.arrival.clone());
        Some(LastRead {
            at: self.now,
            extent: Extent::ThroughParent,
            tail_rows: theirs.tail_rows,
            scan: parent.scan_for(self, learned, keys, days)?,
            mark: ReadPosition {
                tail: tail.map(|((_, start), own)| (own, *start)),
                ..theirs.mark.clone()
            },
            // Should it have to be read by itself, that starts with a sweep.
            stamp: None,
            settled: None,
            ..last.clone()
        })
    }

    async fn sweep(
        &self,
        learned: &LearnedState,
        keys: &[Key],
        days: &[Timestamp],
    ) -> Result<LastRead> {
        let (mut measures, plan) = (Measures::new(self), Plan::of(self, learned, keys));
        measures.scan(learned, keys, days);
        plan.iter().for_each(|plan| plan.ask(&mut measures));
        let mut answer = measures.ask(&self.rows_in_sql(learned)).await?;
        let scan = answer.scan(self, learned, keys, days);
        let settled = plan.and_then(|plan| plan.settle(&mut answer, &scan.counts));
        let promised =
            self.parent.as_ref().and_then(|parent| parent.scan_for(self, learned, &[], &[]));
        let before = learned.last_read.as_ref().map(|it| &it.mark.sweep);
        Ok(LastRead {
            at: self.now,
            extent: Extent::Sweep,
            tail_rows: None,
            mirrors_parent: promised
                .is_some_and(|it| it.counts == scan.counts && it.newest == scan.newest),
            scan,
            mark: ReadPosition {
                sweep: Digest::of(format!("{:?}", (before, self.now, &self.stamp))),
                swept_at: self.now,
                version: self.version(),
                tail: learned.arrival.clone().zip(settled.as_ref().map(|it| it.watermark)),
            },
            stamp: self.stamp.clone(),
            terms: self.terms(learned),
            swept_version: self.version(),
            settled,
        })
    }

    fn version(&self) -> String {
        self.stamp.as_ref().map(|stamp| stamp.version.clone()).unwrap_or_default()
    }

    /// Stands in for the stamp of a table whose warehouse tells of no writes.
    pub(super) async fn probe(&self) -> Result<WriteMarker> {
        let sql = format!("select count(*) from {}", self.name_in_sql());
        let rows = self.warehouse.query(&sql).await?.into_first().count(0);
        let built = self.built_until.map(|it| it.to_string());
        Ok(WriteMarker {
            epoch: built.unwrap_or_default(),
            version: rows.to_string(),
            inserted: Some(rows),
            shows_updates: false,
        })
    }
}
