//! A metric's buckets, read from the warehouse.

use std::collections::BTreeMap;

use countersign_base::{Code, Error, Result, words};
use countersign_baseline::Grain;
use countersign_sql::{
    Dialect, ensure_expression,
    time::{self, Clock, DAY, HOUR},
};
use countersign_warehouses::{Row, TypeClass, Warehouse};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::Metric;

pub const MAX_SEGMENTS: usize = 200;

/// By segment, and then by the bucket's start.
pub type Readings = BTreeMap<Option<String>, BTreeMap<Timestamp, Reading>>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// None when the aggregate is null, or is not finite.
    pub value: Option<f64>,
    /// The aggregate is NaN or infinite. Unlike null, that never stands for zero.
    pub is_not_finite: bool,
    pub rows: i64,
    pub newest: Timestamp,
}

impl Reading {
    /// A value whose rows are not at hand.
    pub(super) fn bare(start: Timestamp, value: f64) -> Self {
        Self { value: Some(value), is_not_finite: false, rows: 1, newest: start }
    }
}

/// What a segment is called, in SQL. Labels are stored and sent, so email addresses share one.
pub fn segment_label(text: &str) -> String {
    format!(
        "case when {text} like '%_@_%._%' then '(withheld)' else coalesce(nullif({text}, ''), '(blank)') end"
    )
}

/// A metric's expressions, checked and ready to be put in a query.
pub struct Query {
    pub grain: Grain,
    pub zone: TimeZone,
    pub value: String,
    pub time: String,
    pub segment: Option<String>,
    pub filter: Option<String>,
    /// The time is a calendar date, which is already local and says nothing about the hour.
    pub is_date: bool,
    name: String,
    pub clock: Clock,
    dialect: Dialect,
}

impl Query {
    /// `table` is what follows `from`.
    pub async fn prepare(warehouse: &dyn Warehouse, metric: &Metric, table: &str) -> Result<Self> {
        let dialect = warehouse.dialect();
        let bracketed = |field: &str, text: &Option<String>| -> Result<Option<String>> {
            let Some(text) = text.as_deref().map(str::trim) else { return Ok(None) };
            ensure_expression(&format!("The `{field}` of {}", metric.name), text, dialect)?;
            let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let end_of_comment = if text.contains("--") { "\n" } else { "" };
            Ok(Some(if is_word { text.to_owned() } else { format!("({text}{end_of_comment})") }))
        };
        let time = bracketed("time", &metric.time)?.unwrap_or_default();
        let described = warehouse.describe_query(&format!("select {time} from {table}")).await?;
        let class = described.first().map_or(TypeClass::Other, |column| column.class);
        let is_date = class == TypeClass::Date;
        if !class.is_time() || (is_date && metric.grain == Grain::Hour) {
            return Err(Error::new(
                Code::BadConfig,
                format!(
                    "The `time` of {} cannot be split by {}.",
                    metric.name,
                    metric.grain.name()
                ),
                "Name a timestamp column, or a date column for days and weeks.",
            ));
        }
        Ok(Self {
            grain: metric.grain,
            zone: metric.zone()?,
            value: bracketed("value", &metric.value)?.unwrap_or_default(),
            segment: bracketed("by", &metric.by)?,
            filter: bracketed("where", &metric.filter)?,
            time,
            is_date,
            name: metric.name.clone(),
            clock: class.clock(),
            dialect,
        })
    }

    /// Reads the history that a baseline needs.
    pub async fn read(
        &self,
        warehouse: &dyn Warehouse,
        table: &str,
        now: Timestamp,
    ) -> Result<Readings> {
        Ok(self
            .read_since(history_start(self.grain, &self.zone, now), warehouse, table, now)
            .await?
            .0)
    }

