//! Whether a data source keeps an extract, and how that is refreshed.

use crate::xml::{Element, first_given};
use countersign_graph::{Increment, Refresh};
use roxmltree::Node;

use super::{fields::Fields, syntax::last_part};

/// `Live` unless an extract is switched on: a disabled one stays in the file, settings and all.
pub fn refresh(source: Node, fields: &Fields) -> Refresh {
    let mut extracts = source.all("extract").filter(|extract| !extract.has("enabled", "false"));
    let Some(extract) = extracts.next() else { return Refresh::Live };
    let of_connection = source.all("connection").flat_map(|connection| connection.all("refresh"));
    let mut settings = extract.all_below("refresh").chain(of_connection);
    let incremental = settings.find(|settings| {
        settings.has("incremental-updates", "true") && !settings.get("increment-key").is_empty()
    });
    let increment = incremental.map(|settings| {
        let field = last_part(settings.get("increment-key"));
        let trace = fields.trace(&field);
        let column = trace.sole_column().filter(|_| trace.is_copy());
        let key = column.or(fields.caption(&field)).unwrap_or(&field).to_owned();
        Increment { key, replaced_days: replaced_days(settings) }
    });
    Refresh::Extract { increment }
}

/// The minimum date range. Months and years count at their shortest, so that no day is wrongly
/// taken to be replaced.
fn replaced_days(settings: Node) -> Option<u32> {
    let subrange = settings.first("subrange-refresh")?;
    let count: u32 = subrange.get("range").trim().parse().ok()?;
    let unit = first_given(["period-type-v2", "period-type"].map(|name| subrange.get(name)));
    let days = match unit.to_lowercase().trim_start_matches("iso-") {
        "second" => count / 86_400,
        "minute" => count / 1440,
        "hour" => count / 24,
        "day" => count,
        "week" => count.saturating_mul(7),
        "month" => count.saturating_mul(28),
        "quarter" | "qtr" => count.saturating_mul(89),
        "year" => count.saturating_mul(364),
        _ => 0,
    };
    Some(days).filter(|days| *days > 0)
}
