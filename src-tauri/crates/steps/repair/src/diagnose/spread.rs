//! The days and segments that a fault touches.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::Result;
use countersign_detect::metric::segment_label;
use countersign_graph::Asset;
use jiff::civil::Date;

use super::Diagnoser;
use crate::{Cause, CauseKind, Segment};

const MAX_SEGMENTS: usize = 10;

impl Diagnoser<'_, '_> {
    /// A cause whose days and segments are those that the checks flagged.
    pub(super) fn flagged_cause(
        &self,
        kind: CauseKind,
        asset: &Asset,
        rows: Option<i64>,
        summary: String,
    ) -> Cause {
        let (mut days, mut segments) = (BTreeSet::new(), Vec::new());
        for deviation in self.investigation.signals.iter().flat_map(|signal| &signal.deviation) {
            let metric = self.investigation.metric_of(deviation);
            days.extend(self.investigation.days_of(deviation));
            let named = metric.and_then(|metric| metric.by.clone()).zip(deviation.segment.clone());
            let segment = named.map(|(column, value)| Segment { column, value, rows: None });
            segments.extend(segment.filter(|segment| !segments.contains(segment)));
        }
        Cause {
            kind,
            asset: asset.id.clone(),
            rows,
            summary,
            days: days.into_iter().collect(),
            segments,
            explains: None,
        }
    }

    /// As [`Self::flagged_cause`], in a slice of its own, which comes first.
    pub(super) fn sliced_cause(
        &self,
        kind: CauseKind,
        asset: &Asset,
        rows: Option<i64>,
        summary: String,
        slice: Vec<(String, String)>,
    ) -> Cause {
        let mut cause = self.flagged_cause(kind, asset, rows, summary);
        cause.segments.retain(|known| slice.iter().all(|(_, value)| *value != known.value));
        cause.segments.splice(
            0..0,
            slice.into_iter().map(|(column, value)| Segment { column, value, rows: None }),
        );
        cause
    }

    /// Takes the days and segments from the rows at fault. `rows` is a query with the columns of `table`.
    pub(super) async fn count_spread(
        &self,
        cause: &mut Cause,
        table: &Asset,
        rows: &str,
    ) -> Result<()> {
        let investigation = self.investigation;
        let split_by = investigation
            .metrics
            .iter()
            .filter_map(|m| investigation.column(table, m.metric.by.as_ref()?));
        let split_by: BTreeMap<_, _> = split_by
            .map(|column| (&column.name, segment_label(&column.as_text(investigation.dialect()))))
            .collect();
        let day = investigation
            .event_column(table)
            .map(|time| format!("cast({} as date)", investigation.dialect().quote_ident(&time)));
        let list: Vec<_> = day.iter().chain(split_by.values()).map(String::as_str).collect();
        if list.is_empty() {
            return Ok(());
        }
        let list = list.join(", ");
        let found = investigation
            .rows(&format!("select count(*), {list} from (\n{rows}\n) as found group by {list}"))
            .await?;
        if day.is_some() {
            let days = found.iter().filter_map(|row| row.text(1)?.parse::<Date>().ok());
            cause.days = Vec::from_iter(BTreeSet::from_iter(days));
        }
        for (&column, place) in split_by.keys().zip(1 + usize::from(day.is_some())..) {
            let mut counts: BTreeMap<&str, i64> = BTreeMap::new();
            found.iter().for_each(|row| {
                *counts.entry(row.text(place).unwrap_or_default()).or_default() += row.count(0)
            });
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
            cause.segments.retain(|segment| !segment.column.eq_ignore_ascii_case(column));
            let segment = |(value, rows): (&str, i64)| Segment {
                column: column.clone(),
                value: value.to_owned(),
                rows: Some(rows),
            };
            cause.segments.extend(counts.into_iter().take(MAX_SEGMENTS).map(segment));
        }
        Ok(())
    }
}

/// Such as " where provider is beta", or nothing for all rows.
pub(super) fn wherever(slice: &[(String, String)]) -> String {
    let mut values: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    slice.iter().for_each(|(column, value)| values.entry(column).or_default().push(value));
    let parts =
        values.into_iter().map(|(column, values)| format!("{column} is {}", values.join(" or ")));
    if slice.is_empty() {
        String::new()
    } else {
        format!(" where {}", countersign_base::words::list(parts))
    }
}
