//! When the watch diagnoses an incident again that only waits. Each diagnosis starts dbt.

use countersign_api::{Alarm, Signal};
use countersign_base::{Digest, Job, Result};
use countersign_detect::{CheckKind, CheckResult};
use countersign_repair::{CauseKind, Diagnosis};
use countersign_sql::time::DAY;
use countersign_warehouses::Row;

use super::Diagnoser;
use crate::{
    records::{DIAGNOSIS_INPUTS, DiagnosisInputs, Incident, TABLES},
    steps::triage::symptom::buckets_of,
};

/// A flagged bucket has changed when it moves by this share of its distance from the usual value.
const MOVED: f64 = 0.1;

impl Diagnoser {
    /// Keeps what the diagnosis rested on. `signals` are those that it saw.
    pub async fn note_grounds(
        &self,
        id: &str,
        signals: Vec<Signal>,
        diagnosis: &Diagnosis,
        job: &Job,
    ) -> Result<()> {
        let grounds = DiagnosisInputs {
            at: self.env.now(),
            signals,
            commit: self.commit().await,
            source_rows: self.source_rows(diagnosis).await?,
            gap: self.look_at_gap(diagnosis, job).await,
        };
        self.save_grounds(id, &grounds).await
    }

    /// Git and the warehouse are asked only after a check, and not every few seconds.
    pub async fn has_new_inputs(
        &self,
        incident: &Incident,
        is_after_check: bool,
        job: &Job,
    ) -> Result<bool> {
        let known = self.store.get(&DIAGNOSIS_INPUTS, &incident.id).await?;
        let Some((mut known, diagnosis)) = known.zip(incident.diagnosis.as_ref()) else {
            return Ok(true);
        };
        if incident.alarm == Alarm::Waiting || have_moved(&known.signals, &incident.signals) {
            return Ok(true);
        }
        if !is_after_check {
            return Ok(false);
        }
        let is_old = self.env.now().duration_since(known.at).as_secs().abs() >= DAY;
        if is_old || known.commit != self.commit().await {
            return Ok(true);
        }
        // Files can arrive without any check noticing, as when a model skips them.
        let rows = self.source_rows(diagnosis).await?;
        if rows == known.source_rows {
            return Ok(false);
        }
        if known.gap.is_none() || known.gap != self.look_at_gap(diagnosis, job).await {
            return Ok(true);
        }
        known.source_rows = rows;
        self.save_grounds(&incident.id, &known).await.map(|()| false)
    }

    async fn save_grounds(&self, id: &str, grounds: &DiagnosisInputs) -> Result<()> {
        self.store.put(&DIAGNOSIS_INPUTS, id, grounds).await
    }

    async fn commit(&self) -> Option<String> {
        self.repository.git().await.ok()??.head().await.ok()?
    }

    /// Of the source with the gap, at the last check.
    async fn source_rows(&self, diagnosis: &Diagnosis) -> Result<Option<i64>> {
        if diagnosis.cause.kind != CauseKind::FeedGap {
            return Ok(None);
        }
        let state = self.store.get(&TABLES, diagnosis.cause.asset.as_str()).await?;
        Ok(state.map(|state| state.learned.latest.rows))
    }

    /// A digest of what the query that showed the gap gives now. `None` when it cannot be run.
    async fn look_at_gap(&self, diagnosis: &Diagnosis, job: &Job) -> Option<Digest> {
        let source = &Some(&diagnosis.cause).filter(|it| it.kind == CauseKind::FeedGap)?.asset;
        let graph = self.catalog.graph(job).await.ok()?;
        let proofs =
            || diagnosis.evidence.iter().rev().filter(|it| it.at_fault && it.sql.is_some());
        let proof = (proofs().find(|it| it.asset == *source))
            .or_else(|| proofs().find(|it| graph.feeds(source, &it.asset)))?;
        let sql = self.scrubbing.runnable_sql(proof.sql.as_ref()?).await.ok()?;
        let warehouse = self.connections.warehouse(job).await.ok()?;
        let rows = job.unless_cancelled(warehouse.query(&sql)).await.ok()?.rows;
        // Sums of floats differ in their last digits from one run to the next.
        let cell = |row: &Row, at| match row.number(at) {
            Some(number) => format!("{number:.8e} "),
            None => format!("{:?} ", row.text(at)),
        };
        let line = |row: &Row| String::from_iter((0..row.0.len()).map(|at| cell(row, at)));
        let mut lines = Vec::from_iter(rows.iter().map(line));
        lines.sort();
        Some(Digest::of(lines.join("\n")))
    }
}

/// A fault that merely goes on, with one more bucket or some more rows, has not.
fn have_moved(diagnosed: &[Signal], now: &[Signal]) -> bool {
    fn failing(signals: &[Signal]) -> Vec<&CheckResult> {
        signals.iter().filter(|it| !it.cleared).map(|it| &it.check).collect()
    }
    let is_as_it_was = |(was, is): (&&CheckResult, &&CheckResult)| {
        let rows = was.rows.zip(is.rows);
        let is_kept = |old: &countersign_detect::Bucket| {
            let slack = MOVED * (old.value - old.expected).abs();
            buckets_of(is)
                .iter()
                .any(|it| it.start == old.start && (it.value - old.value).abs() <= slack)
        };
        (&was.id, &was.columns) == (&is.id, &is.columns)
            && rows.is_none_or(|(was, is)| was / 2 <= is && is / 2 <= was)
            && buckets_of(was).iter().all(is_kept)
            && (is.kind != CheckKind::Freshness || was.fingerprint == is.fingerprint)
    };
    let (diagnosed, now) = (failing(diagnosed), failing(now));
    diagnosed.len() != now.len() || !diagnosed.iter().zip(&now).all(is_as_it_was)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::steps::triage::fixtures::{failed, metric, stale};

    #[test]
    fn a_fault_that_only_goes_on_is_no_news() {
        let nulls = |rows| failed(CheckKind::Nulls, "orders", &["amount"]).with_rows(rows);
        let older = CheckResult { summary: "Older".to_owned(), ..stale("orders", 1, 0) };
        let low = |days: &[(i64, f64)]| metric("sales", "mart", days);
        for (was, is, is_news) in [
            (vec![stale("orders", 1, 0)], vec![older], false),
            (vec![nulls(100)], vec![nulls(130)], false),
            (vec![low(&[(1, 50.0)])], vec![low(&[(1, 51.0), (2, 40.0)])], false),
            (vec![stale("orders", 1, 0)], vec![stale("orders", 2, 0)], true),
            (vec![nulls(100)], vec![nulls(900)], true),
            (vec![low(&[(1, 50.0)])], vec![low(&[(1, 80.0)])], true),
            (vec![nulls(100)], vec![nulls(100), low(&[(1, 50.0)])], true),
        ] {
            let [was, is] = [was, is].map(|checks| {
                Vec::from_iter(checks.into_iter().map(|check| Signal { check, cleared: false }))
            });
            assert_eq!(have_moved(&was, &is), is_news, "{is:?}");
        }
    }
}
