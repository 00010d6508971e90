//! A table's checks and its score.

use std::cmp::Ordering;

use countersign_api::{InspectTable, TableReport};
use countersign_base::{Code, Error, Result};
use countersign_detect::{CheckKind, CheckResult, CheckStatus, Dimension, pass_rate};
use jiff::Timestamp;

use super::Context;
use crate::shapes::{Level, Tenant, Unknown, arguments, replies, since, word};

arguments! {
    pub struct Dataset {
        /// An id, or any unambiguous name.
        dataset_id: String,
        customer_id: Tenant,
        /// With `database`, it tells apart tables of one name.
        schema: Option<String>,
        database: Option<String>,
    }

    pub struct RunCheck {
        #[serde(flatten)]
        dataset: Dataset,
        /// Of null_rate, uniqueness, freshness and volume. Otherwise those and every other check.
        #[serde(default)]
        metrics: Vec<String>,
        #[serde(default)]
        columns: Vec<String>,
    }
}

replies! {
    pub struct CheckRun {
        dataset_id: String,
        customer_id: Tenant,
        /// The percent of the judged checks that passed.
        overall_score: Option<f64>,
        metrics: Vec<Measure>,
        anomalies: Vec<Anomaly>,
        checked_at: Option<i64>,
        duration_ms: i64,
        status: &'static str,
        stub_fallback: bool,
    }

    struct Measure {
        name: String,
        #[serde(rename = "type")]
        kind: &'static str,
        value: Option<f64>,
        /// Set where a check has one fixed limit. Most learn theirs from history, as `details` says.
        threshold: Option<f64>,
        /// Null while it is learning or muted, and when it could not be checked.
        passed: Option<bool>,
        details: String,
    }

    struct Anomaly {
        id: String,
        metric: String,
        severity: Level,
        value: Option<f64>,
        expected: Option<f64>,
        /// As a signed share of the expected value.
        deviation: Option<f64>,
        description: String,
        detected_at: Option<i64>,
        deduplicated: Unknown,
    }

    pub struct QualityScore {
        dataset_id: String,
        score: Option<u32>,
        breakdown: Breakdown,
        /// Against the last recorded check: improving, stable or declining.
        trend: Option<&'static str>,
        updated_at: Option<i64>,
        column_breakdown: Vec<ColumnScore>,
    }

    /// Each is the percent of its checks that pass, or null when it has none.
    pub struct Breakdown {
        completeness: Option<f64>,
        accuracy: Option<f64>,
        consistency: Option<f64>,
        freshness: Option<f64>,
        uniqueness: Option<f64>,
    }

    struct ColumnScore {
        column: String,
        #[serde(rename = "type")]
        data_type: String,
        completeness: Option<f64>,
        /// Known only for a key.
        uniqueness: Option<f64>,
        null_rate: Option<f64>,
        distinct_ratio: Option<f64>,
    }
}

/// Clients send a default schema and database, so those count only when the name needs them.
async fn scan(context: &Context<'_>, dataset: &Dataset) -> Result<TableReport> {
    let parts = [&dataset.schema, &dataset.database].into_iter().flatten();
    let mut name = dataset.dataset_id.clone();
    let inspect =
        |asset| context.client.inspect_table(InspectTable { asset, afresh: true }, context.job);
    let mut outcome = inspect(name.clone()).await;
    for part in parts {
        if outcome.as_ref().is_err_and(|error| error.code == Code::Ambiguous) {
            name = format!("{part}.{name}");
            outcome = inspect(name.clone()).await.or(outcome);
        }
    }
    let report = outcome?;
    match report.checks.iter().find(|check| check.kind == CheckKind::Scan) {
        Some(failure) => Err(Error::new(
            Code::Unreachable,
            &failure.summary,
            "Nothing is known of the table now.",
        )),
        None => Ok(report),
    }
}

