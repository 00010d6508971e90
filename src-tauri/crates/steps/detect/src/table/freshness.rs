//! The age of the newest row, against how regularly rows have come.

use std::collections::BTreeMap;

use countersign_base::{Result, words};
use countersign_graph::AssetKind;
use countersign_sql::time::{self, DAY, HOUR};
use countersign_warehouses::TypeClass;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::{LearnedState, Table, TimeRole, scan::Scan, volume};
use crate::{CheckKind, CheckResult, CheckStatus};

/// A load may run this late.
const SLACK: i64 = 2 * HOUR;
/// A table that has been still for this long is an archive or a lookup, and no feed.
const DORMANT: i64 = 7 * DAY;

/// Loads that are further apart are no schedule.
const LONGEST_SCHEDULE: i64 = 35 * DAY;

const WEEKS_LEARNT: i64 = 8;
/// With less history, one outage looks like a day off.
const DAYS_TO_SETTLE: i64 = 21;
const BUSY_DAY_ROWS: i64 = 25;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cadence {
    /// The longest usual spell without rows, less its days off. None when rows do not come regularly.
    longest_gap: Option<i64>,
    /// The weekdays on which rows are not due, one bit each.
    days_off: u8,
    /// The least and the greatest age at a healthy check.
    ages: Option<(i64, i64)>,
    /// The hours of the day at which it was seen healthy, one bit each.
    hours_seen: u32,
    /// It was learnt from so few days that each new one should be learnt from too.
    pub is_young: bool,
    /// Rows by hour since the epoch, for a table whose only time is overwritten by each update.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    updates: BTreeMap<i64, i64>,
}

impl Cadence {
    /// `hours` holds each hour since the epoch that had rows, in order, with their number.
    pub fn learn(&mut self, hours: &[(i64, i64)]) {
        let newest = hours.last().map_or(0, |(hour, _)| *hour);
        let mut days: BTreeMap<i64, i64> = BTreeMap::new();
        for (hour, rows) in hours.iter().filter(|(hour, _)| newest - hour <= WEEKS_LEARNT * 7 * 24)
        {
            *days.entry(hour.div_euclid(24)).or_default() += rows;
        }
        let span = days.keys().next().copied().unwrap_or_default()..=newest.div_euclid(24);
        self.is_young = span.end() - span.start() + 1 < DAYS_TO_SETTLE;
        let is_due = |weekday: &i64| {
            let seen: Vec<bool> = span
                .clone()
                .filter(|day| day.rem_euclid(7) == *weekday)
                .map(|day| days.contains_key(&day))
                .collect();
            seen.iter().filter(|had_rows| **had_rows).count() * 2 > seen.len()
        };
        // A thin table has empty days by chance. In a busy one they were outages, and teach nothing.
        let is_busy = days.values().filter(|rows| **rows >= BUSY_DAY_ROWS).count() * 2 > days.len();
        let due: Vec<i64> = (0..7).filter(|weekday| is_busy && is_due(weekday)).collect();
        self.days_off = (0..7)
            .filter(|weekday| !due.is_empty() && !due.contains(weekday))
            .map(|weekday| 1 << weekday)
            .sum();
        let spells = hours
            .windows(2)
            .map(|pair| (pair[0].0, pair[1].0))
            .filter(|(from, _)| span.contains(&from.div_euclid(24)));
        let is_usual = |(from, to): &(i64, i64)| {
            (from.div_euclid(24) + 1..to.div_euclid(24))
                .all(|day| !due.contains(&day.rem_euclid(7)))
        };
        let longest = spells
            .filter(is_usual)
            .map(|(from, to)| (to - from) * HOUR - self.time_off(from * HOUR, to * HOUR))
            .max();
        self.longest_gap =
            longest.filter(|gap| days.len() >= 7 && *gap <= 7 * DAY).or_else(|| schedule(hours));
    }

