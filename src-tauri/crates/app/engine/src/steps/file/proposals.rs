//! Makes a proposal of a plan, and files it. Every proposal comes through here.

use countersign_api::{Alarm, Class, ProposalStatus, Signal, Task};
use countersign_base::{Digest, Job, Result, scrub, words};
use countersign_detect::CheckKind;
use countersign_ledger::{Author, Event, Target};
use countersign_repair::{CauseKind, Plan};
use countersign_store::Batch;
use countersign_workflow::incident::Event as IncidentEvent;
use jiff::Timestamp;

use super::Filing;
use crate::{
    parts::{
        catalog::assets::{fed_in_other_projects, target_of},
        locks::LockOn,
    },
    records::{
        ChangeFields, Consent, INCIDENTS, Incident, Origin, PROPOSALS, Proposal, REQUESTS,
        WorkItem, terms,
    },
    steps::sign::scope::targets,
};

impl Filing {
    pub async fn draw_up(
        &self,
        item: &str,
        mut plan: Plan,
        origin: Origin,
        job: &Job,
    ) -> Result<Proposal> {
        self.hide_values(&mut plan).await?;
        let graph = self.catalog.graph(job).await?;
        let mut assets = targets(&graph, &plan.changes, &plan.rerun.commands);
        if assets.is_empty() {
            assets.extend(graph.get(origin.asset()).map(target_of));
        }
        let rebuilt = plan.rerun.steps().iter().map(|step| &step.asset);
        let elsewhere = Vec::from_iter(
            fed_in_other_projects(&graph, rebuilt, self.env.project_name()).into_values().flatten(),
        );
        plan.cautions.extend((!elsewhere.is_empty()).then(|| {
            let names = words::list(elsewhere.iter().map(|it| &it.name));
            format!("Another project builds {names} from these tables. Its rerun is proposed once this one has its receipt.")
        }));
        self.draw_up_for(assets, item, plan, None, origin).await
    }

    /// It gets its id and its digest when it is filed.
    pub async fn draw_up_for(
        &self,
        assets: Vec<Target>,
        item: &str,
        plan: Plan,
        task: Option<Task>,
        origin: Origin,
    ) -> Result<Proposal> {
        let Plan {
            title,
            steps,
            cautions,
            changes,
            mut blast_radius,
            rerun,
            undo,
            handoff,
            rehearsal,
            options,
        } = plan;
        // The plan was made as its own project sees things.
        for asset in blast_radius.assets.iter_mut().map(|hit| &mut hit.asset) {
            asset.kind = asset.id.built_as().unwrap_or(asset.kind);
        }
        let has_passed = task.as_ref().map(|_| true).or(rehearsal.as_ref().map(|it| it.passed));
        Ok(Proposal {
            id: String::new(),
            incident: item.to_owned(),
            project: self.env.project_name().to_owned(),
            digest: Digest::of(""),
            status: ProposalStatus::first(has_passed),
            author: Author::countersign(),
            coauthors: Vec::new(),
            drafted_by: None,
            created_at: self.env.now(),
            expires_at: self.expiry(&assets).await?,
            revises: None,
            undoes: None,
            change: ChangeFields { options, changes, rerun, undo, rehearsal, task }.into(),
            last_look: None,
            rejection: None,
            escalated_to: Vec::new(),
            pull_request: None,
            deployment: None,
            run: None,
            verification: None,
            rollback: None,
            consent: Consent::default(),
            title,
            origin,
            steps,
            cautions,
            assets,
            blast_radius,
            handoff,
        })
    }

    pub async fn expiry(&self, assets: &[Target]) -> Result<Timestamp> {
        let lifetime = self.ledger.history_to_show().await?.policy().domains.lifetime(assets);
        Ok(self.env.now().checked_add(lifetime).unwrap_or(self.env.now()))
    }

    /// Gives the proposal its id and digest, and stores it in place of the incident's earlier ones.
    pub async fn file(&self, proposal: Proposal, batch: Batch, job: &Job) -> Result<Proposal> {
        let reopens = proposal.undoes.is_some();
        self.file_or_reopen(proposal, batch, reopens, job).await
    }

