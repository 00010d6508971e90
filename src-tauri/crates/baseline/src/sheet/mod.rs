//! A series from a CSV file, as a spreadsheet in any locale saves it.

mod numbers;
mod times;

use std::path::Path;

use countersign_base::{Code, Error, Result, files, words};
use jiff::{Timestamp, tz::TimeZone};

use crate::{Grain, Observation, Point, Role, judge, stats};

const MAX_BYTES: u64 = 64 * files::MIB;
const TIME_HEADINGS: [&str; 7] = ["time", "timestamp", "date", "datetime", "day", "ds", "hour"];
const VALUE_HEADINGS: [&str; 2] = ["value", "y"];

/// A time and its value. A blank cell has none.
pub type Reading = (Timestamp, Option<f64>);

/// A cell's text and its line in the file.
type Cell<'a> = (&'a str, u64);

pub fn read(path: &Path, zone: &TimeZone) -> Result<Vec<Reading>> {
    parse(&files::read_text(path, MAX_BYTES)?, zone)
}

/// The readings in the file's order. Times that name no zone are in `zone`.
pub fn parse(text: &str, zone: &TimeZone) -> Result<Vec<Reading>> {
    let (records, delimiter) = records(&files::unix_lines(text))?;
    let has_time = |record: &csv::StringRecord| record.iter().any(times::looks_like_one);
    let first_data = records.iter().take(20).position(has_time).ok_or_else(|| {
        bad("The file has no column of dates or times.", "Give it a time and a value on each row.")
    })?;
    let (above, rows) = records.split_at(first_data);
    let headed = |names: &[&str]| {
        let heading = above.last()?;
        names.iter().find_map(|name| heading.iter().position(|h| h.eq_ignore_ascii_case(name)))
    };
    let is_time = |column: &usize| rows[0].get(*column).is_some_and(times::looks_like_one);
    let time = headed(&TIME_HEADINGS).filter(is_time).or_else(|| (0..rows[0].len()).find(is_time));
    let time = time.unwrap_or_default();
    let value = match headed(&VALUE_HEADINGS) {
        Some(value) => value,
        None => only_numeric_column(rows, time)?,
    };
    let width = above.last().map_or(0, csv::StringRecord::len).max(rows[0].len());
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
pub fn backtest(readings: &[Reading], zone: &TimeZone) -> Result<Vec<Point>> {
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
    for (row, point) in rows.into_iter().zip(judge(&observations, grain, zone)) {
        points[row] = point;
    }
    Ok(points)
}

/// The records that hold anything, and the separator that splits the most lines alike.
fn records(text: &str) -> Result<(Vec<csv::StringRecord>, u8)> {
    let split = |delimiter: u8, limit: usize| -> csv::Result<Vec<csv::StringRecord>> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let is_blank = |record: &csv::StringRecord| record.iter().all(str::is_empty);
        let records = builder.comment(Some(b'#')).from_reader(text.as_bytes()).into_records();
        records.filter(|record| !record.as_ref().is_ok_and(is_blank)).take(limit).collect()
    };
    let is_data = |r: &&csv::StringRecord| r.len() > 1 && r.iter().any(times::looks_like_one);
    let fitness =
        |delimiter: &u8| split(*delimiter, 50).map_or(0, |r| r.iter().filter(is_data).count());
    // The last of equals wins, and a comma is the likeliest to be part of a value.
    let delimiter = [b',', b'|', b';', b'\t'].into_iter().max_by_key(fitness).unwrap_or(b',');
    let records = split(delimiter, usize::MAX)
        .map_err(|error| bad(format!("The file is not CSV: {error}."), "Save it again as CSV."))?;
    Ok((records, delimiter))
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
