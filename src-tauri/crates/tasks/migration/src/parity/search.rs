//! Narrows differing checksums down to keys.
//!
//! A row's bucket is the first hex digits of its key's hash. Each level takes more digits, within
//! all the buckets that differed, in one query for each side.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::{Result, words};
use countersign_warehouses::Row;
use jiff::{SignedDuration, civil::DateTime};

use super::{
    MAX_KEYS,
    canonical::HASH_DIGITS,
    columns::{Form, Pair},
    scan::{Scanner, Table, cell},
};
use crate::{DifferingKey, KeyDifference, kind::Kind};

const FIRST_DIGITS: u32 = 2;
/// A bucket of this size is not split again: that would fetch as many rows as it has.
const SMALL_BUCKET: i64 = 16;
/// A level takes two digits for one only if it fetches no more rows than this.
const MAX_LEVEL_ROWS: usize = 8192;
/// Enough to pass the limit when most rows differ.
const SAMPLE_KEYS: i64 = MAX_KEYS as i64 * 3 / 2;

pub(super) struct Search<'a> {
    /// The key, or every column when there is none.
    pub identity: &'a [&'a Pair],
    pub has_key: bool,
    pub columns: &'a [Pair],
    /// Of the larger side.
    pub rows: i64,
}

pub(super) struct Found {
    pub differences: Vec<Difference>,
    pub is_cut: bool,
}

pub(super) struct Difference {
    pub key: DifferingKey,
    /// How many rows have the key in the source, and in the target.
    pub rows: [i64; 2],
}

/// The buckets of one level whose counts or checksums differ.
pub(super) struct Level {
    digits: u32,
    pub differing: Vec<u64>,
    pub compared: usize,
}

/// Which rows a query looks at.
enum Within<'a> {
    Table,
    Buckets(&'a Level),
    /// Hashes are spread evenly, so those below a bound are a sample, and the same on each side.
    Below(u64),
}

/// What one side holds under one key.
struct Entry {
    rows: i64,
    checksum: String,
    /// A checksum for each column, with commas between.
    columns: String,
    key: Vec<Option<String>>,
}

