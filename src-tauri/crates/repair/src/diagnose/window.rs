//! A flagged stretch of time, measured at any hop against the same stretch of earlier weeks.

use countersign_base::Result;
use countersign_detect::{CheckResult, Metric};
use countersign_graph::Asset;
use countersign_sql::time::{self, DAY};
use jiff::Timestamp;

use crate::Case;

const WEEK: i64 = 7 * DAY;
const WEEKS_COMPARED: i64 = 3;

pub(super) struct Window<'c, 'a> {
    pub table: &'a Asset,
    pub time: String,
    pub metric: Option<&'a Metric>,
    pub segment: Option<&'c str>,
    /// The worst bucket's change, as a signed share.
    pub change: f64,
    pub start: Timestamp,
    pub end: Timestamp,
}

pub(super) struct Measured {
    pub now: f64,
    pub usual: f64,
    pub sql: String,
}

impl Measured {
    pub fn change(&self) -> f64 {
        if self.usual == 0.0 { 0.0 } else { (self.now - self.usual) / self.usual.abs() }
    }
}

impl<'c, 'a> Window<'c, 'a> {
    /// One for each failing series, metrics first and then the largest change.
    pub fn all(case: &'c Case<'a>) -> Vec<Self> {
        let mut windows: Vec<_> =
            case.signals.iter().filter_map(|signal| Self::of(case, signal)).collect();
        windows.sort_by(|a, b| {
            let by_kind = a.metric.is_none().cmp(&b.metric.is_none());
            by_kind.then(b.change.abs().total_cmp(&a.change.abs()))
        });
        windows
    }

    fn of(case: &Case<'a>, signal: &'c CheckResult) -> Option<Self> {
        let (table, deviation) = (case.graph.get(&signal.asset)?, signal.deviation.as_ref()?);
        let metric = case.metric_of(deviation);
        let named = metric.map_or(signal.columns.first(), |metric| metric.time.as_ref());
        let column =
            named.and_then(|name| case.column(table, name)).map(|column| column.name.clone());
        // The unbroken run around the worst bucket: quiet buckets between two faults would hide both.
        let worst = deviation.worst()?;
        let (mut start, mut end) = (worst.start, worst.end);
        for (later, earlier) in deviation.buckets.iter().zip(deviation.buckets.iter().rev()) {
            end = if later.start == end { later.end } else { end };
            start = if earlier.end == start { earlier.start } else { start };
        }
        let (time, segment) =
            (column.or_else(|| case.event_column(table))?, deviation.segment.as_deref());
        Some(Self { table, time, metric, segment, change: worst.change(), start, end })
    }

    /// The window's table and each one upstream that its time comes from, with that column.
    pub fn trail(&self, case: &Case<'a>) -> Vec<(&'a Asset, String)> {
        let parent = |(table, time): &(&'a Asset, String)| time_in_parent(case, table, time);
        std::iter::successors(Some((self.table, self.time.clone())), parent).collect()
    }

    /// The condition for the flagged segment, where the table has its column.
    pub fn segment_filter(&self, case: &Case<'a>, table: &Asset) -> Option<String> {
        let column = case.column(table, self.metric?.by.as_ref()?)?;
        let (dialect, segment) = (case.dialect(), self.segment?);
        Some(format!(
            "coalesce(nullif({}, ''), '(blank)') = {}",
            column.as_text(dialect),
            dialect.literal(segment)
        ))
    }

    /// An aggregate over the window, beside its median over the weeks before.
    pub async fn measure(
        &self,
        case: &Case<'a>,
        table: &Asset,
        time: &str,
        aggregate: &str,
        filter: Option<&str>,
    ) -> Result<Measured> {
        let length = self.end.as_second() - self.start.as_second();
        let step = (length + WEEK - 1) / WEEK * WEEK;
        let filter = filter.map_or(String::new(), |filter| format!(" and {filter}"));
        let stretch = |back: i64| {
            let [start, end] =
                [self.start, self.end].map(|moment| time::shifted(moment, -back * step));
            let during = case.during(table, time, start, end);
            let label = if back == 0 { "flagged".to_owned() } else { format!("earlier_{back}") };
            format!(
                "    (select {aggregate} from {} where {during}{filter}) as {label}",
                case.table(table)
            )
        };
        let sql = format!(
            "select\n{}",
            (0..=WEEKS_COMPARED).map(stretch).collect::<Vec<_>>().join(",\n")
        );
        let row = case.row(&sql).await?;
        if row.text(0).is_some() && row.number(0).is_none() {
            return Err(crate::rehearse::not_finite("The total of those hours"));
        }
        let mut earlier: Vec<f64> =
            (1..row.0.len()).filter_map(|index| row.number(index)).collect();
        // A young table has nothing in the oldest weeks.
        while earlier.len() > 1 && earlier.last() == Some(&0.0) {
            earlier.pop();
        }
        earlier.sort_by(f64::total_cmp);
        let usual = earlier.get(earlier.len() / 2).copied().unwrap_or_default();
        Ok(Measured { now: row.number(0).unwrap_or_default(), usual, sql })
    }
}

/// Of several parents, as in a union, the one that fails a check of its own.
pub(super) fn time_in_parent<'a>(
    case: &Case<'a>,
    table: &Asset,
    time: &str,
) -> Option<(&'a Asset, String)> {
    let mut inputs = case.inputs(table, time);
    inputs.retain(|(parent, name)| case.column(parent, name).is_some_and(|c| c.class.is_time()));
    let is_quiet = |parent: &Asset| {
        case.signals.iter().all(|signal| !case.graph.feeds(&signal.asset, &parent.id))
    };
    inputs.into_iter().min_by_key(|(parent, _)| is_quiet(parent))
}
