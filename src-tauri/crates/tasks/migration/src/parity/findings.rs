//! Each check's verdict, in words that quote no row.

use countersign_base::{Code, Error, words};

use super::{MAX_KEYS, aggregates::Aggregates, columns::Pairing, search::Found};
use crate::{KeyDifference, Likeness, ParityCheck};

pub(super) const SCHEMA: &str = "Schema";
pub(super) const ROW_COUNT: &str = "Row count";
pub(super) const AGGREGATES: &str = "Aggregates";
pub(super) const CHECKSUMS: &str = "Checksums";

pub(super) fn check(label: &str, verdict: Likeness, detail: impl Into<String>) -> ParityCheck {
    ParityCheck { label: label.to_owned(), verdict, detail: detail.into() }
}

/// "Lead: a and b.", or nothing when there are none.
fn naming(lead: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{lead}: {}.", words::list(names)))
}

fn sentences(some: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(some.into_iter().flatten()).join(" ")
}

pub(super) fn schema(pairing: &Pairing) -> ParityCheck {
    let faults = sentences([
        naming("The target lacks columns", &pairing.only_from),
        naming("Only the target has columns", &pairing.only_to),
        naming("Types do not match", &pairing.mismatched),
    ]);
    let (verdict, lead) = if faults.is_empty() {
        let columns = pairing.firm.len() + pairing.loose.len() + pairing.opaque.len();
        (Likeness::Same, format!("Both sides have the same {}.", words::count(columns, "column")))
    } else {
        (Likeness::Different, faults)
    };
    let allowances = pairing.allowances.iter().map(|(lead, columns)| naming(lead, columns));
    check(SCHEMA, verdict, sentences([Some(lead)].into_iter().chain(allowances)))
}

pub(super) fn row_count([from, to]: [i64; 2]) -> ParityCheck {
    let rows = words::count(from, "row");
    if from == to {
        return check(ROW_COUNT, Likeness::Same, format!("Both sides have {rows}."));
    }
    let detail = format!("The source has {rows}, and the target has {}.", words::grouped(to));
    check(ROW_COUNT, Likeness::Different, detail)
}

pub(super) fn aggregates(found: &Aggregates) -> ParityCheck {
    match naming("Aggregates differ", &found.differing) {
        Some(detail) => check(AGGREGATES, Likeness::Different, detail),
        None if found.compared == 0 => check(AGGREGATES, Likeness::Unknown, NO_COLUMN),
        None => {
            let compared = words::count(found.compared, "aggregate");
            check(AGGREGATES, Likeness::Same, format!("No difference in {compared}."))
        }
    }
}

pub(super) const NO_COLUMN: &str = "No column can be compared value by value.";

/// What the checksums leave open. It is empty when they cover every column that both sides have.
pub(super) fn doubts(pairing: &Pairing, aggregates: &Aggregates) -> String {
    sentences([
        naming("Not compared, because the types do not match", &pairing.mismatched),
        naming("Not compared, because the type has no text", &pairing.opaque),
        naming(
            "Compared only as floats, which hold fewer digits than the source",
            &pairing.blurred,
        ),
        naming(
            "Not settled, because the texts differ and equal values of this type may print differently",
            &aggregates.unsettled,
        ),
    ])
}

pub(super) fn differing_keys(found: &Found) -> String {
    let kinds = [
        (KeyDifference::Changed, "changed"),
        (KeyDifference::Missing, "missing from the target"),
        (KeyDifference::Surplus, "only in the target"),
    ];
    let counts = kinds.into_iter().filter_map(|(kind, label)| {
        let count = found.differences.iter().filter(|it| it.key.kind == kind).count();
        (count > 0).then(|| format!("{} {label}", words::grouped(count as i64)))
    });
    let (counts, total) = (words::list(counts), found.differences.len());
    let lead = match total {
        _ if found.is_cut => {
            format!("More than {} differ. Of those found: {counts}.", words::count(MAX_KEYS, "key"))
        }
        1 => format!("1 key differs: {counts}."),
        _ => format!("{} differ: {counts}.", words::count(total, "key")),
    };
    let mut columns: Vec<_> =
        found.differences.iter().flat_map(|it| it.key.columns.clone()).collect();
    columns.sort();
    columns.dedup();
    let repeated =
        found.differences.iter().filter(|it| it.rows.iter().any(|rows| *rows > 1)).count();
    let repeated = (repeated > 0).then(|| {
        format!(
            "The key is not unique: several rows share {} of them.",
            words::grouped(repeated as i64)
        )
    });
    sentences([Some(lead), naming("Changed columns", &columns), repeated])
}

/// Without a key, a changed row is one that each side lacks.
pub(super) fn unmatched_rows(found: &Found) -> String {
    let extra = |side: usize| -> i64 {
        found.differences.iter().map(|it| (it.rows[side] - it.rows[1 - side]).max(0)).sum()
    };
    format!(
        "The target lacks {}{} of the source, and has {} that the source lacks. \
         Give a key to see which rows differ, and in which columns.",
        if found.is_cut { "at least " } else { "" },
        words::count(extra(0), "row"),
        if found.is_cut {
            format!("at least {}", words::grouped(extra(1)))
        } else {
            words::grouped(extra(1))
        },
    )
}

/// A warehouse's complaint may quote the value that it stumbled on, so it is cut before any.
pub(super) fn cause(error: &Error) -> String {
    let message = words::one_line(&error.message);
    if error.code != Code::QueryFailed {
        return format!("{message} {}", error.hint);
    }
    let lower = message.to_ascii_lowercase();
    let quote = [" '", "\"", "`", "("].into_iter().filter_map(|mark| lower.find(mark));
    let after_a_word = [" value ", " value:", " string ", " string:", " cast "]
        .into_iter()
        .filter_map(|word| Some(lower.find(word)? + word.len()));
    // The first colon is our own, and the second may end the name of the error.
    let after_colons = lower.match_indices(": ").map(|(at, _)| at).skip(1);
    let after_colons = after_colons.filter(|at| !lower[..*at].ends_with("error"));
    match quote.chain(after_a_word).chain(after_colons).min() {
        Some(end) => format!("{} …", message[..end].trim_end_matches([' ', ':'])),
        None => format!("{}.", message.trim_end_matches('.')),
    }
}
