//! A day's place in the quarter, the month and the fortnight.

use jiff::{
    ToSpan,
    civil::{Date, Weekday},
};

use crate::calendar::day_number;

const TURNS: i32 = 12;
const FORTNIGHTS: i32 = 6;

/// The earlier days that had the same place, as day numbers. The newest comes first.
pub struct Cycle {
    pub turns: Vec<i32>,
    /// Where a weekend leaves it open whether things happen on the date or on a working day near
    /// it: the turns at which a weekend did the same.
    pub alike: Option<Vec<i32>>,
    pub is_monthly: bool,
    /// The first or the last day of a month.
    pub is_at_edge: bool,
}

/// The longest cycles come first.
pub fn of(date: Date) -> Vec<Cycle> {
    let mut cycles = Vec::new();
    for months in [3, 1] {
        // The date itself, and those of a weekend whose work may have been moved to it.
        for due in (-2..=2).map(|offset| date.saturating_add(offset.days())) {
            let step = (day_number(date) - day_number(due)).signum();
            let is_last = due == due.last_of_month();
            let is_at_edge = is_edge(due);
            let moved = |day| if step == 0 { day } else { working_day(day, step) };
            if moved(due) != date || (months > 1 && !is_at_edge) {
                continue;
            }
            let earlier = (1..=TURNS).filter_map(|back| {
                let month = due.first_of_month().saturating_sub((back * months).months());
                if is_last {
                    Some(month.last_of_month())
                } else {
                    month.with().day(due.day()).build().ok()
                }
            });
            let days = |only_weekends: bool| {
                let dates = earlier.clone().filter(|day| !only_weekends || is_weekend(*day));
                // What has moved onto a month's edge cannot be told from what is due there.
                let dates = dates.map(moved).filter(|day| step == 0 || !is_edge(*day));
                dates.map(day_number).collect()
            };
            // Two cycles meet here, and the date's own is the likelier.
            if step != 0 && is_edge(date) {
                continue;
            }
            let alike = is_weekend(due).then(|| days(true));
            cycles.push(Cycle { turns: days(false), alike, is_monthly: months == 1, is_at_edge });
        }
    }
    let turns = (1..=FORTNIGHTS).map(|back| day_number(date) - 14 * back).collect();
    cycles.push(Cycle { turns, alike: None, is_monthly: false, is_at_edge: false });
    cycles
}

fn is_edge(date: Date) -> bool {
    date.day() == 1 || date == date.last_of_month()
}

fn is_weekend(date: Date) -> bool {
    matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday)
}

/// The nearest day from Monday to Friday in the direction of `step`.
fn working_day(mut date: Date, step: i32) -> Date {
    while is_weekend(date) {
        date = date.saturating_add(step.days());
    }
    date
}