    /// How long it may be still before it is taken for an archive.
    fn dormant_after(&self) -> i64 {
        DORMANT.max(self.longest_gap.unwrap_or_default())
    }

    /// The whole days off that begin between two moments, in seconds.
    fn time_off(&self, from: i64, to: i64) -> i64 {
        let days = from.div_euclid(DAY) + 1..=to.div_euclid(DAY);
        days.filter(|day| self.days_off & (1 << day.rem_euclid(7)) != 0).count() as i64 * DAY
    }

    fn max_age(&self, is_live_feed: bool) -> Option<i64> {
        let (gap, (least, greatest)) = self.longest_gap.zip(self.ages)?;
        // Rows that trickle in may still be loaded once a night, so a day is allowed until checks
        // around the clock have shown otherwise.
        let lag = if least < DAY / 2 || gap > DORMANT { 0 } else { least };
        let daily = match is_live_feed && gap <= SLACK && lag == 0 {
            true => DAY,
            false => lag + gap.max(DAY) + SLACK,
        };
        let is_seen_all_day = self.hours_seen.count_ones() == 24 && gap <= DORMANT;
        Some(if is_seen_all_day { daily.min((3 * greatest).max(gap + SLACK)) } else { daily })
    }

    fn record(&mut self, age: i64, now: Timestamp) {
        self.ages = Some(self.ages.map_or((age, age), |(low, high)| (low.min(age), high.max(age))));
        self.hours_seen |= 1 << (now.as_second().rem_euclid(DAY) / HOUR);
    }
}

/// The longest wait for a load that comes each fortnight or month, with two days for a weekend.
fn schedule(hours: &[(i64, i64)]) -> Option<i64> {
    let gaps = hours.windows(2).rev().map(|pair| (pair[1].0 - pair[0].0) * HOUR);
    let gaps: Vec<i64> = gaps.filter(|gap| *gap > 2 * DAY).take(6).collect();
    let (shortest, longest) = (*gaps.iter().min()?, *gaps.iter().max()?);
    let is_regular = gaps.len() >= 3 && shortest > DORMANT && longest - shortest <= 7 * DAY;
    (is_regular && longest <= LONGEST_SCHEDULE).then_some(longest + 2 * DAY)
}

/// The whole days between two moments on which the calendar excuses a load, in seconds.
fn days_excused(table: &Table<'_>, learned: &LearnedState, from: Timestamp) -> i64 {
    let date = |day: Timestamp| TimeZone::UTC.to_datetime(day).date();
    let country = learned.volume.country();
    let is_holiday = |day: Timestamp| country.is_some_and(|it| it.is_holiday(date(day)));
    // A feed rests on holidays if it has before, or else if it rests on weekends.
    let past = || learned.volume.values().rev().filter(|(day, _)| is_holiday(*day) && *day < from);
    let rests = learned.cadence.days_off != 0 || past().take(10).any(|(_, rows)| rows == 0.0);
    let is_excused = |day: &Timestamp| {
        let is_off = learned.cadence.time_off(day.as_second() - 1, day.as_second()) > 0;
        !is_off
            && ((rests && is_holiday(*day))
                || table.calendar.events_on(date(*day)).any(|it| it.may_fall))
    };
    let days = volume::days(time::shifted(volume::day_of(from), DAY), table.now);
    days.take(366).filter(is_excused).count() as i64 * DAY
}

