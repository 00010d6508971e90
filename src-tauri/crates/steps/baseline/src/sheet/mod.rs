//! A series from a CSV file, as a spreadsheet in any locale saves it.

mod numbers;
mod times;

use std::path::Path;

use countersign_base::{Code, Error, Result, files, words};
use jiff::{Timestamp, tz::TimeZone};

use crate::{Calendar, Grain, Observation, Point, Role, Sensitivity, SeriesSettings, judge, stats};

const MAX_BYTES: u64 = 64 * files::MIB;
const TIME_HEADINGS: [&str; 9] =
    ["time", "timestamp", "date", "datetime", "day", "ds", "hour", "week", "month"];
const VALUE_HEADINGS: [&str; 2] = ["value", "y"];
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// How far down the table may start.
const TITLE_ROWS: usize = 20;

/// A time and its value. A blank cell has none.
pub type Reading = (Timestamp, Option<f64>);

/// A cell's text and its line in the file.
type Cell<'a> = (&'a str, u64);

pub fn read(path: &Path, zone: &TimeZone) -> Result<Vec<Reading>> {
    parse(&files::decode_export(&files::read(path, MAX_BYTES)?), zone)
}

/// The readings in the file's order. Times that name no zone are in `zone`.
pub fn parse(text: &str, zone: &TimeZone) -> Result<Vec<Reading>> {
    let (records, delimiter) = records(&files::unix_lines(text))?;
    let (heading, rows) = table(&records);
    let headed = |names: &[&str]| -> Vec<usize> {
        let column = |name: &&str| heading?.iter().position(|h| h.eq_ignore_ascii_case(name));
        names.iter().filter_map(column).collect()
    };
    let time = time_column(rows, &headed(&TIME_HEADINGS)).ok_or_else(|| {
        bad("The file has no column of dates or times.", "Give it a time and a value on each row.")
    })?;
    let value = match headed(&VALUE_HEADINGS).first() {
        Some(value) => *value,
        None => only_numeric_column(rows, time)?,
    };
    let width = heading.map_or(0, csv::StringRecord::len).max(rows[0].len());
    if let Some(row) = rows.iter().find(|row| row.iter().skip(width).any(|c| !c.is_empty())) {
        let message = format!("Line {} has more cells than the rows above it.", line(row));
        return Err(bad(message, "Quote any value that holds the separator."));
    }
    let column = |index: usize| -> Vec<Cell> {
        rows.iter().map(|row| (row.get(index).unwrap_or_default(), line(row))).collect()
    };
    let times = times::parse_all(&column(time), zone)?;
    let values = numbers::parse_all(&column(value), delimiter == b';')?;
    Ok(times.into_iter().zip(values).collect())
}

/// One point for each reading, in the same order, each judged on earlier times only.
pub fn backtest(
    readings: &[Reading],
    zone: &TimeZone,
    calendar: &Calendar,
    sensitivity: Sensitivity,
) -> Result<Vec<Point>> {
    let observed = readings.iter().enumerate().filter_map(|(row, &(time, value))| {
        Some((row, Observation { time, value: value?, role: Role::Ordinary }))
    });
    let mut observed: Vec<(usize, Observation)> = observed.collect();
    observed.sort_by_key(|(_, observation)| observation.time);
    let (rows, observations): (Vec<usize>, Vec<Observation>) = observed.into_iter().unzip();

    let steps =
        || observations.windows(2).map(|p| p[1].time.duration_since(p[0].time).as_secs_f64());
    // A local hour repeats when the clocks go back. Many repeats mean several series in one file.
    let repeats = steps().filter(|step| *step == 0.0).count();
    if repeats > 1 + observations.len() / 1000 {
        let message = format!("The file repeats a time on {}.", words::count(repeats, "row"));
        return Err(bad(message, "Give one row for each time, and one file for each segment."));
    }
    let grain = match stats::median(steps()).unwrap_or_default() / 3600.0 {
        ..20.0 => Grain::Hour,
        20.0..120.0 => Grain::Day,
        _ => Grain::Week,
    };
    let mut points: Vec<Point> = readings.iter().map(|r| Point::unjudged(r.0, r.1)).collect();
    for (row, point) in rows
        .into_iter()
        .zip(judge(&observations, SeriesSettings { grain, zone, calendar, sensitivity }))
    {
        points[row] = point;
    }
    Ok(points)
}

