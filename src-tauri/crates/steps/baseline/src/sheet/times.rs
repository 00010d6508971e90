//! Dates and times in the spellings that spreadsheets use.

use countersign_base::Result;
use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, DateTime, Time, date},
    fmt::strtime,
    tz::{Offset, TimeZone},
};

use super::{Cell, bad, bad_cell};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

#[derive(Clone, Copy, PartialEq)]
enum Order {
    DayFirst,
    MonthFirst,
}

pub fn looks_like_one(text: &str) -> bool {
    [Order::DayFirst, Order::MonthFirst].iter().any(|order| parse(text, *order).is_some())
}

/// A date that lost its format: days since the spreadsheets' epoch, here from 1954 to 2119. It is
/// also a plain number, so only a heading can say that a column holds them.
pub fn serial(text: &str) -> Option<DateTime> {
    let days: f64 = text.replace(',', ".").parse().ok()?;
    let minutes = (20_000.0..80_000.0).contains(&days).then(|| (days * 1440.0).round() as i64)?;
    date(1899, 12, 30).to_datetime(Time::MIN).checked_add(SignedDuration::from_mins(minutes)).ok()
}

/// The whole column decides whether `03/04/2026` is in March or April: by the dates that only one
/// order allows, and then by which order makes the steps between rows smaller.
pub fn parse_all(cells: &[Cell], zone: &TimeZone) -> Result<Vec<Timestamp>> {
    let are_serials = cells.first().is_some_and(|cell| serial(cell.0).is_some());
    let read = |text: &str, order: Order| match are_serials {
        true => Some((serial(text)?, None)),
        false => parse(text, order),
    };
    let in_order = |order: Order| -> std::result::Result<Vec<Timestamp>, Cell> {
        let mut times: Vec<Timestamp> = Vec::with_capacity(cells.len());
        for cell in cells {
            let (local, offset) = read(cell.0, order).ok_or(*cell)?;
            let zone = offset.map_or_else(|| zone.clone(), TimeZone::fixed);
            let ambiguous = || zone.to_ambiguous_timestamp(local);
            let time = ambiguous().compatible().map_err(|_| *cell)?;
            // The second 01:30 of the night when the clocks go back.
            let is_repeat = times.last() == Some(&time);
            times.push(if is_repeat { ambiguous().later().unwrap_or(time) } else { time });
        }
        Ok(times)
    };
    let travel = |times: &[Timestamp]| -> u64 {
        times.windows(2).map(|pair| pair[0].as_second().abs_diff(pair[1].as_second())).sum()
    };
    match (in_order(Order::DayFirst), in_order(Order::MonthFirst)) {
        (Ok(ours), Ok(theirs)) if ours != theirs && travel(&ours) == travel(&theirs) => Err(bad(
            "The dates could be day first or month first.",
            "Write them as year-month-day, such as 2026-04-03.",
        )),
        (Ok(ours), Ok(theirs)) => Ok(if travel(&ours) <= travel(&theirs) { ours } else { theirs }),
        (Ok(times), Err(_)) | (Err(_), Ok(times)) => Ok(times),
        (Err(ours), Err(theirs)) => Err(bad_cell(
            if ours.1 > theirs.1 { ours } else { theirs },
            "a date or time",
            "Write it like the others, such as 2026-04-03 or 2026-04-03 14:00.",
        )),
    }
}

fn parse(text: &str, order: Order) -> Option<(DateTime, Option<Offset>)> {
    if text.len() > 60 {
        return None;
    }
    let text = text.to_ascii_lowercase();
    let clock_start = text
        .find(':')
        .map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date, clock) = text.split_at(clock_start.unwrap_or(text.len()));
    let date = date_of(date.strip_suffix('t').unwrap_or(date), order)?;
    let (time, offset) = if clock.is_empty() { (Time::MIN, None) } else { clock_of(clock)? };
    Some((date.to_datetime(time), offset))
}

fn date_of(text: &str, order: Order) -> Option<Date> {
    let is_weekday = |part: &str| {
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].iter().any(|day| part.starts_with(day))
    };
    let parts = text.split(['-', '/', '.', ' ', ',']).filter(|p| !p.is_empty() && !is_weekday(p));
    let named =
        |part: &str| (1..).zip(MONTHS).find(|(_, name)| part.starts_with(name)).map(|m| m.0);
    let (year, month, day) = match *parts.collect::<Vec<_>>().as_slice() {
        [compact] if compact.len() == 8 && compact.starts_with("20") => {
            (compact.get(..4)?, compact.get(4..6)?, compact.get(6..)?)
        }
        // A month alone. A number such as 2024.10 is none.
        [year, month]
            if year.len() == 4 && named(year).is_none() && !text.contains(['.', ',', ' ']) =>
        {
            (year, month, "1")
        }
        [month, year] if year.len() == 4 && (named(month).is_some() || text.contains('/')) => {
            (year, month, "1")
        }
        [year, month, day] if year.len() == 4 && named(year).is_none() => (year, month, day),
        [month, day, year] if named(month).is_some() => (year, month, day),
        [day, month, year] if named(month).is_some() || order == Order::DayFirst => {
            (year, month, day)
        }
        [month, day, year] => (year, month, day),
        _ => return None,
    };
    let century = match year.len() {
        2 => 2000,
        4 => 0,
        _ => return None,
    };
    let month = named(month).or_else(|| month.parse().ok())?;
    Date::new(century + year.parse::<i16>().ok()?, month, day.parse().ok()?).ok()
}

fn clock_of(text: &str) -> Option<(Time, Option<Offset>)> {
    let is_clock = |c: char| c.is_ascii_digit() || ":.".contains(c);
    let rest = text.trim_start_matches(is_clock);
    let clock = &text[..text.len() - rest.len()];
    let formats = ["%H:%M:%S%.f", "%H:%M"];
    let mut time = formats.iter().find_map(|format| Time::strptime(format, clock).ok())?;
    let mut rest = rest.trim();
    for (half, added) in [("am", 0), ("pm", 12)] {
        if let Some(after) = rest.strip_prefix(half) {
            time = time.with().hour(time.hour() % 12 + added).build().ok()?;
            rest = after.trim();
        }
    }
    let offset = match rest {
        "" => None,
        "z" | "utc" | "gmt" => Some(Offset::UTC),
        _ => ["%:z", "%z", "%:::z"].iter().find_map(|f| strtime::parse(f, rest).ok())?.offset(),
    };
    Some((time, offset))
}
