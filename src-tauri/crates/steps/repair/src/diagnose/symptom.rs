//! The incident as a quantity: this number, in these buckets, off by this much.

use countersign_base::Result;
use countersign_baseline::Grain;
use countersign_detect::{Bucket, CheckKind, CheckResult, Deviation, Metric};
use countersign_sql::time::{self, DAY};
use jiff::tz::TimeZone;

use super::rank::{Weight, fit_of};
use crate::{
    Investigation,
    explain::{Number, Stretch},
};

const LONGEST_SECONDS: i64 = 7 * DAY;
/// A number that has kept less than this of its flagged change has been fixed since the check.
const STILL_OFF: f64 = 0.2;
/// In buckets. A fault goes on through a weekend that has no rows to show it.
const LONGEST_BREAK: i32 = 3;

pub(super) struct Symptom<'a> {
    pub number: Number<'a>,
    pub value: f64,
    pub expected: f64,
}

impl<'a> Symptom<'a> {
    /// The metric that is furthest off, apart from those named in `except`. A row count will do,
    /// unless a table is plainly broken.
    pub async fn of(investigation: &Investigation<'a>, except: &[String]) -> Result<Option<Self>> {
        let is_broken = investigation.signals.iter().any(|signal| {
            use CheckKind::*;
            matches!(signal.kind, Run | Schema | Unique | Completeness | Consistency | Test)
        });
        let mut series: Vec<_> = investigation
            .signals
            .iter()
            .filter_map(|signal| series_of(investigation, signal))
            .collect();
        series.retain(|(signal, _, metric)| {
            (signal.kind == CheckKind::Metric || !is_broken) && !except.contains(&metric.name)
        });
        let size =
            |deviation: &Deviation| deviation.worst().map_or(0.0, |it| it.change().abs().min(1.0));
        series.sort_by(|a, b| a.0.kind.cmp(&b.0.kind).then(size(b.1).total_cmp(&size(a.1))));
        for (signal, deviation, metric) in series {
            let (Some(table), run) = (investigation.graph.get(&signal.asset), run_of(deviation))
            else {
                continue;
            };
            let starts = run.iter().map(|bucket| bucket.start).collect();
            let number =
                Number::read(investigation, metric, table, deviation.segment.clone(), starts)
                    .await?;
            let (value, expected) =
                (number.value()?, run.iter().map(|it| it.expected).sum::<f64>());
            let flagged = run.iter().map(|it| it.value - it.expected).sum::<f64>();
            if flagged == 0.0 || (value - expected) / flagged > STILL_OFF {
                return Ok(Some(Self { number, value, expected }));
            }
        }
        Ok(None)
    }

    pub fn change(&self) -> f64 {
        self.value - self.expected
    }

    /// For a fault that has moved the number by `effect`.
    pub fn weigh(&self, effect: f64) -> Weight {
        let share = Some(effect / self.change()).filter(|share| share.is_finite());
        Weight { share, without: Some(self.value - effect), ..Weight::default() }
    }

    /// For a fault that no query can take back. It adds `relative` of some table's rows, `rows` in
    /// number, and that table may hold the number's own rows, or those of all its segments.
    pub fn estimate(&self, relative: f64, rows: Option<f64>) -> Weight {
        let shares = [
            relative / (self.change() / self.expected.abs()),
            relative / self.number.overall_change(),
            rows.map_or(f64::NAN, |rows| rows / self.number.more_rows()),
        ];
        let moves_with_rows = self.number.more_rows() * self.change() > 0.0;
        let shares = shares
            .into_iter()
            .take(if moves_with_rows { 3 } else { 1 })
            .filter(|it| it.is_finite());
        Weight {
            share: shares.max_by(|a, b| fit_of(*a).total_cmp(&fit_of(*b))),
            ..Weight::default()
        }
    }
}

fn series_of<'c>(
    investigation: &Investigation,
    signal: &'c CheckResult,
) -> Option<(&'c CheckResult, &'c Deviation, Metric)> {
    let deviation = signal.deviation.as_ref().filter(|it| it.worst().is_some())?;
    let mut metric = match signal.kind {
        CheckKind::Metric => {
            investigation.metric_of(deviation).filter(|it| !it.is_pushed())?.clone()
        }
        CheckKind::Volume => Metric {
            name: format!("count(*) of {}", investigation.graph.name(&signal.asset)),
            value: Some("count(*)".to_owned()),
            time: Some(investigation.dialect().quote_ident(signal.columns.first()?)),
            grain: Grain::Day,
            ..Metric::default()
        },
        _ => return None,
    };
    metric.by = metric.by.filter(|_| deviation.segment.is_some());
    Some((signal, deviation, metric))
}

/// The start of the run around the worst bucket. The weeks before that are as they should be.
fn run_of(deviation: &Deviation) -> Vec<Bucket> {
    let goes_on = |a: &Bucket, b: &Bucket| {
        b.start.duration_since(a.end) <= a.end.duration_since(a.start) * LONGEST_BREAK
            && a.change() * b.change() > 0.0
    };
    let mut runs = deviation.buckets.chunk_by(goes_on);
    let run = runs.find(|run| {
        deviation.worst().is_some_and(|worst| run.iter().any(|it| it.start == worst.start))
    });
    let run = run.unwrap_or_default();
    let is_early =
        |bucket: &&Bucket| bucket.start < time::shifted(run[0].start, LONGEST_SECONDS - time::HOUR);
    run.iter().take_while(is_early).copied().collect()
}

/// Where to look when no number has moved: from the day before the incident on.
pub(super) fn last_days(investigation: &Investigation) -> Stretch {
    let start = Grain::Day
        .floor(time::shifted(investigation.opened_at.min(investigation.now), -DAY), &TimeZone::UTC);
    let end = investigation.now.min(time::shifted(start, LONGEST_SECONDS));
    Stretch::new(start, end, TimeZone::UTC)
}
