//! Times in generated SQL. Sessions run in UTC, and times come back as seconds since the epoch, so
//! no warehouse's way of printing them matters.

use jiff::Timestamp;

pub fn instant(time: Timestamp) -> String {
    format!("timestamp '{}'", time.strftime("%Y-%m-%d %H:%M:%S"))
}

pub fn epoch(expression: &str) -> String {
    format!("extract(epoch from cast({expression} as timestamp))")
}

/// The start is included and the end is not.
pub fn within(expression: &str, start: Timestamp, end: Timestamp) -> String {
    format!("{expression} >= {} and {expression} < {}", instant(start), instant(end))
}

/// A value that [`epoch`] selected.
pub fn from_epoch(seconds: Option<i64>) -> Option<Timestamp> {
    Timestamp::from_second(seconds?).ok()
}

/// `time` moved by a number of seconds, stopping at the ends of the calendar.
pub fn shifted(time: Timestamp, seconds: i64) -> Timestamp {
    let limit = if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_second(time.as_second().saturating_add(seconds)).unwrap_or(limit)
}

pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;
