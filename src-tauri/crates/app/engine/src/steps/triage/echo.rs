//! Whether a new failure is only an accepted incident again, seen by another check. No I/O.

use countersign_api::Closure;
use countersign_detect::{Bucket, CheckKind, CheckResult, CheckStatus};
use countersign_repair::{Cause, CauseKind};
use countersign_sql::time::{self, DAY};

use super::{
    correlation::{Correlation, gap, go_the_same_way},
    symptom::{Category, Symptom, buckets_of},
};
use crate::records::Incident;

/// A table that is built nightly from one that is built nightly shows a day this much later.
const ECHOES_FOR: i64 = 3 * DAY;
/// Up to this many times as far off is no worse.
const NO_WORSE: f64 = 1.25;

/// A gap's rows are an estimate, and so is what the day of their load would have had.
const GAP_SLACK: f64 = 1.5;

/// An incident that a person closed while it still failed.
pub struct Accepted<'a> {
    incident: &'a Incident,
    closure: &'a Closure,
    symptoms: Vec<Symptom<'a>>,
    /// A feed that was accepted as stale has not moved since.
    is_still_stale: bool,
}

impl<'a> Accepted<'a> {
    /// `None` unless it can still have an echo.
    pub fn of(
        incident: &'a Incident,
        correlation: &Correlation<'a>,
        results: &[CheckResult],
    ) -> Option<Self> {
        let closure = incident.closed.as_ref().filter(|closure| closure.is_by_a_person())?;
        let failing = || incident.signals.iter().filter(|it| !it.cleared).map(|it| &it.check);
        let is_still_stale = failing().filter(|it| it.kind == CheckKind::Freshness).any(|old| {
            results.iter().any(|now| {
                now.status == CheckStatus::Warned
                    && (&now.id, &now.fingerprint) == (&old.id, &old.fingerprint)
            })
        });
        // A closure that is later than a replayed check tells nothing by its time.
        let since = closure.at.min(time::shifted(incident.updated_at, ECHOES_FOR));
        let is_recent = correlation.now.duration_since(since).as_secs() <= ECHOES_FOR;
        (is_recent || is_still_stale).then(|| Self {
            symptoms: failing().map(|check| correlation.symptom(check)).collect(),
            incident,
            closure,
            is_still_stale,
        })
    }

    /// An event that holds anything later, different or worse is none.
    pub fn is_echoed_by(&self, event: &[Symptom], correlation: &Correlation) -> bool {
        event.iter().all(|new| {
            let related: Vec<_> =
                self.symptoms.iter().filter(|old| correlation.are_one(old, new)).collect();
            let cause = self.incident.diagnosis.as_ref().map(|diagnosis| &diagnosis.cause);
            match buckets_of(new.check) {
                _ if cause.is_some_and(|cause| fills_the_gap(cause, new)) => true,
                [] => related.iter().any(|old| is_passed_on(old, new)),
                buckets => buckets.iter().all(|bucket| {
                    related.iter().any(|old| self.accounts_for(old, new.check, bucket, correlation))
                }),
            }
        })
    }

    fn accounts_for(
        &self,
        old: &Symptom,
        new: &CheckResult,
        bucket: &Bucket,
        correlation: &Correlation,
    ) -> bool {
        let accepted_at = match self.closure.at <= correlation.now {
            true => self.closure.at,
            false => self.incident.updated_at,
        };
        let had_begun = bucket.start < accepted_at;
        if old.category != Category::Number {
            let is_of_its_time = bucket.end > time::shifted(self.incident.began_at(), -2 * DAY);
            let is_starved = self.is_still_stale && old.category == Category::Stale;
            return is_of_its_time && (had_begun || is_starved && bucket.change() < 0.0);
        }
        let (is_count, is_same_check) = (new.kind == CheckKind::Volume, old.check.id == new.id);
        buckets_of(old.check).iter().any(|known| {
            let length = bucket.end.duration_since(bucket.start).as_secs();
            let shorter = length.min(known.end.duration_since(known.start).as_secs());
            let is_same_time = -2 * gap(known, bucket) >= shorter;
            let is_next = gap(known, bucket) < DAY;
            let is_no_worse = go_the_same_way(known, bucket)
                && bucket.change().abs() <= NO_WORSE * known.change().abs();
            // Rows are counted on the day on which they were loaded, which may be the next.
            let is_their_load = is_count && had_begun && is_no_worse;
            let (short, surplus) = (known.expected - known.value, bucket.value - bucket.expected);
            let is_catching_up =
                is_count && is_same_check && surplus > 0.0 && surplus <= NO_WORSE * short;
            // How far one metric was off is no measure for another, but it is for the rows behind it.
            let is_comparable = is_count || metric_of(old.check) == metric_of(new);
            let goes_on_as_expected = self.closure.expected && is_comparable && is_no_worse;
            match is_same_time {
                // A bucket that fails its own check again has changed since it was accepted.
                true => !is_same_check,
                false => is_next && (is_their_load || is_catching_up || goes_on_as_expected),
            }
        })
    }
}

/// `None` for a row count.
fn metric_of(check: &CheckResult) -> Option<&String> {
    check.deviation.as_ref()?.metric.as_ref()
}

/// The rows that never arrived have come after all, and swell the day of their load.
pub fn fills_the_gap(cause: &Cause, new: &Symptom) -> bool {
    let surplus = || buckets_of(new.check).iter().map(|it| it.value - it.expected);
    let missing = cause.rows.filter(|_| cause.kind == CauseKind::FeedGap).unwrap_or_default();
    (new.check.kind, new.category) == (CheckKind::Volume, Category::Number)
        && new.is_fed_by(&cause.asset)
        && surplus().all(|rows| rows > 0.0)
        && surplus().sum::<f64>() <= GAP_SLACK * missing as f64
}

/// The same fault has reached another table. A check that fails again itself has got worse.
fn is_passed_on(old: &Symptom, new: &Symptom) -> bool {
    let rows = old.check.rows.zip(new.check.rows);
    let is_no_worse = rows.is_none_or(|(old, new)| new as f64 <= NO_WORSE * old as f64);
    let is_below = new.is_fed_by(&old.check.asset);
    let has_stopped_it = old.category == Category::Unbuilt || old.check.kind == CheckKind::Test;
    let is_same_fault = match new.category {
        Category::Number | Category::Unbuilt | Category::Other => false,
        Category::Stale => old.is_like(new) || has_stopped_it && is_below,
        _ if old.check.asset == new.check.asset => {
            old.is_like(new) && old.check.columns == new.check.columns
        }
        _ => old.is_like(new) && is_below,
    };
    old.check.id != new.check.id && is_same_fault && is_no_worse
}
