//! Public holidays from 2000 to 2040, from the tables that `scripts/holidays` writes.

use std::{collections::BTreeMap, sync::LazyLock};

use jiff::civil::Date;

use super::day_number;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(include_str!("../../holidays/days.tsv")));
const ZONES: &str = include_str!("../../holidays/zones.tsv");

/// One holiday through the years, with the days off that stand in for it.
#[derive(Debug)]
pub struct Holiday {
    /// Day numbers, in order.
    pub days: Vec<i32>,
}

impl Holiday {
    pub fn between(&self, first: i32, last: i32) -> &[i32] {
        let start = self.days.partition_point(|day| *day < first);
        let end = self.days.partition_point(|day| *day <= last);
        self.days.get(start..end).unwrap_or_default()
    }
}

struct Table {
    holidays: Vec<Holiday>,
    /// Each country's places in `holidays`.
    countries: BTreeMap<&'static str, Vec<usize>>,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let mut table = Self { holidays: Vec::new(), countries: BTreeMap::new() };
        for (codes, dates) in text.lines().filter_map(|line| line.split_once('\t')) {
            for code in codes.split(' ') {
                table.countries.entry(code).or_default().push(table.holidays.len());
            }
            let mut days: Vec<i32> = dates.split(' ').filter_map(days_of).flatten().collect();
            days.sort_unstable();
            table.holidays.push(Holiday { days });
        }
        table
    }
}

/// `0704:00-03,09` is 4 July of 2000 to 2003, and of 2009.
fn days_of(entry: &str) -> Option<Vec<i32>> {
    let (date, years) = entry.split_once(':')?;
    let (month, day) = date.split_at_checked(2)?;
    let mut days = Vec::new();
    for run in years.split(',') {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        for year in first.parse::<i16>().ok()?..=last.parse().ok()? {
            days.push(day_number(
                Date::new(2000 + year, month.parse().ok()?, day.parse().ok()?).ok()?,
            ));
        }
    }
    Some(days)
}

/// A country, or a region that has holidays of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Country {
    code: &'static str,
    holidays: &'static [usize],
}

impl Country {
    /// By its ISO 3166 code in any case, such as `DE` or `DE-BY`.
    pub fn named(code: &str) -> Option<Self> {
        let (code, holidays) =
            TABLE.countries.get_key_value(code.trim().to_uppercase().as_str())?;
        Some(Self { code, holidays })
    }

    /// The country that an IANA time zone lies in.
    pub fn of_zone(name: &str) -> Option<Self> {
        let mut zones = ZONES.lines().filter_map(|line| line.split_once('\t'));
        Self::named(zones.find(|(zone, _)| *zone == name)?.1)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.countries.iter().map(|(code, holidays)| Self { code, holidays })
    }

    pub fn code(self) -> &'static str {
        self.code
    }

    pub fn is_holiday(self, date: Date) -> bool {
        self.has_holiday(day_number(date))
    }

    pub(crate) fn has_holiday(self, day: i32) -> bool {
        self.holidays().any(|holiday| holiday.days.binary_search(&day).is_ok())
    }

    pub(crate) fn holidays(self) -> impl Iterator<Item = &'static Holiday> {
        self.holidays.iter().map(|place| &TABLE.holidays[*place])
    }

    /// Each country with the sum of its holidays' scores. Most holidays are shared, and scored once.
    pub(crate) fn scored(score: impl Fn(&Holiday) -> f64) -> impl Iterator<Item = (Self, f64)> {
        let scores: Vec<f64> = TABLE.holidays.iter().map(score).collect();
        Self::all().map(move |it| (it, it.holidays.iter().map(|place| scores[*place]).sum()))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn the_tables_hold_fixed_moving_and_regional_holidays() {
        let has = |code, day| Country::named(code).unwrap().is_holiday(day);
        assert!(has("us", date(2026, 11, 26)) && has("US", date(2026, 7, 3)));
        assert!(has("DE-BY", date(2027, 5, 27)) && !has("DE", date(2027, 5, 27)));
        assert!(has("GB", date(2026, 8, 31)) && has("CN", date(2027, 2, 6)));
        assert_eq!(Country::of_zone("Europe/Oslo"), Country::named("NO"));
        assert_eq!((Country::of_zone("UTC"), Country::named("Atlantis")), (None, None));
    }
}