    /// Its readings from `start` until now, and whether it has rows that are dated later still.
    pub(super) async fn read_since(
        &self,
        start: Timestamp,
        warehouse: &dyn Warehouse,
        table: &str,
        now: Timestamp,
    ) -> Result<(Readings, bool)> {
        let start = self.dialect.instant(self.clock, self.as_stored(start));
        let filter = self.filter.as_ref().map(|it| format!(" and {it}")).unwrap_or_default();
        let sql = |end| {
            let end = self.dialect.instant(self.clock, end);
            let bucket = format!("case when {} < {end} then {} end", self.time, self.bucket(now));
            self.select(&[self], &bucket, table, &format!("{} >= {start}{filter}", self.time))
        };
        let rows =
            self.until_now(warehouse, now, sql, |row| row.text(0).and(row.integer(3))).await?;
        Ok((self.readings(&rows, 4)?, rows.iter().any(|row| row.text(0).is_none())))
    }

    /// Asks with an end that the warehouse's cache can serve all day. Only if that lets in a row
    /// from the future, by the `newest` time of a result's row, it asks again with the exact one.
    async fn until_now(
        &self,
        warehouse: &dyn Warehouse,
        now: Timestamp,
        sql: impl Fn(Timestamp) -> String,
        newest: impl Fn(&Row) -> Option<i64>,
    ) -> Result<Vec<Row>> {
        let end = self.as_stored(time::shifted(now, 1));
        let lasting = self.dialect.lasting(end);
        let rows = warehouse.query(&sql(lasting)).await?.rows;
        match lasting != end && rows.iter().any(|row| newest(row) >= Some(end.as_second())) {
            true => Ok(warehouse.query(&sql(end)).await?.rows),
            false => Ok(rows),
        }
    }

    /// The start of the oldest bucket that any of the rows which meet `condition` is in.
    pub(super) async fn oldest_bucket(
        &self,
        warehouse: &dyn Warehouse,
        table: &str,
        condition: &str,
    ) -> Result<Option<Timestamp>> {
        // Of the seconds and not of the column, or an index on that would be walked from its start.
        let sql = format!(
            "select min({}) from {table} where {condition}",
            self.dialect.epoch(&self.time)
        );
        let oldest = time::from_epoch(warehouse.query(&sql).await?.into_first().integer(0));
        let oldest = oldest.map(|it| if self.is_date { self.local_midnight(it) } else { it });
        Ok(oldest.map(|it| self.grain.floor(it, &self.zone)))
    }

    /// The condition for the rows of the history that a baseline needs.
    pub fn history(&self, now: Timestamp) -> String {
        self.rows_between(history_start(self.grain, &self.zone, now), time::shifted(now, 1))
    }

    /// Its readings of the rows that meet `condition`, and then those of the others, which differ only in their value.
    pub async fn read_with(
        &self,
        others: &[&Self],
        warehouse: &dyn Warehouse,
        table: &str,
        condition: &str,
        now: Timestamp,
    ) -> Result<Vec<Readings>> {
        let all = [&[self], others].concat();
        let rows =
            warehouse.query(&self.select(&all, &self.bucket(now), table, condition)).await?.rows;
        all.iter().zip(4..).map(|(query, place)| query.readings(&rows, place)).collect()
    }

    fn select(&self, all: &[&Self], bucket: &str, table: &str, condition: &str) -> String {
        format!(
            "select {bucket}, {}, count(*), {}, {}\nfrom {table}\nwhere {condition}\ngroup by 1{}",
            self.label().as_deref().unwrap_or("null"),
            self.dialect.epoch(&format!("max({})", self.time)),
            Vec::from_iter(all.iter().map(|query| query.value.as_str())).join(", "),
            if self.segment.is_some() { ", 2" } else { "" },
        )
    }

    /// The name of a row's segment, in SQL.
    pub fn label(&self) -> Option<String> {
        Some(segment_label(&self.dialect.text(self.segment.as_ref()?)))
    }

