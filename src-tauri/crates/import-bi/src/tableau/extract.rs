//! Whether a data source keeps an extract, and how that is refreshed.

use countersign_graph::{Increment, Refresh};
use roxmltree::Node;

use super::{
    fields::Fields,
    syntax::last_part,
    xml::{Element, plain},
};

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

/// The minimum date range: a count and a unit, in attributes that are named for a range.
/// Months and years count at their shortest, so that no day is wrongly taken to be replaced.
fn replaced_days(settings: Node) -> Option<u32> {
    let mut values = Vec::new();
    for node in settings.descendants().filter(|node| !node.is("refresh-event")) {
        let is_range = |name: &str| plain(name).to_lowercase().contains("range");
        let is_range_element = is_range(node.tag_name().name());
        let attributes = node.attributes().filter(|a| is_range_element || is_range(a.name()));
        values.extend(attributes.map(|attribute| attribute.value().trim().to_lowercase()));
    }
    let count: u32 = values.iter().find_map(|value| value.parse().ok())?;
    let hours_each = values.iter().find_map(|value| match value.trim_end_matches('s') {
        "hour" => Some(1),
        "day" => Some(24),
        "week" => Some(7 * 24),
        "month" => Some(28 * 24),
        "quarter" => Some(89 * 24),
        "year" => Some(365 * 24),
        _ => None,
    })?;
    Some(count.saturating_mul(hours_each) / 24).filter(|days| *days > 0)
}
