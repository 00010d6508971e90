//! Numbers with a currency sign, grouped thousands, a decimal comma or accounting brackets.

use countersign_base::Result;

use super::{Cell, bad_cell};
use crate::stats::MAX_SIZE;

const BLANKS: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"];

pub fn looks_like_one(text: &str) -> bool {
    parse(text, '.').or_else(|| parse(text, ',')).is_some()
}

/// The whole column decides whether `1,234` is a thousand or about one. When every cell could be
/// either, `prefers_comma` does.
pub fn parse_all(cells: &[Cell], prefers_comma: bool) -> Result<Vec<Option<f64>>> {
    let with_mark = |mark: char| -> Result<Vec<Option<f64>>> {
        let read = |cell: &Cell| match parse(cell.0, mark) {
            Some(number) => Ok(Some(number)),
            None if BLANKS.contains(&cell.0.to_lowercase().as_str()) => Ok(None),
            None => Err(bad_cell(*cell, "a number", "Correct it, or leave the cell blank.")),
        };
        cells.iter().map(read).collect()
    };
    let count = |mark: char| cells.iter().filter(|cell| parse(cell.0, mark).is_some()).count();
    let (points, commas) = (count('.'), count(','));
    let is_comma = commas > points || (commas == points && prefers_comma);
    with_mark(if is_comma { ',' } else { '.' })
}

fn parse(text: &str, decimal_mark: char) -> Option<f64> {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let is_decoration = |c: char| c.is_whitespace() || "$€£¥₹%'’".contains(c);
    let bare: String = bracketed.unwrap_or(text).chars().filter(|c| !is_decoration(*c)).collect();
    let bare = bare.replace('−', "-");
    let (whole, fraction) = bare.split_once(decimal_mark).unwrap_or((&bare, ""));
    let groups: Vec<&str> = whole.split(if decimal_mark == '.' { ',' } else { '.' }).collect();
    if let [first, .., last] = groups.as_slice() {
        let lead = first.trim_start_matches(['-', '+']);
        if last.len() != 3 || !(1..=3).contains(&lead.len()) || lead.starts_with('0') {
            return None;
        }
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let number: f64 = format!("{}{point}{fraction}", groups.concat()).parse().ok()?;
    (number.abs() < MAX_SIZE).then_some(if bracketed.is_some() { -number } else { number })
}