pub async fn run_quality_check(context: &Context<'_>, request: RunCheck) -> Result<CheckRun> {
    let start = Timestamp::now();
    let report = scan(context, &request.dataset).await?;
    let is_column =
        |name: &&String| report.columns.iter().any(|it| it.name.eq_ignore_ascii_case(name));
    if let Some(name) = request.columns.iter().find(|name| !is_column(name)) {
        let message = format!("{} has no column called \"{name}\".", report.asset.name);
        return Err(Error::new(Code::NotFound, message, "explain_table lists its columns."));
    }
    let is_asked_for = |(check, measure): &(&CheckResult, Measure)| {
        let is_named =
            |own: &String| request.columns.iter().any(|name| name.eq_ignore_ascii_case(own));
        let is_of_a_column =
            matches!(check.kind, CheckKind::Nulls | CheckKind::Unique | CheckKind::Drift);
        (request.metrics.is_empty() || request.metrics.iter().any(|kind| kind == measure.kind))
            && (request.columns.is_empty() || !is_of_a_column || check.columns.iter().any(is_named))
    };
    let (checks, metrics): (Vec<_>, Vec<_>) = report
        .checks
        .iter()
        .map(|check| (check, measure(&report, check)))
        .filter(is_asked_for)
        .unzip();
    let checked_at = report.at.map(|at| at.as_millisecond());
    let anomaly = |(check, measure): (&&CheckResult, &Measure)| {
        let worst = check.deviation.as_ref().and_then(|found| found.worst());
        Some(Anomaly {
            severity: match check.status {
                CheckStatus::Failed => Level::Critical,
                CheckStatus::Warned => Level::Warning,
                _ => return None,
            },
            id: check.id.clone(),
            metric: measure.name.clone(),
            value: measure.value,
            expected: worst.map(|bucket| bucket.expected).or(measure.threshold),
            deviation: worst.map(|bucket| bucket.change()),
            description: check.summary.clone(),
            detected_at: checked_at,
            deduplicated: (),
        })
    };
    Ok(CheckRun {
        dataset_id: request.dataset.dataset_id,
        customer_id: request.dataset.customer_id,
        overall_score: pass_rate(checks.iter().copied()),
        anomalies: checks.iter().zip(&metrics).filter_map(anomaly).collect(),
        duration_ms: since(start),
        status: "completed",
        stub_fallback: false,
        metrics,
        checked_at,
    })
}

pub async fn get_quality_score(context: &Context<'_>, dataset: Dataset) -> Result<QualityScore> {
    let report = scan(context, &dataset).await?;
    let columns = report.columns.iter().map(|column| {
        let is_its_key =
            |it: &&CheckResult| it.kind == CheckKind::Unique && it.columns == [column.name.clone()];
        let distinct_ratio =
            report.checks.iter().find(is_its_key).and_then(|key| measure(&report, key).value);
        let null_rate = share(column.nulls, &report);
        ColumnScore {
            column: column.name.clone(),
            data_type: column.data_type.clone(),
            completeness: null_rate.map(|rate| 100.0 * (1.0 - rate)),
            uniqueness: distinct_ratio.map(|ratio| 100.0 * ratio),
            null_rate,
            distinct_ratio,
        }
    });
    Ok(QualityScore {
        dataset_id: dataset.dataset_id,
        score: report.score.value,
        breakdown: breakdown(&report.checks),
        trend: report.score.value.zip(report.recorded_score).map(|(now, then)| {
            match now.cmp(&then) {
                Ordering::Greater => "improving",
                Ordering::Equal => "stable",
                Ordering::Less => "declining",
            }
        }),
        updated_at: report.at.map(|at| at.as_millisecond()),
        column_breakdown: columns.collect(),
    })
}

pub(super) fn breakdown(checks: &[CheckResult]) -> Breakdown {
    let of = |dimension: Dimension| dimension.pass_rate(checks);
    Breakdown {
        completeness: of(Dimension::Completeness),
        accuracy: of(Dimension::Accuracy),
        consistency: of(Dimension::Consistency),
        freshness: of(Dimension::Freshness),
        uniqueness: of(Dimension::Uniqueness),
    }
}

pub(super) fn age_in_hours(report: &TableReport, at: Option<Timestamp>) -> Option<f64> {
    Some(at?.duration_since(report.newest?).as_secs_f64().max(0.0) / 3600.0)
}

fn share(rows: Option<i64>, report: &TableReport) -> Option<f64> {
    Some(rows? as f64 / report.rows.filter(|all| *all > 0)? as f64)
}

fn measure(report: &TableReport, check: &CheckResult) -> Measure {
    let columns = check.columns.join("_");
    let worst = check.deviation.as_ref().and_then(|found| found.worst()).map(|bucket| bucket.value);
    let (name, kind, value, threshold) = match check.kind {
        CheckKind::Nulls => {
            let nulls = report.columns.iter().find(|it| it.name == columns).and_then(|it| it.nulls);
            (format!("null_rate_{columns}"), "null_rate", share(nulls, report), None)
        }
        CheckKind::Unique => {
            let distinct =
                share(check.rows.or((check.status == CheckStatus::Passed).then_some(0)), report)
                    .map(|surplus| 1.0 - surplus);
            (format!("uniqueness_{columns}"), "uniqueness", distinct, Some(1.0))
        }
        CheckKind::Freshness => {
            ("freshness".to_owned(), "freshness", age_in_hours(report, report.at), None)
        }
        CheckKind::Volume if check.subject() == "total" => {
            ("row_count".to_owned(), "volume", report.rows.map(|rows| rows as f64), None)
        }
        CheckKind::Volume => ("daily_row_count".to_owned(), "volume", worst, None),
        other => {
            let name =
                format!("{}_{}", word(other), check.subject()).trim_end_matches('_').to_owned();
            (name, other.name(), worst.or(check.rows.map(|rows| rows as f64)), None)
        }
    };
    Measure {
        name,
        kind,
        value,
        threshold,
        passed: check.verdict(),
        details: check.summary.clone(),
    }
}
