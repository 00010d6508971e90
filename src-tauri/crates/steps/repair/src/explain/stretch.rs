//! A stretch of time, and the earlier ones that it is held against.

use countersign_sql::{
    Dialect,
    time::{self, Clock, DAY},
};
use countersign_warehouses::{ColumnShape, TypeClass};
use jiff::{Span, Timestamp, tz::TimeZone};

const WEEK: i64 = 7 * DAY;
const MAX_EARLIER: i64 = 4;

#[derive(Debug, Clone)]
pub(crate) struct Stretch {
    pub start: Timestamp,
    pub end: Timestamp,
    pub zone: TimeZone,
    /// The seconds from each earlier one to the next.
    step: i64,
    earlier: i64,
}

/// What says when a row happened, in SQL.
#[derive(Debug, Clone)]
pub(crate) struct Time {
    pub dialect: Dialect,
    pub sql: String,
    pub clock: Clock,
    /// A date is local already, and has no hour.
    pub is_date: bool,
}

impl Time {
    pub fn of(dialect: Dialect, column: &ColumnShape) -> Self {
        let (clock, is_date) = (column.class.clock(), column.class == TypeClass::Date);
        Self { dialect, sql: dialect.quote_ident(&column.name), clock, is_date }
    }
}

impl Stretch {
    /// Held against the same time of earlier weeks.
    pub fn new(start: Timestamp, end: Timestamp, zone: TimeZone) -> Self {
        // A week with a change of clocks is an hour longer.
        let weeks = (end.duration_since(start).as_secs() - time::HOUR - 1).max(0) / WEEK + 1;
        Self { start, end, zone, step: weeks * WEEK, earlier: MAX_EARLIER }
    }

    /// For a table whose rows begin at `first`. A young one is held against the time just before.
    #[must_use]
    pub fn since(self, first: Timestamp) -> Self {
        let age = self.start.duration_since(first).as_secs();
        let length = self.end.duration_since(self.start).as_secs().max(1);
        // The first rows come some way into their bucket.
        let fitting = |step: i64| ((age + length.min(DAY) * 3 / 4) / step).min(MAX_EARLIER);
        let step = if fitting(self.step) >= 2 { self.step } else { length };
        Self { earlier: fitting(step).max(1), step, ..self }
    }

    /// The flagged one is 0.
    pub fn periods(&self) -> std::ops::RangeInclusive<i64> {
        0..=self.earlier
    }

    pub fn bounds(&self, period: i64) -> [Timestamp; 2] {
        [self.start, self.end].map(|moment| self.earlier_by(moment, period))
    }

    pub fn earlier_by(&self, moment: Timestamp, periods: i64) -> Timestamp {
        let seconds = periods * self.step;
        let days = Span::new().try_days(seconds / DAY).ok().filter(|_| seconds % DAY == 0);
        let local = days.and_then(|days| moment.to_zoned(self.zone.clone()).checked_sub(days).ok());
        local.map_or(time::shifted(moment, -seconds), |local| local.timestamp())
    }

    /// The bounds as the column holds them. For a date, those of the local days that they touch.
    pub fn stored(&self, time: &Time, period: i64) -> [Timestamp; 2] {
        let [start, end] = self.bounds(period);
        let midnight = |moment: Timestamp| {
            let local = moment.as_second() + i64::from(self.zone.to_offset(moment).seconds());
            time::from_epoch(Some(local - local.rem_euclid(DAY))).unwrap_or(moment)
        };
        match time.is_date {
            true => [midnight(start), time::shifted(midnight(time::shifted(end, -1)), DAY)],
            false => [start, end],
        }
    }

    pub fn during(&self, time: &Time, period: i64) -> String {
        let [start, end] = self.stored(time, period);
        time.dialect.within(&time.sql, time.clock, start, end)
    }

    pub fn earlier(&self, time: &Time) -> String {
        let each = self.periods().skip(1).map(|period| self.during(time, period));
        format!("({})", Vec::from_iter(each).join("\n    or "))
    }

    pub fn any(&self, time: &Time) -> String {
        format!("({}\n    or {})", self.during(time, 0), self.earlier(time))
    }

    /// The number of a row's period, in SQL.
    pub fn period(&self, time: &Time) -> String {
        self.by_period(time, |period| period.to_string())
    }

    /// The seconds from the start of a row's period to the row, in SQL.
    pub fn offset(&self, time: &Time) -> String {
        let start =
            self.by_period(time, |period| self.stored(time, period)[0].as_second().to_string());
        format!("({} - {start})", time.dialect.epoch(&time.sql))
    }

    fn by_period(&self, time: &Time, value: impl Fn(i64) -> String) -> String {
        let arms =
            self.periods().map(|it| format!(" when {} then {}", self.during(time, it), value(it)));
        format!("case{} end", String::from_iter(arms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_day_is_its_own_date_also_across_a_change_of_clocks() {
        let at = |text: &str| text.parse::<Timestamp>().unwrap();
        let zone = TimeZone::get("Europe/Berlin").unwrap();
        let day = Stretch::new(at("2026-03-30T22:00:00Z"), at("2026-03-31T22:00:00Z"), zone);
        let column = |data_type: &str| {
            Time::of(Dialect::Postgres, &ColumnShape::new("t".into(), data_type.into()))
        };
        assert_eq!(
            day.stored(&column("date"), 1),
            ["2026-03-24T00:00:00Z", "2026-03-25T00:00:00Z"].map(at)
        );
        assert_eq!(day.stored(&column("timestamp"), 1)[0], at("2026-03-23T23:00:00Z"));

        let young = day.since(at("2026-03-27T06:00:00Z"));
        assert_eq!((young.periods(), young.bounds(1)[0]), (0..=4, at("2026-03-29T22:00:00Z")));
    }
}
