use countersign_api::{CalendarView, DailyBudget, Estimate, Read};
use countersign_base::words;
use countersign_detect::SpecialDays;

use super::{Show, section, table, word};

const MIB: f64 = 1024.0 * 1024.0;

pub(super) fn amount(read: Read) -> String {
    match read.bytes as f64 / MIB {
        0.0 => words::count(read.rows, "row"),
        mib @ ..1024.0 => format!("{mib:.0} MiB"),
        mib => format!("{} GiB", words::amount((mib / 102.4).round() / 10.0)),
    }
}

pub(super) fn budget_left(DailyBudget { limit, spent }: DailyBudget) -> String {
    let left =
        Read { rows: (limit.rows - spent.rows).max(0), bytes: (limit.bytes - spent.bytes).max(0) };
    match left == Read::default() {
        true => "Today's budget is spent.".to_owned(),
        false => format!("Today's budget has {} left.", amount(left)),
    }
}

impl Show for Estimate {
    fn show(&self) -> String {
        let besides = match self.unsized_tables {
            0 => String::new(),
            count => format!(", besides {} whose size is not known", words::count(count, "table")),
        };
        let largest = table(self.largest.iter().map(|it| [it.name.clone(), amount(it.read)]));
        format!(
            "A first check of {} reads about {}{besides}. {}\n{}",
            words::count(self.tables, "table"),
            amount(self.read),
            budget_left(self.budget),
            section("The largest", largest)
        )
    }
}

impl Show for CalendarView {
    fn show(&self) -> String {
        let holidays = match (self.calendar.country.as_deref(), self.in_use.as_slice()) {
            (Some(country), _) => format!("Public holidays: {country}."),
            (None, []) => {
                "Public holidays are inferred from each series. None has shown any yet.".to_owned()
            }
            (None, in_use) => {
                format!("Public holidays are inferred from each series: {}.", words::list(in_use))
            }
        };
        let row = |days: &SpecialDays| {
            let until = days.to.map(|to| format!(" to {to}")).unwrap_or_default();
            let yearly = if days.yearly { ", each year" } else { "" };
            [
                days.name.clone(),
                format!("{}{until}{yearly}", days.from),
                days.expect.map_or("more or less".to_owned(), word),
            ]
        };
        let codes = self
            .countries
            .chunks(20)
            .map(|codes| codes.join(" "))
            .filter(|_| self.calendar.country.is_none());
        let special = table(self.calendar.special_days.iter().map(row));
        format!(
            "{holidays}\n{}{}",
            section("Special days", special),
            section("Countries to choose from", codes)
        )
    }
}