impl Search<'_> {
    pub async fn first_level(&self, scanner: &mut Scanner<'_>) -> Result<Level> {
        self.level(scanner, &Within::Table, FIRST_DIGITS).await
    }

    pub async fn narrow(&self, scanner: &mut Scanner<'_>, mut level: Level) -> Result<Found> {
        if level.differing.len() == level.compared && self.rows > SAMPLE_KEYS {
            let bound =
                (1 << (4 * HASH_DIGITS)) / self.rows.unsigned_abs() * SAMPLE_KEYS.unsigned_abs();
            let sample = self.keys(scanner, &Within::Below(bound)).await?;
            if sample.is_cut {
                return Ok(sample);
            }
        }
        let mut is_cut = false;
        // By the size to expect, for a bucket with one much repeated key would never get small.
        while self.bucket_size(level.digits) > SMALL_BUCKET && !level.differing.is_empty() {
            let (job, name) = (scanner.sides.job, &scanner.table.name);
            let buckets = words::count(level.differing.len(), "bucket");
            job.report(format!("Narrowing down {buckets} of {name}"));
            let takes_two = self.bucket_size(level.digits + 1) > SMALL_BUCKET
                && level.differing.len() * 256 <= MAX_LEVEL_ROWS;
            let digits = level.digits + if takes_two { 2 } else { 1 };
            level = self.level(scanner, &Within::Buckets(&level), digits).await?;
            // Each of them holds a differing key.
            is_cut |= level.differing.len() > MAX_KEYS;
            level.differing.truncate(MAX_KEYS);
        }
        if level.differing.is_empty() {
            return Ok(Found { differences: Vec::new(), is_cut });
        }
        let found = self.keys(scanner, &Within::Buckets(&level)).await?;
        Ok(Found { is_cut: is_cut || found.is_cut, ..found })
    }

    fn bucket_size(&self, digits: u32) -> i64 {
        self.rows.checked_shr(4 * digits).unwrap_or_default()
    }

    async fn level(
        &self,
        scanner: &mut Scanner<'_>,
        within: &Within<'_>,
        digits: u32,
    ) -> Result<Level> {
        let answers = scanner.both(|table| {
            let bucket = table.sql.0.hash_number(&self.key_hash(table), digits);
            format!(
                "select bucket, count(*), {} from (\
                 select {bucket} as bucket, {} as row_hash from {}{}) as hashed group by bucket",
                table.sql.checksum("row_hash"),
                table.hash(self.columns),
                table.source,
                self.filter(table, within),
            )
        });
        let read = |rows: Vec<Row>| -> Result<BTreeMap<u64, (i64, String)>> {
            rows.iter().map(|row| Ok((cell(row, 0)?, (cell(row, 1)?, cell(row, 2)?)))).collect()
        };
        let [ours, theirs] = answers.await?.map(read);
        let (ours, theirs) = (ours?, theirs?);
        let buckets: BTreeSet<u64> = ours.keys().chain(theirs.keys()).copied().collect();
        let differing = buckets.iter().copied().filter(|it| ours.get(it) != theirs.get(it));
        Ok(Level { digits, differing: differing.collect(), compared: buckets.len() })
    }

    async fn keys(&self, scanner: &mut Scanner<'_>, within: &Within<'_>) -> Result<Found> {
        scanner.sides.job.report(format!("Finding the rows of {} that differ", scanner.table.name));
        let answers = scanner.both(|table| self.keys_sql(table, within)).await?;
        let [ours, theirs] = answers.map(|rows| -> Result<BTreeMap<String, Entry>> {
            rows.iter().map(|row| Ok((cell(row, 0)?, self.entry(row)?))).collect()
        });
        let (ours, theirs) = (ours?, theirs?);
        let hashes: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        let differences =
            hashes.into_iter().filter_map(|it| self.difference(ours.get(it), theirs.get(it)));
        let mut differences: Vec<_> = differences.take(MAX_KEYS + 1).collect();
        let is_cut = differences.len() > MAX_KEYS;
        differences.truncate(MAX_KEYS);
        Ok(Found { differences, is_cut })
    }

    /// One row for each key, however many rows have it.
    fn keys_sql(&self, table: &Table, within: &Within) -> String {
        let sql = table.sql;
        let mut inner = vec![
            format!("{} as key_hash", self.key_hash(table)),
            format!("{} as row_hash", table.hash(self.columns)),
        ];
        let (mut checksums, mut shown) = (Vec::new(), String::new());
        if self.has_key {
            for (at, pair) in self.columns.iter().enumerate() {
                inner.push(format!("{} as hash_{at}", table.hash([pair])));
                checksums.push(sql.checksum(&format!("hash_{at}")));
            }
            for (at, pair) in self.identity.iter().enumerate() {
                let value = sql.shown(&table.value(pair), &pair.on(table.side).kind, &pair.form);
                inner.push(format!("{value} as key_{at}"));
                shown += &format!(", min(key_{at})");
            }
        }
        format!(
            "select key_hash, count(*), {}, {}{shown} from (select {} from {}{}) as hashed \
             group by key_hash",
            sql.checksum("row_hash"),
            sql.joined(&checksums),
            inner.join(", "),
            table.source,
            self.filter(table, within),
        )
    }

    fn key_hash(&self, table: &Table) -> String {
        table.hash(self.identity.iter().copied())
    }

    fn filter(&self, table: &Table, within: &Within) -> String {
        let first = |digits| table.sql.0.hash_number(&self.key_hash(table), digits);
        match within {
            Within::Table => String::new(),
            Within::Buckets(Level { digits, differing, .. }) => {
                let buckets = Vec::from_iter(differing.iter().map(u64::to_string));
                format!(" where {} in ({})", first(*digits), buckets.join(", "))
            }
            Within::Below(bound) => format!(" where {} < {bound}", first(HASH_DIGITS)),
        }
    }

    fn entry(&self, row: &Row) -> Result<Entry> {
        let values = self.identity.iter().zip(row.0.iter().skip(4));
        let key =
            values.map(|(pair, value)| value.as_deref().map(|it| readable(pair, it))).collect();
        Ok(Entry { rows: cell(row, 1)?, checksum: cell(row, 2)?, columns: cell(row, 3)?, key })
    }

    fn difference(&self, ours: Option<&Entry>, theirs: Option<&Entry>) -> Option<Difference> {
        let (kind, columns) = match (ours, theirs) {
            (_, None) => (KeyDifference::Missing, Vec::new()),
            (None, _) => (KeyDifference::Surplus, Vec::new()),
            // Every column's checksum differs then, which says nothing.
            (Some(ours), Some(theirs)) if ours.rows != theirs.rows => {
                (KeyDifference::Changed, Vec::new())
            }
            (Some(ours), Some(theirs)) if ours.checksum == theirs.checksum => return None,
            (Some(ours), Some(theirs)) => {
                let checksums = ours.columns.split(',').zip(theirs.columns.split(','));
                let changed = self.columns.iter().zip(checksums).filter(|(_, (a, b))| a != b);
                (KeyDifference::Changed, changed.map(|(pair, _)| pair.name().to_owned()).collect())
            }
        };
        let key = DifferingKey { key: ours.or(theirs)?.key.clone(), kind, columns };
        Some(Difference { key, rows: [ours, theirs].map(|it| it.map_or(0, |entry| entry.rows)) })
    }
}

fn readable(pair: &Pair, value: &str) -> String {
    let time = || {
        let since_1970 = SignedDuration::from_micros(value.parse().ok()?);
        DateTime::constant(1970, 1, 1, 0, 0, 0, 0).checked_add(since_1970).ok()
    };
    let Some(time) = time().filter(|_| pair.form == Form::Instant) else { return value.to_owned() };
    let format = match (&pair.from.kind, &pair.to.kind) {
        (Kind::Date, Kind::Date) => "%Y-%m-%d",
        (Kind::Timestamp { is_zoned: true }, _) => "%Y-%m-%d %H:%M:%S%.f+00",
        _ => "%Y-%m-%d %H:%M:%S%.f",
    };
    time.strftime(format).to_string()
}
