//! Commenting on, snoozing and closing an incident.

use std::collections::BTreeSet;

use countersign_api::{CloseIncident, Closure, Incident, Proposal, ProposalStatus, Remark, Snooze};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::NoteBody;
use countersign_ledger::{Author, Event};
use countersign_sql::time::{self, HOUR};
use countersign_store::{Batch, Stored};

use super::{alarm, assets_of};
use crate::{
    host::random_id,
    locks::Turn,
    records::{ACCEPTANCE, GROUNDS, METRICS, ONLY, TABLES},
    tasks::revoked_by,
    workspace::{Workspace, typed_text, wrong_state},
};

const MAX_SNOOZE_HOURS: u32 = 24 * 90;

impl Workspace {
    pub async fn comment(&self, request: Remark) -> Result<()> {
        let incident = self.incident(&request.incident).await?;
        let mut batch = Batch::default();
        batch.log(self.entry(
            &self.actor().await?,
            Some(&incident.id),
            typed_text(&request.text)?,
            Event::Commented { proposal: None },
        ));
        self.store.commit(batch).await
    }

    pub async fn snooze(&self, request: Snooze, job: &Job) -> Result<()> {
        if request.hours > MAX_SNOOZE_HOURS {
            return Err(Error::new(
                Code::BadInput,
                "A snooze lasts at most 90 days.",
                "Mute the check if it should stay quiet.",
            ));
        }
        let _lock = self.lock(Turn::Incidents, job).await?;
        let mut incident = self.open_incident(&request.incident).await?;
        let seconds = i64::from(request.hours) * HOUR;
        incident.snoozed_until = (seconds > 0).then(|| time::shifted(self.now(), seconds));
        let summary = if seconds > 0 {
            format!("Snoozed it for {}", words::duration(seconds))
        } else {
            "Woke it".to_owned()
        };
        let mut batch = Batch::default();
        batch.save(&mut incident)?;
        batch.log(self.entry(&self.actor().await?, Some(&incident.id), summary, Event::Snoozed));
        self.store.commit(batch).await
    }

    pub async fn close_incident(&self, request: CloseIncident, job: &Job) -> Result<()> {
        let CloseIncident { text, expected, .. } = &request;
        let reason = match *expected && text.trim().is_empty() {
            true => "The data was right.".to_owned(),
            false => typed_text(text)?,
        };
        let by = self.member_who("close an incident").await?;
        let _lock = self.lock(Turn::Incidents, job).await?;
        let incident = self.open_incident(&request.incident).await?;
        if *expected && incident.request.is_some() {
            let message = format!("{} is a request, and has no data to be right.", incident.id);
            return Err(wrong_state(message, "Close it with a reason."));
        }
        match self.latest_proposal(&incident.id).await? {
            Some(latest) if latest.status == ProposalStatus::AwaitingHandoff => {
                let hint = "Confirm each handoff. The last one closes the incident.";
                return Err(wrong_state(format!("{} waits for a BI refresh.", latest.id), hint));
            }
            Some(latest) if latest.status == ProposalStatus::Running => {
                let hint = "Run `countersign conduct` to see it through.";
                return Err(wrong_state(format!("{} is being rerun.", latest.id), hint));
            }
            _ => {}
        }
        let closure = Closure { at: self.now(), by, reason, expected: *expected, recovered: false };
        self.close_as(incident, closure, Batch::default(), job).await
    }

    /// A fault outlives the rejection of its fix, and a request does not.
    pub async fn close_if_a_request(&self, rejected: &Proposal, job: &Job) -> Result<()> {
        let incident = self.incident(&rejected.incident).await?;
        // A grant that has outlived its expiry stays in the inbox.
        let is_owed = revoked_by(rejected).is_some_and(|grant| grant.until <= self.now());
        if incident.request.is_none()
            || incident.closed.is_some()
            || is_owed
            || self.is_in_checkout(rejected)
        {
            return Ok(());
        }
        let reason = format!("{} was rejected.", rejected.id);
        self.close(incident, &self.actor().await?, reason, Batch::default(), job).await
    }