/// The records that hold anything, and the separator that splits the most lines alike.
fn records(text: &str) -> Result<(Vec<csv::StringRecord>, u8)> {
    let split = |delimiter: u8, limit: usize| -> csv::Result<Vec<csv::StringRecord>> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let records = builder.from_reader(text.as_bytes()).into_records();
        records.filter(|record| !record.as_ref().is_ok_and(is_filler)).take(limit).collect()
    };
    let is_data = |r: &&csv::StringRecord| r.len() > 1 && (has_time(r) || is_heading(r));
    let fitness =
        |delimiter: &u8| split(*delimiter, 50).map_or(0, |r| r.iter().filter(is_data).count());
    // The last of equals wins, and a comma is the likeliest to be part of a value.
    let delimiter = [b',', b'|', b';', b'\t'].into_iter().max_by_key(fitness).unwrap_or(b',');
    let records = split(delimiter, usize::MAX)
        .map_err(|error| bad(format!("The file is not CSV: {error}."), "Save it again as CSV."))?;
    Ok((records, delimiter))
}

/// A blank row or a comment. A spreadsheet's `#N/A` or `#REF!` is neither.
fn is_filler(record: &csv::StringRecord) -> bool {
    let first = record.get(0).unwrap_or_default();
    let is_error = first == "#N/A" || (first.ends_with(['!', '?']) && !first.contains(' '));
    record.iter().all(str::is_empty) || (first.starts_with('#') && !is_error)
}

fn has_time(record: &csv::StringRecord) -> bool {
    record.iter().any(times::looks_like_one)
}

fn has_data(record: &csv::StringRecord) -> bool {
    has_time(record) || record.iter().any(numbers::looks_like_one)
}

fn has_any(record: &csv::StringRecord, words: &[&str]) -> bool {
    record.iter().any(|cell| words.iter().any(|word| cell.eq_ignore_ascii_case(word)))
}

fn is_heading(record: &csv::StringRecord) -> bool {
    has_any(record, &TIME_HEADINGS) && !has_data(record)
}

/// The heading and the rows, without the titles above them or a total below.
fn table(records: &[csv::StringRecord]) -> (Option<&csv::StringRecord>, &[csv::StringRecord]) {
    let top = || records.iter().take(TITLE_ROWS);
    // A known heading goes first, because a title may hold a date too.
    let is_title = |record: &&csv::StringRecord| {
        !record.iter().any(numbers::looks_like_one) || !has_time(record)
    };
    let titles = top().take_while(is_title).count();
    let known = records[..titles].iter().rposition(is_heading);
    let first = match known {
        Some(heading) => (heading..records.len()).find(|row| has_data(&records[*row])),
        None => top().position(has_time),
    };
    let (above, rows) = records.split_at(first.unwrap_or(records.len()));
    let rows = match rows.split_last() {
        Some((last, rest)) if has_any(last, &TOTALS) && !has_time(last) => rest,
        _ => rows,
    };
    (known.map(|row| &records[row]).or(above.last()), rows)
}

/// `headed` holds the columns whose headings name a time.
fn time_column(rows: &[csv::StringRecord], headed: &[usize]) -> Option<usize> {
    let holds = |column: usize, test: fn(&str) -> bool| {
        rows.iter().take(TITLE_ROWS).filter_map(|row| row.get(column)).any(test)
    };
    let mut columns = headed.iter().copied().chain(0..rows.first()?.len());
    let spelt = columns.find(|column| holds(*column, times::looks_like_one));
    spelt.or_else(|| headed.iter().copied().find(|c| holds(*c, |t| times::serial(t).is_some())))
}

fn only_numeric_column(rows: &[csv::StringRecord], time: usize) -> Result<usize> {
    let is_numeric = |column: &usize| {
        let cells = rows.iter().take(50).filter_map(|row| row.get(*column));
        *column != time && cells.into_iter().any(numbers::looks_like_one)
    };
    match (0..rows[0].len()).filter(is_numeric).collect::<Vec<_>>().as_slice() {
        [column] => Ok(*column),
        [] => Err(bad("The file has no column of numbers.", "Give a value on each row.")),
        _ => Err(bad("The file has several columns of numbers.", "Head the right one \"value\".")),
    }
}

fn line(record: &csv::StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

fn bad(message: impl Into<String>, hint: &str) -> Error {
    Error::new(Code::BadInput, message, hint)
}

fn bad_cell((text, line): Cell, wanted: &str, hint: &str) -> Error {
    let text: String = text.chars().take(40).collect();
    bad(format!("Line {line} has \"{text}\" where {wanted} should be."), hint)
}
