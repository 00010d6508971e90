//! Who is on an incident: assigning, acknowledging and merging.

use countersign_api::{Assign, Closure, MergeIncidents};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::Event;
use countersign_store::{Batch, Stored};

use super::{Triage, alarm::on_news, severity::assess};
use crate::{
    parts::locks::LockOn,
    records::{Incident, WorkItem},
    refusals::{typed_text, wrong_state},
};

impl Triage {
    /// Whoever takes an incident themselves has seen it.
    pub async fn assign(&self, Assign { incidents, to }: Assign, job: &Job) -> Result<()> {
        let (history, actor) = (self.ledger.history().await?, self.identity.actor().await?);
        let to = match to {
            Some(name) if history.genesis().is_some() => {
                Some(history.policy().people.named(&name)?.name.clone())
            }
            Some(name) => Some(words::one_line(&typed_text(&name)?)),
            None => None,
        };
        let (_lock, mut batch) = (self.locks.lock(LockOn::Incidents, job).await?, Batch::default());
        for mut item in self.open_items_among(&incidents).await? {
            let duty = item.duty_mut();
            if duty.assignee == to {
                continue;
            }
            duty.assignee.clone_from(&to);
            let (summary, quiet) = match &to {
                Some(name) if *name == actor => {
                    duty.acknowledged_by.get_or_insert_with(|| actor.clone());
                    ("Took it on".to_owned(), true)
                }
                Some(name) => (format!("Assigned it to {name}"), false),
                None => ("Left it to nobody".to_owned(), true),
            };
            item.save(&mut batch)?;
            batch.log(self.env.entry(
                &actor,
                Some(item.id()),
                summary,
                Event::Assigned { to: to.clone(), quiet },
            ));
        }
        self.store.commit(batch).await
    }

    pub async fn acknowledge(&self, ids: &[String], job: &Job) -> Result<()> {
        let (actor, mut batch) = (self.identity.actor().await?, Batch::default());
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        for mut item in self.open_items_among(ids).await? {
            if item.duty_mut().acknowledged_by.is_none() {
                item.duty_mut().acknowledged_by = Some(actor.clone());
                item.save(&mut batch)?;
                batch.log(self.env.entry(
                    &actor,
                    Some(item.id()),
                    "Acknowledged it",
                    Event::Acknowledged,
                ));
            }
        }
        self.store.commit(batch).await
    }

    pub async fn merge(
        &self,
        MergeIncidents { incidents, into }: MergeIncidents,
        job: &Job,
    ) -> Result<()> {
        let (actor, graph) =
            (self.identity.member_who("merge incidents").await?, self.catalog.graph(job).await?);
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        let into = self.records.open_item(&into).await?.id().to_owned();
        let mut twins = Vec::new();
        for item in
            self.open_items_among(&[&incidents[..], std::slice::from_ref(&into)].concat()).await?
        {
            self.ensure_not_finishing(item.id()).await?;
            let WorkItem::Incident(incident) = item else {
                return Err(wrong_state(
                    format!("{} is a request.", item.id()),
                    "Merge only incidents.",
                ));
            };
            twins.extend((incident.id != into).then_some(incident));
        }
        if twins.is_empty() {
            return Err(Error::new(
                Code::BadInput,
                "An incident cannot be merged into itself.",
                "Name another one.",
            ));
        }
        for twin in twins {
            let (mut first, mut batch) = (self.records.incident(&into).await?, Batch::default());
            first.signals.extend(twin.signals.iter().cloned());
            first.diagnosis_is_stale = first.diagnosis.is_some();
            first.duty.assignee = first.duty.assignee.take().or(twin.duty.assignee.clone());
            let event =
                if on_news(&mut first, self.env.now()) { Event::Alarmed } else { Event::Updated };
            assess(&mut first, &graph);
            batch.save(&mut first)?;
            batch.log(self.env.entry(
                &actor,
                Some(&into),
                format!("Merged {} into it: {}", twin.id, twin.title),
                event,
            ));
            let closure = Closure::new(self.env.now(), &actor, format!("It goes on in {into}."));
            self.close_as_merged(twin, &into, closure, batch).await?;
        }
        Ok(())
    }

    /// Its signals go on elsewhere, so none is accepted.
    pub async fn close_as_merged(
        &self,
        mut twin: Stored<Incident>,
        into: &str,
        closure: Closure,
        batch: Batch,
    ) -> Result<()> {
        twin.signals.clear();
        self.close_as(
            WorkItem::Incident(twin),
            Closure { merged_into: Some(into.to_owned()), ..closure },
            batch,
        )
        .await
    }

    /// Each once, however often it is named.
    async fn open_items_among(&self, ids: &[String]) -> Result<Vec<WorkItem>> {
        let mut items = Vec::<WorkItem>::new();
        for id in ids {
            let item = self.records.open_item(id).await?;
            if items.iter().all(|known| known.id() != item.id()) {
                items.push(item);
            }
        }
        Ok(items)
    }
}