/// Learns when rows are due from a time such as `_fivetran_synced`, once a day. An update erases
/// the row's earlier time, so the hours that were seen before are kept.
pub(super) async fn learn_from_updates(
    table: &Table<'_>,
    learned: &mut LearnedState,
    scan: &Scan,
) -> Result<()> {
    let (Some(clock), None, Some(newest)) = (&learned.clock, &learned.arrival, scan.newest) else {
        return Ok(());
    };
    let (cadence, newest) = (&mut learned.cadence, newest.as_second().div_euclid(HOUR));
    let oldest = newest - WEEKS_LEARNT * 7 * 24;
    let last = cadence.updates.last_key_value().map(|(hour, _)| hour.div_euclid(24));
    cadence.updates.entry(newest).or_insert(1);
    let Some(start) =
        time::from_epoch(Some(oldest * HOUR)).filter(|_| last < Some(newest.div_euclid(24)))
    else {
        return Ok(());
    };
    let sql = format!(
        "select floor({} / {HOUR}), count(*) from {} where {} group by 1",
        table.seconds(clock),
        table.name_in_sql(),
        table.within(clock, start, table.now)
    );
    for hour in table.warehouse.query(&sql).await?.rows {
        let rows = cadence.updates.entry(hour.count(0)).or_default();
        *rows = hour.count(1).max(*rows);
    }
    cadence.updates = cadence.updates.split_off(&oldest);
    cadence.learn(&Vec::from_iter(cadence.updates.clone()));
    Ok(())
}

pub(super) fn check(table: &Table<'_>, learned: &mut LearnedState, scan: &Scan) -> CheckResult {
    let (asset, name) = (table.asset, &table.asset.name);
    let result = CheckResult::new(CheckKind::Freshness, &asset.id, "");
    let ruled = table.rules_of(CheckKind::Freshness).find_map(|rule| rule.max_age_hours);
    let declared = ruled.map(|hours| (hours * HOUR as f64) as i64);
    let declared = declared.or_else(|| asset.dbt.as_ref()?.stale_after_seconds);
    let Some(clock) = learned.clock.as_ref().and_then(|clock| table.shape.column(clock)) else {
        let status = if ruled.is_some() { CheckStatus::Unknown } else { CheckStatus::NotCovered };
        return result.is(
            status,
            format!("Could not check how fresh {name} is: it has no column of times."),
        );
    };
    let Some(newest) = scan.newest.or(learned.latest.newest) else {
        return result
            .is(CheckStatus::NotCovered, format!("{name} has no row to tell its age by."));
    };
    let covers = if clock.class == TypeClass::Date { DAY } else { 0 };
    let age = (table.now.as_second() - newest.as_second() - covers).max(0);
    let finding = format!("The newest row of {name} is {} old", words::duration(age));

    let excused = days_excused(table, learned, newest);
    let cadence = &mut learned.cadence;
    let is_live_feed =
        asset.kind == AssetKind::Source && TimeRole::of(asset, &clock.name) == TimeRole::Load;
    let is_dormant = cadence.ages.map_or(age, |ages| ages.0.min(age)) > cadence.dormant_after();
    if declared.or(cadence.longest_gap).is_none() {
        let summary = format!(
            "{finding}. Its rows have not come regularly, and no rule says when they are due."
        );
        return result.is(CheckStatus::NotCovered, summary);
    }
    // A loader's own stamp cannot lag behind the load, so the first look can judge it.
    if asset.kind == AssetKind::Source && !is_dormant && clock.name.to_lowercase().contains("sync")
    {
        cadence.ages.get_or_insert((0, 0));
    }
    if declared.is_none() && is_dormant {
        return result.is(CheckStatus::Warned, format!("{finding}, so it is not loading."));
    }
    let time_off = cadence.time_off(newest.as_second(), table.now.as_second()) + excused;
    let max_age = declared.or_else(|| Some(cadence.max_age(is_live_feed)? + time_off));
    if let Some(max_age) = max_age.filter(|max_age| age > *max_age) {
        let summary = format!("{finding}; it should be under {}.", words::duration(max_age));
        let result = result.is(CheckStatus::Failed, summary);
        return CheckResult { fingerprint: newest.to_string(), ..result };
    }
    cadence.record((age - time_off).max(0), table.now);
    let status =
        if max_age.is_some() || age < DAY { CheckStatus::Passed } else { CheckStatus::Learning };
    result.is(status, format!("{finding}."))
}