    /// The newest row of the last week, whatever the filter. `None` for a metric without one.
    pub async fn table_newest(
        &self,
        warehouse: &dyn Warehouse,
        table: &str,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        if self.filter.is_none() {
            return Ok(None);
        }
        let start = self.dialect.lasting(self.as_stored(time::shifted(now, -7 * DAY)));
        let sql = |end| {
            let newest = self.dialect.epoch(&format!("max({})", self.time));
            format!(
                "select {newest} from {table} where {}",
                self.dialect.within(&self.time, self.clock, start, end)
            )
        };
        let rows = self.until_now(warehouse, now, sql, |row| row.integer(0)).await?;
        let newest = time::from_epoch(rows.first().and_then(|row| row.integer(0)));
        Ok(newest.map(|newest| if self.is_date { self.local_midnight(newest) } else { newest }))
    }

    /// `place` is the column with its value.
    fn readings(&self, rows: &[Row], place: usize) -> Result<Readings> {
        let mut readings = Readings::new();
        for row in rows {
            let Some(start) = time::from_epoch(row.integer(0)) else { continue };
            let start = if self.grain == Grain::Hour { start } else { self.local_midnight(start) };
            let (value, text) = (row.number(place), row.text(place));
            if value.is_none() && text.is_some_and(|text| text.parse::<f64>().is_err()) {
                let message = format!("The `value` of {} is not a number.", self.name);
                return Err(Error::new(
                    Code::BadConfig,
                    message,
                    "Use an aggregate such as sum(amount).",
                ));
            }
            let newest = time::from_epoch(row.integer(3)).unwrap_or(start);
            let newest = if self.is_date { self.local_midnight(newest) } else { newest };
            let is_not_finite = value.is_none() && text.is_some();
            let reading = Reading { value, is_not_finite, rows: row.count(2), newest };
            readings.entry(row.text(1).map(str::to_owned)).or_default().insert(start, reading);
        }
        if readings.len() > MAX_SEGMENTS {
            return Err(Error::new(
                Code::TooLarge,
                format!("{} has {}.", self.name, words::count(readings.len(), "segment")),
                format!("Split it by a column with at most {MAX_SEGMENTS} values."),
            ));
        }
        Ok(readings)
    }

    /// The condition for the metric's rows from `start` up to `end`.
    pub fn rows_between(&self, start: Timestamp, end: Timestamp) -> String {
        let (start, end) = (self.as_stored(start), self.as_stored(end));
        let during = self.dialect.within(&self.time, self.clock, start, end);
        match &self.filter {
            Some(filter) => format!("{during} and {filter}"),
            None => during,
        }
    }

    /// An instant as the time column holds it: a date is local, and a timestamp is UTC.
    pub fn as_stored(&self, time: Timestamp) -> Timestamp {
        let offset = if self.is_date { self.zone.to_offset(time).seconds() } else { 0 };
        time::shifted(time, offset.into())
    }

    /// An hour's start as an instant, so that a repeated local hour is two buckets. A day's or a
    /// week's start as a local date.
    fn bucket(&self, now: Timestamp) -> String {
        if self.grain == Grain::Hour {
            let shift = i64::from(self.zone.to_offset(now).seconds()).rem_euclid(HOUR);
            let seconds = self.dialect.epoch(&self.time);
            return format!("floor(({seconds} + {shift}) / {HOUR}) * {HOUR} - {shift}");
        }
        let zone = self.zone.iana_name().filter(|name| !self.is_date && *name != "UTC");
        let local = self.dialect.wall_clock(&self.time, zone);
        self.dialect.epoch(&self.dialect.truncate(self.grain.name(), &local))
    }

    fn local_midnight(&self, date: Timestamp) -> Timestamp {
        let zoned = TimeZone::UTC.to_datetime(date).date().to_zoned(self.zone.clone());
        zoned.map_or(date, |zoned| zoned.timestamp())
    }
}

pub fn history_start(grain: Grain, zone: &TimeZone, now: Timestamp) -> Timestamp {
    grain.floor(time::shifted(now, -history_seconds(grain)), zone)
}

pub fn history_seconds(grain: Grain) -> i64 {
    DAY * match grain {
        Grain::Hour => 70,
        Grain::Day => 400,
        Grain::Week => 2 * 364,
    }
}
