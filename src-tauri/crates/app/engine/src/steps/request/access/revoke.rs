//! Drafts a grant's revoke, and raises it when the grant expires.

use std::collections::BTreeMap;

use countersign_api::{Goal, Task};
use countersign_base::{Error, Job, Result, words};
use countersign_ledger::Author;
use countersign_privacy::access::Grant;
use countersign_repair::Verification;
use countersign_store::Batch;

use super::grants::{TimedGrant, grants_out_on};
use crate::{
    parts::locks::Lock,
    records::{EXPIRIES, Proposal},
    steps::{file::requests::TaskDraft, request::Requests},
};

impl Requests {
    /// At any level and while automation is paused, since the expiry was signed and a revoke is only proposed.
    /// Gives what kept each request's revoke from being drafted.
    pub async fn raise_revokes(&self, lock: &Lock, job: &Job) -> Result<BTreeMap<String, Error>> {
        let mut stuck = BTreeMap::new();
        for due in self
            .store
            .all(&EXPIRIES)
            .await?
            .into_iter()
            .filter(|until| until.value <= self.env.now())
        {
            let raised = Box::pin(self.raise_revoke(lock, &due.key, job)).await;
            job.ensure_active()?;
            stuck.extend(raised.err().map(|error| (due.key, error)));
        }
        Ok(stuck)
    }

    async fn raise_revoke(&self, lock: &Lock, request: &str, job: &Job) -> Result<()> {
        let timed_grants = self.timed_grants().await?;
        let timed = timed_grants.iter().find(|timed| timed.proposal.incident == request);
        if let Some(timed) =
            timed.filter(|it| !it.is_revoked && !it.revoke.as_ref().is_some_and(Proposal::is_open))
        {
            let draft = match timed.was_signed {
                true => {
                    let project = self.env.narrow(self, &timed.proposal.project);
                    project
                        .revoke_among(&timed_grants, &timed.connection, &timed.grant, job)
                        .await?
                }
                false => None,
            };
            let item = self.records.item(request).await?;
            match draft {
                Some(draft) => drop(
                    self.env
                        .narrow(&self.filing, &timed.proposal.project)
                        .file_undo(lock, &timed.proposal, draft, Author::COUNTERSIGN, job)
                        .await?,
                ),
                None if item.closed().is_some() => {}
                None => {
                    let reason = "Its time has passed, and there is nothing to revoke.".to_owned();
                    self.triage.close(item, Author::COUNTERSIGN, reason, Batch::default()).await?;
                }
            }
        }
        let mut batch = Batch::default();
        batch.remove(&EXPIRIES, request);
        self.store.commit(batch).await
    }

    pub async fn draft_revoke(
        &self,
        connection: &str,
        grant: &Grant,
        job: &Job,
    ) -> Result<Option<TaskDraft>> {
        let timed_grants = self.timed_grants().await?;
        let draft = self.revoke_among(&timed_grants, connection, grant, job).await?;
        let is_covered = self
            .running_beside(grant, connection, &timed_grants)
            .iter()
            .any(|it| it.has_the_role_of(grant));
        Ok(draft.or_else(|| is_covered.then(|| ending_of_a_covered(grant, connection))))
    }

    async fn revoke_among(
        &self,
        timed_grants: &[TimedGrant],
        connection: &str,
        grant: &Grant,
        job: &Job,
    ) -> Result<Option<TaskDraft>> {
        let grant_reader = self.grant_reader(connection, job).await?;
        let (kept, dialect) = (
            self.running_beside(grant, connection, timed_grants),
            grant_reader.warehouse.dialect(),
        );
        // A model's file may have been moved or copied since the grant.
        if !self.env.is_reviewer() {
            self.catalog.sync(job).await?;
        }
        let (graph, gate) = (self.catalog.graph(job).await?, grant_reader.gate());
        let copies = grant.copies(&graph, &grants_out_on(timed_grants, connection));
        let grant = &gate.with_copies(grant, &copies).await?;
        let rest = gate.remainder(grant, &kept).await?;
        let changes = self.unwrite_grant(&graph, grant, &copies, dialect)?;
        if rest.privileges.is_empty() && changes.is_empty() {
            return Ok(None);
        }
        let role = &rest.role;
        let why = if grant.until <= self.env.now() { "expired" } else { "would expire" };
        let is_partial = rest.privileges.len() < grant.privileges.len();
        Ok(Some(TaskDraft {
            title: format!("Revoke {role}'s access to {}", words::list(&grant.wanted)),
            assets: Vec::new(),
            steps: vec![format!(
                "The grant {why} at {}. This takes away what it gave.",
                words::when(grant.until)
            )],
            cautions: Vec::from_iter(is_partial.then(|| {
                "It leaves out what is gone already, and what another grant still needs.".to_owned()
            })),
            changes,
            undo: "Ask for the access again.".to_owned(),
            look: Some(Verification::of(gate.look_for_revoke(&rest, &kept).await?, self.env.now())),
            task: Task {
                outcome: format!("{role} no longer holds this grant on {}.", grant.table_names()),
                connection: connection.to_owned(),
                statements: rest.revoking_statements(dialect),
                undo: rest.statements(dialect),
                goal: Goal::Revoked { grant: rest },
            },
        }))
    }
}

/// It takes nothing away, and leaves all that to the revoke of the other grant.
fn ending_of_a_covered(grant: &Grant, connection: &str) -> TaskDraft {
    let role = &grant.role;
    TaskDraft {
        title: format!("End one of {role}'s grants on {}", words::list(&grant.wanted)),
        assets: Vec::new(),
        steps: vec!["This grant ends, and no statement has to be run.".to_owned()],
        cautions: vec![format!(
            "Another grant gives {role} the same access. Revoke that one too, to end it."
        )],
        changes: Vec::new(),
        undo: "Ask for the access again.".to_owned(),
        look: None,
        task: Task {
            outcome: format!("{role} reads {} only by its other grant.", grant.table_names()),
            connection: connection.to_owned(),
            statements: Vec::new(),
            undo: Vec::new(),
            goal: Goal::Revoked { grant: Grant { privileges: Vec::new(), ..grant.clone() } },
        },
    }
}