    /// A closed item takes the proposal only if the batch `reopens` it.
    pub(super) async fn file_or_reopen(
        &self,
        mut proposal: Proposal,
        mut batch: Batch,
        reopens: bool,
        job: &Job,
    ) -> Result<Proposal> {
        let _lock = self.locks.lock(LockOn::Incidents, job).await?;
        // Somebody may have closed it during the rehearsal.
        let incident = self.store.get(&INCIDENTS, &proposal.incident).await?;
        let is_stored =
            incident.is_some() || self.store.get(&REQUESTS, &proposal.incident).await?.is_some();
        if !reopens && is_stored {
            self.records.open_item(&proposal.incident).await?;
        }
        proposal.id = format!("fix-{}", self.store.next_number(&PROPOSALS).await?);
        proposal.digest = terms(&proposal).digest();
        self.records.supersede_proposal(&proposal.incident, &mut batch).await?;
        batch.save(&mut PROPOSALS.create(&proposal.id, proposal.clone()))?;
        let event = Event::Proposed {
            proposal: proposal.id.clone(),
            digest: proposal.digest.clone(),
            quiet: incident.is_some_and(|incident| adds_nothing(&proposal, &incident)),
        };
        batch.log(self.env.about(
            &proposal,
            &proposal.author.name,
            format!("Proposed {}: {}", proposal.id, proposal.title),
            event,
        ));
        self.store.commit(batch).await?;
        Ok(self.records.proposal(&proposal.id).await?.value)
    }

    /// An undo is filed under the item of what it takes back, which opens again. Gives the batch that saves it.
    pub fn reopened(&self, item: &mut WorkItem, old: &Proposal, actor: &str) -> Result<Batch> {
        let mut batch = Batch::default();
        let closure = match item {
            WorkItem::Request(request) => request.closed.take(),
            WorkItem::Incident(incident) if incident.closed.is_none() => return Ok(batch),
            WorkItem::Incident(incident) => {
                incident.apply(IncidentEvent::Reopened, self.env.now());
                incident.closed_before_undo = incident.closed.take();
                incident.closed_before_undo.clone()
            }
        };
        item.save(&mut batch)?;
        if closure.is_some() {
            batch.log(self.env.about(
                old,
                actor,
                format!("Reopened it, to undo {}", old.id),
                Event::Updated,
            ));
        }
        Ok(batch)
    }

    /// A repair holds compiled SQL, and is signed and stored. So it names each variable, and dbt
    /// reads the value when it runs.
    pub async fn hide_values(&self, plan: &mut Plan) -> Result<()> {
        let variables = self.scrubbing.variables().await?;
        let mut is_whole = true;
        for rerun in plan.undo.iter_mut().map(|undo| &mut undo.rerun).chain([&mut plan.rerun]) {
            rerun.repairs_mut().for_each(|repair| variables.scrubber.in_place(&mut repair.rebuilt));
            rerun.edit_statements(|sql| {
                let hidden = variables.scrubber.text(sql);
                is_whole &=
                    hidden.matches(scrub::WITHHELD).count() == sql.matches(scrub::WITHHELD).count();
                scrub::as_jinja(&hidden)
            });
        }
        if let Some(rehearsal) = plan.rehearsal.as_mut().filter(|_| !is_whole) {
            rehearsal.passed = false;
            rehearsal
                .failures
                .push("Its repair would have to hold part of a variable's value.".to_owned());
        }
        Ok(())
    }
}

/// Advice that nothing is at fault, or that a feed has stopped of which people have been told.
fn adds_nothing(proposal: &Proposal, incident: &Incident) -> bool {
    let is_stale = |it: &Signal| !it.cleared && it.check.kind == CheckKind::Freshness;
    let has_stopped = proposal.origin.class() == Class::Cause(CauseKind::FeedGap)
        && incident.signals.iter().any(is_stale);
    proposal.status == ProposalStatus::Advice && (incident.alarm != Alarm::Raised || has_stopped)
}
