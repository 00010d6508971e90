//! What a person asks about a number or a finding.

use countersign_api::{FindingRef, InvestigationReport, MetricBucket, Signal};
use countersign_base::{Code, Error, Job, Result};
use countersign_detect::{Bucket, CheckKind, CheckResult, CheckStatus, Deviation};
use countersign_repair::{Explanation, Sample, TableProfile};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use super::Diagnoser;
use crate::{
    parts::{catalog::assets::asset_of, locks::LockOn},
    records::ASKED,
    refusals::wrong_state,
};

impl Diagnoser {
    pub async fn explain(&self, request: &MetricBucket, job: &Job) -> Result<Explanation> {
        let config = self.rules.team_config().await?;
        let metric = config.metric(&request.metric)?;
        let time = moment_in(&metric.zone()?, &request.time)?;
        if request.segment.is_some() && metric.by.is_none() {
            return Err(Error::new(
                Code::BadInput,
                format!("{} has no `by`, and so no segments.", metric.name),
                "Leave the segment out.",
            ));
        }
        self.catalog.sync(job).await?;
        let context =
            self.context_with(Err(Error::internal("an explanation asked for dbt")), job).await?;
        let table = asset_of(context.graph(), metric)?.id.clone();
        let investigation = context.investigation_of(None, vec![table], &[], job).await?;
        let watched = investigation.metrics.iter().find(|it| it.metric.name == metric.name);
        let watched =
            watched.ok_or_else(|| Error::internal("a metric with a table is not watched"))?;
        investigation.explain(watched, request.segment.clone(), time).await
    }

    pub async fn investigate(
        &self,
        request: &MetricBucket,
        job: &Job,
    ) -> Result<InvestigationReport> {
        self.env.ensure_no_reviewer()?;
        let Explanation { metric, segment, start, end, label, value, expected, .. } =
            self.explain(request, job).await?;
        let (graph, actor) = (self.catalog.graph(job).await?, self.identity.actor().await?);
        let config = self.rules.team_config().await?;
        let table = asset_of(&graph, config.metric(&metric)?)?;
        let name =
            segment.as_ref().map_or(metric.clone(), |segment| format!("{metric} ({segment})"));
        let mut signal =
            CheckResult::new(CheckKind::Metric, &table.id, &format!("{ASKED}{name}/{label}"))
                .is(CheckStatus::Failed, format!("{actor} asks about {name} for {label}."));
        let is_about_it = |signal: &Signal| {
            let mut deviations = signal.check.deviation.iter().filter(|_| !signal.cleared);
            deviations.any(|it| {
                it.metric.as_ref() == Some(&metric)
                    && (segment.is_none() || it.segment == segment)
                    && it.buckets.iter().any(|it| it.start == start)
            })
        };
        let lock = self.locks.lock(LockOn::Incidents, job).await?;
        let known = self
            .records
            .open_incidents()
            .await?
            .into_iter()
            .find(|it| it.signals.iter().any(is_about_it));
        signal.deviation = Some(Deviation {
            metric: Some(metric),
            segment,
            buckets: vec![Bucket { start, end, value, expected }],
        });
        let incident = match known {
            Some(known) => known.key,
            None => self.triage.open_with(&lock, &graph, vec![signal]).await?,
        };
        drop(lock);
        Ok(InvestigationReport { diagnosis: self.diagnose(&incident, job).await?, incident })
    }

    pub async fn profile(&self, table: &str, job: &Job) -> Result<TableProfile> {
        self.ensure_a_person()?;
        let context =
            self.context_with(Err(Error::internal("a profile asked for dbt")), job).await?;
        let investigation = context.investigation_of(None, Vec::new(), &[], job).await?;
        investigation.profile(context.graph().resolve_table(table)?).await
    }

    fn ensure_a_person(&self) -> Result<()> {
        match self.env.host.agent {
            Some(_) => Err(Error::new(
                Code::NotInteractive,
                "Rows are shown to people only.",
                "Ask a person to look at them.",
            )),
            None => Ok(()),
        }
    }

    pub async fn sample_rows(&self, request: &FindingRef, job: &Job) -> Result<Sample> {
        self.ensure_a_person()?;
        let evidence = match request.id.trim().to_lowercase().starts_with("fix-") {
            true => self.records.proposal(&request.id).await?.origin.evidence().to_vec(),
            false => self
                .records
                .item(&request.id)
                .await?
                .view()
                .diagnosis
                .map(|it| it.evidence)
                .unwrap_or_default(),
        };
        let finding = request.finding.checked_sub(1).and_then(|place| evidence.get(place));
        let Some((table, sql)) = finding.and_then(|it| Some((&it.asset, it.rows_sql.as_ref()?)))
        else {
            let message =
                format!("Finding {} of {} has no rows to show.", request.finding, request.id);
            return Err(wrong_state(message, "`countersign diagnose` marks those that have."));
        };
        let context =
            self.context_with(Err(Error::internal("a sample asked for dbt")), job).await?;
        let investigation = context.investigation_of(None, Vec::new(), &[], job).await?;
        investigation
            .sample(
                context.graph().resolve(table.as_str())?,
                &self.scrubbing.runnable_sql(sql).await?,
            )
            .await
    }
}

/// A date, or a time without an offset, is local.
fn moment_in(zone: &TimeZone, text: &str) -> Result<Timestamp> {
    let local = || zone.to_timestamp(text.trim().parse::<DateTime>().ok()?).ok();
    let is_sane = |time: &Timestamp| (0..10_000_000_000).contains(&time.as_second());
    text.trim().parse().ok().or_else(local).filter(is_sane).ok_or_else(|| {
        Error::new(
            Code::BadInput,
            "The time is not a date or a moment.",
            "Write it as 2026-09-28, or 2026-09-28T14:00.",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_the_metrics_own_day() {
        let zone = TimeZone::get("America/New_York").unwrap();
        let read = |text| moment_in(&zone, text).map(|it| it.to_string()).ok();
        assert_eq!(read(" 2026-06-01").as_deref(), Some("2026-06-01T04:00:00Z"));
        assert_eq!(read("2026-06-01T00:00:00Z").as_deref(), Some("2026-06-01T00:00:00Z"));
        assert_eq!([read("Tuesday"), read("01/06/2026")], [None, None]);
    }
}
