//! The days that are measured, and those before them that teach the baseline.

use countersign_base::{Code, Error, Result, words};
use countersign_sql::time::{DAY, shifted};
use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};

/// BigQuery lists no older jobs.
pub(crate) const MAX_DAYS: u32 = 180;
const BASELINE_DAYS: u32 = 28;
const ESTIMATED_DAYS: f64 = 30.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Period {
    pub history_since: Timestamp,
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Period {
    /// Whole days in UTC, of which today is the last.
    pub fn ending(now: Timestamp, days: u32) -> Result<Self> {
        if !(1..=MAX_DAYS).contains(&days) {
            return Err(Error::new(
                Code::BadInput,
                format!("Spend cannot be measured over {}.", words::count(days, "day")),
                format!("Give between 1 and {MAX_DAYS} days."),
            ));
        }
        let start = |days: u32| shifted(start_of(day_of(now)), -DAY * i64::from(days - 1));
        let history_since = start((days + BASELINE_DAYS).min(MAX_DAYS));
        Ok(Self { history_since, since: start(days), until: now })
    }

    pub fn holds(&self, day: Date) -> bool {
        day >= day_of(self.since)
    }

    /// Without the days that had not ended `lag` seconds ago. It may have none left.
    pub fn settled(self, lag: i64) -> Self {
        Self { until: start_of(day_of(shifted(self.until, -lag))).max(self.since), ..self }
    }

    /// With those of the baseline.
    pub fn all_days(&self) -> impl Iterator<Item = Date> + use<> {
        let today = day_of(self.until);
        day_of(self.history_since).series(1.day()).take_while(move |day| *day <= today)
    }

    /// What an amount that was spent over the period comes to in 30 days.
    pub fn monthly(&self, amount: f64) -> f64 {
        let days = self.until.duration_since(self.since).as_secs_f64() / DAY as f64;
        // A nightly build that is seen at dawn does not repeat every few hours.
        amount * ESTIMATED_DAYS / days.max(1.0)
    }

    /// `since 2026-03-01`
    pub fn in_words(&self) -> String {
        format!("since {}", day_of(self.since))
    }
}

pub(crate) fn day_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

pub(crate) fn start_of(day: Date) -> Timestamp {
    TimeZone::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MIN)
}
