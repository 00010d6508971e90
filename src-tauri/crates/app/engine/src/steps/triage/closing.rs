//! Commenting on, snoozing and closing an incident.

use std::collections::BTreeSet;

use countersign_api::{
    CloseIncident, Closure, Goal, IncidentSummary, ProposalStatus, Remark, Snooze,
};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::{AssetId, NoteBody};
use countersign_ledger::{Author, Event};
use countersign_sql::time::{self, HOUR};
use countersign_store::Batch;

use super::{Triage, alarm::on_closure};
use crate::{
    host::random_id,
    parts::locks::LockOn,
    records::{ACCEPTANCE, DIAGNOSIS_INPUTS, METRICS, NOTES, ONLY, Proposal, TABLES, WorkItem},
    refusals::{typed_text, wrong_state},
};

const MAX_SNOOZE_HOURS: u32 = 24 * 90;

impl Triage {
    pub async fn comment(&self, request: Remark) -> Result<()> {
        let item = self.records.item(&request.incident).await?;
        let mut batch = Batch::default();
        batch.log(self.env.entry(
            &self.identity.actor().await?,
            Some(item.id()),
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
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        let mut item = self.records.open_item(&request.incident).await?;
        let seconds = i64::from(request.hours) * HOUR;
        item.snooze((seconds > 0).then(|| time::shifted(self.env.now(), seconds)));
        let summary = if seconds > 0 {
            format!("Snoozed it for {}", words::duration(seconds))
        } else {
            "Woke it".to_owned()
        };
        let mut batch = Batch::default();
        item.save(&mut batch)?;
        batch.log(self.env.entry(
            &self.identity.actor().await?,
            Some(item.id()),
            summary,
            Event::Snoozed,
        ));
        self.store.commit(batch).await
    }

    pub async fn close_incident(&self, request: CloseIncident, job: &Job) -> Result<()> {
        let CloseIncident { text, expected, .. } = &request;
        let reason = match *expected && text.trim().is_empty() {
            true => "The data was right.".to_owned(),
            false => typed_text(text)?,
        };
        let by = self.identity.member_who("close an incident").await?;
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        let item = self.records.open_item(&request.incident).await?;
        if *expected && item.is_request() {
            let message = format!("{} is a request, and has no data to be right.", item.id());
            return Err(wrong_state(message, "Close it with a reason."));
        }
        self.ensure_not_finishing(item.id()).await?;
        let batch = match item.incident() {
            Some(incident) => self.before_closing(incident).await?,
            None => Batch::default(),
        };
        job.ensure_active()?;
        self.close_as(
            item,
            Closure { expected: *expected, ..Closure::new(self.env.now(), by, reason) },
            batch,
        )
        .await
    }

    pub async fn ensure_not_finishing(&self, item: &str) -> Result<()> {
        let Some(latest) = self.records.latest_proposal(item).await? else { return Ok(()) };
        let (what, hint) = match latest.status {
            ProposalStatus::AwaitingHandoff => (
                "waits for a BI refresh",
                "Confirm each handoff. The last one closes the incident.",
            ),
            ProposalStatus::Running => {
                ("is being rerun", "Run `countersign conduct` to see it through.")
            }
            _ => return Ok(()),
        };
        Err(wrong_state(format!("{} {what}.", latest.id), hint))
    }

    /// A fault outlives the rejection of its fix. A request does not, nor what was opened only for an undo.
    pub async fn close_after_rejection(&self, rejected: &Proposal) -> Result<()> {
        let item = self.records.item(&rejected.incident).await?;
        // A grant that has expired and is still there stays in the inbox.
        let is_owed = matches!(rejected.goal(), Some(Goal::Revoked { grant }) if grant.until <= self.env.now());
        if item.incident().is_some_and(|it| it.closed_before_undo.is_none())
            || item.closed().is_some()
            || is_owed
            || self.repository.is_in_checkout(rejected)
        {
            return Ok(());
        }
        self.close(
            item,
            &self.identity.actor().await?,
            format!("{} was rejected.", rejected.id),
            Batch::default(),
        )
        .await
    }

    pub async fn close(
        &self,
        item: WorkItem,
        by: &str,
        reason: String,
        batch: Batch,
    ) -> Result<()> {
        self.close_as(item, Closure::new(self.env.now(), by, reason), batch).await
    }

    /// The tables that the fix has left wrong go on failing their checks.
    pub async fn close_repaired(
        &self,
        item: WorkItem,
        reason: String,
        unrepaired: &[AssetId],
        batch: Batch,
    ) -> Result<()> {
        let closure = Closure::new(self.env.now(), Author::COUNTERSIGN, reason);
        self.close_leaving(item, closure, unrepaired, batch).await
    }

    pub async fn close_as(&self, item: WorkItem, closure: Closure, batch: Batch) -> Result<()> {
        self.close_leaving(item, closure, &[], batch).await
    }

    /// Commits `batch` with the closure, and leaves a note where the cause was.
    async fn close_leaving(
        &self,
        mut item: WorkItem,
        closure: Closure,
        unrepaired: &[AssetId],
        mut batch: Batch,
    ) -> Result<()> {
        if let WorkItem::Incident(incident) = &mut item
            && let Some(before) = incident.closed_before_undo.take()
            && self.records.latest_proposal(&incident.id).await?.is_none_or(|it| it.run.is_none())
        {
            self.records.supersede_proposal(&incident.id, &mut batch).await?;
            incident.closed = Some(before);
            on_closure(incident, self.env.now());
            let (summary, event) = (
                "The undo has not run, so it is closed as before",
                Event::Closed { all_clear: false },
            );
            batch.log(self.env.entry(&closure.by, Some(&incident.id), summary, event));
            batch.save(incident)?;
            return self.store.commit(batch).await;
        }
        let Closure { by, reason, expected, .. } = closure.clone();
        let IncidentSummary { id, title, opened_at, cause, .. } = item.summary();
        let what = if cause.is_some() { item.why().to_owned() } else { format!("{title}.") };
        self.records.supersede_proposal(&id, &mut batch).await?;
        let (mut all_clear, mut is_noted) = (false, false);
        match &mut item {
            WorkItem::Request(request) => request.closed = Some(closure),
            WorkItem::Incident(incident) => {
                let failing = incident.signals.iter().filter(|it| !it.cleared).map(|it| &it.check);
                let failing = failing.filter(|it| !unrepaired.contains(&it.asset));
                self.accept_failures(&Vec::from_iter(failing), expected, &mut batch).await?;
                // A receipt is its own all-clear, and an incident that is folded into another goes on there.
                let is_worth_telling = !incident.signals.is_empty()
                    && !batch
                        .entries()
                        .iter()
                        .any(|it| matches!(it.event, Event::ReceiptIssued { .. }));
                incident.closed = Some(closure);
                all_clear = on_closure(incident, self.env.now()) && is_worth_telling;
                // A fault that comes and goes would bury the asset's page in notes.
                is_noted = incident.reopened > 0 && by == Author::COUNTERSIGN && is_worth_telling;
                batch.remove(&DIAGNOSIS_INPUTS, &id);
            }
        }
        let summary = format!("Closed{}: {reason}", if expected { " as expected" } else { "" });
        batch.log(self.env.entry(&by, Some(&id), summary, Event::Closed { all_clear }));
        item.save(&mut batch)?;
        if let Some(asset) = item.assets().first().filter(|_| !is_noted) {
            let text = format!("{id}, {}: {what} {reason}", opened_at.strftime("%Y-%m-%d"));
            let note = self.catalog.new_note(asset, by, NoteBody::Text { text }).await?;
            // Two closures at one moment may get one number, and neither must fail for it.
            batch.put(&NOTES, &note.key, &note.value)?;
        }
        self.store.commit(batch).await
    }

    /// What fails now opens no new incident until it changes.
    pub async fn accept_failures(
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
            let mut state = self.store.get_or_default(&TABLES, asset.as_str()).await?;
            of_tables.iter().filter(|check| check.asset == *asset).for_each(|check| {
                match is_expected {
                    true => state.learned.accept_as_expected(check),
                    false => state.learned.accept(check),
                }
            });
            batch.put(&TABLES, asset.as_str(), &state)?;
        }
        let deviations: Vec<_> = of_metrics.iter().flat_map(|check| &check.deviation).collect();
        for name in deviations.iter().flat_map(|found| &found.metric).collect::<BTreeSet<_>>() {
            let mut state = self.store.get_or_default(&METRICS, name).await?;
            for found in deviations.iter().filter(|found| found.metric.as_ref() == Some(name)) {
                let segment = found.segment.clone().unwrap_or_default();
                let series = state.learned.segments.entry(segment).or_default();
                if is_expected { series.accept_as_expected() } else { series.accept() }
            }
            batch.put(&METRICS, name, &state)?;
        }
        Ok(())
    }
}
