use jiff::{Timestamp, ToSpan, Zoned, tz::TimeZone};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Grain {
    #[serde(alias = "Hour", alias = "HOUR", alias = "hourly")]
    Hour,
    #[default]
    #[serde(alias = "Day", alias = "DAY", alias = "daily")]
    Day,
    /// Weeks start on Monday.
    #[serde(alias = "Week", alias = "WEEK", alias = "weekly")]
    Week,
}

impl Grain {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// A bucket's length when no clock change falls in it.
    pub fn seconds(self) -> i64 {
        match self {
            Self::Hour => 3600,
            Self::Day => 86_400,
            Self::Week => 7 * 86_400,
        }
    }

    /// The start of the bucket that holds `time`.
    pub fn floor(self, time: Timestamp, zone: &TimeZone) -> Timestamp {
        let local = time.to_zoned(zone.clone());
        let days_back = match self {
            Self::Hour => {
                let into_hour = i64::from(local.minute()) * 60 + i64::from(local.second());
                return Timestamp::from_second(time.as_second() - into_hour).unwrap_or(time);
            }
            Self::Day => 0,
            Self::Week => local.weekday().to_monday_zero_offset(),
        };
        let first_day = local.date().saturating_sub(days_back.days());
        first_day.to_zoned(zone.clone()).as_ref().map_or(time, Zoned::timestamp)
    }

    /// The end of the bucket that starts at `start`. A local day has 23 to 25 hours.
    pub fn end(self, start: Timestamp, zone: &TimeZone) -> Timestamp {
        let inside_next = start.as_second() + self.seconds() * 3 / 2;
        Timestamp::from_second(inside_next).map_or(Timestamp::MAX, |time| self.floor(time, zone))
    }
}

/// How narrow a band is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Sensitivity {
    #[serde(alias = "Low", alias = "LOW")]
    Low,
    #[default]
    #[serde(alias = "Normal", alias = "NORMAL")]
    Normal,
    #[serde(alias = "High", alias = "HIGH")]
    High,
}

impl Sensitivity {
    pub(crate) fn width(self) -> f64 {
        match self {
            Self::Low => 1.6,
            Self::Normal => 1.0,
            Self::High => 0.65,
        }
    }
}

/// What is known of an observation besides its value. Any is learnt from when it is normal, but
/// for those of an incident.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// Nobody was watching. If it is off, it may be a new level or an event that comes again.
    #[default]
    Ordinary,
    /// If it is off, it opens an incident.
    Watched,
    /// Its incident is open, so it teaches nothing.
    Incident,
    /// Its incident is closed. It excuses no other day, but a level that lasts is adopted.
    Closed,
    /// A person said that it was right, so the same again is no alarm.
    Expected,
    /// A person said that the level changed for good here.
    NewNormal,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Observation {
    pub time: Timestamp,
    pub value: f64,
    pub role: Role,
}

/// A value beside its band. The band is null while the baseline is still learning.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
pub struct Point {
    pub time: Timestamp,
    /// Null for a blank cell.
    pub value: Option<f64>,
    pub expected: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub anomalous: bool,
}

impl Point {
    pub fn unjudged(time: Timestamp, value: Option<f64>) -> Self {
        Self { time, value, expected: None, low: None, high: None, anomalous: false }
    }

    pub fn excludes(&self, value: f64) -> bool {
        self.low.is_some_and(|low| value < low) || self.high.is_some_and(|high| value > high)
    }
}

/// What judging an observation found out. With these kept, a series is judged from where it was left.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Note {
    /// What an ordinary day would have had.
    pub ordinary: Option<f64>,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Standing {
    /// The seasonality is learnt from these.
    #[default]
    Usual,
    /// A public holiday, a day that one has moved, or one of the team's own.
    Holiday,
    /// A day of the quarter, month or fortnight that has its own value.
    Cyclic,
    /// Unlike an ordinary day.
    Stray,
    /// Unlike an ordinary day, as its precedents were.
    Foreseen,
    /// The last of a run that is the level from here on.
    NewLevel,
    /// The last of a run that is the level of its weekday, or hour of the week, from here on.
    NewSlot,
    /// Wrong, or no number.
    Void,
}