    pub async fn close(
        &self,
        incident: Stored<Incident>,
        by: &str,
        reason: String,
        batch: Batch,
        job: &Job,
    ) -> Result<()> {
        let (at, by) = (self.now(), by.to_owned());
        let closure = Closure { at, by, reason, expected: false, recovered: false };
        self.close_as(incident, closure, batch, job).await
    }

    /// Commits `batch` with the closure, and leaves a note where the cause was.
    pub(super) async fn close_as(
        &self,
        mut incident: Stored<Incident>,
        closure: Closure,
        mut batch: Batch,
        job: &Job,
    ) -> Result<()> {
        let Closure { by, reason, expected, .. } = closure.clone();
        let failing = incident.signals.iter().filter(|it| !it.cleared).map(|it| &it.check);
        self.accept_failures(&Vec::from_iter(failing), expected, &mut batch).await?;
        self.supersede_proposal(&incident.id, &mut batch).await?;
        let what = incident
            .diagnosis
            .as_ref()
            .map_or(format!("{}.", incident.title), |diagnosis| diagnosis.cause.summary.clone());
        let text = format!(
            "{}, {}: {what} {reason}",
            incident.id,
            incident.opened_at.strftime("%Y-%m-%d")
        );
        // A receipt is its own all-clear, and an incident that is folded into another goes on there.
        let is_worth_telling = !incident.signals.is_empty()
            && !batch.entries().iter().any(|it| matches!(it.event, Event::ReceiptIssued { .. }));
        incident.closed = Some(closure);
        let all_clear = alarm::on_closure(&mut incident, self.now()) && is_worth_telling;
        let summary = format!("Closed{}: {reason}", if expected { " as expected" } else { "" });
        batch.log(self.entry(&by, Some(&incident.id), summary, Event::Closed { all_clear }));
        batch.remove(&GROUNDS, &incident.id);
        batch.save(&mut incident)?;
        // A fault that comes and goes would bury the asset's page in notes.
        let is_noted = incident.reopened > 0 && by == Author::COUNTERSIGN && is_worth_telling;
        match assets_of(&incident).next().filter(|_| !is_noted) {
            Some(asset) => self
                .commit_with_note(batch, asset, by, NoteBody::Text { text }, job)
                .await
                .map(drop),
            None => self.store.commit(batch).await,
        }
    }

    /// What fails now opens no new incident until it changes.
    pub(super) async fn accept_failures(
        &self,
        failing: &[&CheckResult],
        is_expected: bool,
        batch: &mut Batch,
    ) -> Result<()> {
        if !failing.is_empty() {
            batch.put(&ACCEPTANCE, ONLY, &random_id()?)?;
        }
        let (of_metrics, of_tables): (Vec<&CheckResult>, Vec<_>) =
            failing.iter().partition(|check| check.kind == CheckKind::Metric);
        for asset in of_tables.iter().map(|check| &check.asset).collect::<BTreeSet<_>>() {
            let mut state = self.get_or_default(&TABLES, asset.as_str()).await?;
            of_tables.iter().filter(|check| check.asset == *asset).for_each(|check| {
                match is_expected {
                    true => state.memory.accept_as_expected(check),
                    false => state.memory.accept(check),
                }
            });
            batch.put(&TABLES, asset.as_str(), &state)?;
        }
        let deviations: Vec<_> = of_metrics.iter().flat_map(|check| &check.deviation).collect();
        for name in deviations.iter().flat_map(|found| &found.metric).collect::<BTreeSet<_>>() {
            let mut state = self.get_or_default(&METRICS, name).await?;
            for found in deviations.iter().filter(|found| found.metric.as_ref() == Some(name)) {
                let segment = found.segment.clone().unwrap_or_default();
                let series = state.memory.segments.entry(segment).or_default();
                if is_expected { series.accept_as_expected() } else { series.accept() }
            }
            batch.put(&METRICS, name, &state)?;
        }
        Ok(())
    }
}
