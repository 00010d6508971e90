//! When a BI asset is next refreshed.

use countersign_graph::NoteBody;
use jiff::{Timestamp, civil::Date, tz::TimeZone};

/// Today and the day of the next refresh, which is tomorrow unless a note gives the schedule.
pub(super) fn refresh_days<'n>(
    mut notes: impl Iterator<Item = &'n NoteBody>,
    now: Timestamp,
) -> (Date, Date) {
    let scheduled = notes.find_map(|note| {
        let next = note.next_after(now).filter(|_| matches!(note, NoteBody::Schedule { .. }))?;
        Some((next.time_zone().to_datetime(now).date(), next.date()))
    });
    let today = TimeZone::UTC.to_datetime(now).date();
    scheduled.unwrap_or((today, today.tomorrow().unwrap_or(today)))
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    #[test]
    fn a_schedule_moves_the_next_refresh() {
        let thursday: Timestamp = "2026-10-01T14:12:00Z".parse().unwrap();
        let next = |hour, weekdays| {
            let note = NoteBody::Schedule {
                times: vec![time(hour, 0, 0, 0)],
                weekdays,
                timezone: "Europe/Oslo".into(),
            };
            refresh_days([note].iter(), thursday).1
        };
        assert_eq!(refresh_days([].iter(), thursday).1, date(2026, 10, 2));
        assert_eq!(next(18, vec![]), date(2026, 10, 1));
        assert_eq!(next(16, vec![]), date(2026, 10, 2));
        assert_eq!(next(6, vec![1]), date(2026, 10, 5));
    }
}
