//! The days that are known to be unlike others: public holidays, and a team's own.

mod holidays;
mod infer;

pub use holidays::Country;
pub(crate) use infer::infer;
use jiff::civil::{Date, date};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Calendar {
    pub holidays: Holidays,
    pub events: Vec<Event>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holidays {
    Of(Country),
    /// Each series shows its own. This country is assumed until one does.
    Inferred(Option<Country>),
    Ignored,
}

impl Default for Holidays {
    fn default() -> Self {
        Self::Inferred(None)
    }
}

/// A sale, a shutdown or the like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Event {
    pub first: Date,
    pub last: Date,
    pub is_yearly: bool,
    pub may_rise: bool,
    /// As far as zero.
    pub may_fall: bool,
}

impl Event {
    fn covers(&self, day: Date) -> bool {
        if !self.is_yearly {
            return (self.first..=self.last).contains(&day);
        }
        let [first, last, day] = [self.first, self.last, day].map(|it| (it.month(), it.day()));
        match first <= last {
            true => first <= day && day <= last,
            false => first <= day || day <= last,
        }
    }
}

impl Calendar {
    pub fn events_on(&self, day: Date) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.covers(day))
    }
}

/// Days since 1970, which are cheaper to search and to count with than dates.
pub(crate) fn day_number(day: Date) -> i32 {
    (day.duration_since(date(1970, 1, 1)).as_hours() / 24) as i32
}
