//! A person opens a closed incident again, and takes back what closing it has accepted.

use countersign_api::{Remark, Signal};
use countersign_base::{Job, Result};
use countersign_detect::{CheckKind, CheckResult, CheckStatus};
use countersign_ledger::Event;
use countersign_sql::time;
use countersign_store::{Batch, Collection};
use countersign_workflow::incident::Event as IncidentEvent;

use super::{Triage, sorting::REOPENS_WITHIN};
use crate::{
    host::random_id,
    parts::locks::LockOn,
    records::{ACCEPTANCE, ASKED, BEFORE_CLOSING, BeforeClosing, Incident, METRICS, ONLY, TABLES},
    refusals::{typed_text, wrong_state},
};

/// The same records, without what they keep.
const CLOSING_TIMES: Collection<BeforeClosing> = Collection::new(BEFORE_CLOSING.name());

impl Triage {
    /// Gives the batch that keeps what closing the incident is about to change.
    pub async fn before_closing(&self, incident: &Incident) -> Result<Batch> {
        let (mut batch, mut kept) =
            (Batch::default(), BeforeClosing { at: self.env.now(), ..Default::default() });
        for old in self.store.all(&CLOSING_TIMES).await?.iter().filter(|it| self.is_too_old(it)) {
            batch.remove(&BEFORE_CLOSING, &old.key);
        }
        for check in incident.signals.iter().filter(|it| !it.cleared).map(|it| &it.check) {
            match check.deviation.as_ref().and_then(|it| it.metric.as_deref()) {
                Some(name) => drop(
                    kept.metrics
                        .insert(name.to_owned(), self.store.get_or_default(&METRICS, name).await?),
                ),
                None => {
                    let table = check.asset.as_str();
                    kept.tables
                        .insert(table.to_owned(), self.store.get_or_default(&TABLES, table).await?);
                }
            }
        }
        batch.put(&BEFORE_CLOSING, &incident.id, &kept).map(|()| batch)
    }

    pub async fn reopen_by_hand(&self, request: Remark, job: &Job) -> Result<()> {
        let why = if request.text.trim().is_empty() {
            String::new()
        } else {
            format!(": {}", typed_text(&request.text)?)
        };
        let actor = self.identity.member_who("reopen an incident").await?;
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        let (mut incident, mut batch) =
            (self.records.incident(&request.incident).await?, Batch::default());
        let id = incident.id.clone();
        match incident.closed.take() {
            None => {
                return Err(wrong_state(format!("{id} is open."), "There is nothing to reopen."));
            }
            Some(closure) if closure.merged_into.is_some() || incident.signals.is_empty() => {
                return Err(wrong_state(
                    format!("{id} was merged. {}", closure.reason),
                    "Work on that one.",
                ));
            }
            Some(_) => {}
        }
        let kept = self.store.get(&BEFORE_CLOSING, &id).await?.filter(|it| !self.is_too_old(it));
        match kept.filter(|_| incident.signals.iter().any(|it| !it.cleared)) {
            Some(kept) => {
                kept.tables
                    .iter()
                    .try_for_each(|(table, state)| batch.put(&TABLES, table, state))?;
                kept.metrics
                    .iter()
                    .try_for_each(|(name, state)| batch.put(&METRICS, name, state))?;
                batch.put(&ACCEPTANCE, ONLY, &random_id()?)?;
            }
            // Its checks pass, so only a person's word keeps the next one from closing it again.
            None => {
                let check = CheckResult::new(
                    CheckKind::Metric,
                    &incident.signals[0].check.asset,
                    &format!("{ASKED}reopened"),
                );
                let check = check.is(CheckStatus::Failed, &incident.title);
                incident.signals.retain(|it| it.check.id != check.id);
                incident.signals.push(Signal { check, cleared: false });
            }
        }
        let now = self.env.now();
        incident.apply(IncidentEvent::Reopened, now);
        (incident.reopened, incident.reopened_at, incident.updated_at) =
            (incident.reopened + 1, Some(now), now);
        (incident.snoozed_until, incident.diagnosis_is_stale) =
            (None, incident.diagnosis.is_some());
        incident.duty.acknowledged_by = Some(actor.clone());
        batch.remove(&BEFORE_CLOSING, &id);
        batch.save(&mut incident)?;
        batch.log(self.env.entry(
            &actor,
            Some(&id),
            format!("Reopened it{why}"),
            Event::Reopened { quiet: false },
        ));
        self.store.commit(batch).await
    }

    fn is_too_old(&self, kept: &BeforeClosing) -> bool {
        time::shifted(kept.at, REOPENS_WITHIN) < self.env.now()
    }
}
