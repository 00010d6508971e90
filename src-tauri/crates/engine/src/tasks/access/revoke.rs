//! Drafts a grant's revoke, and raises it when the grant expires.

use std::collections::BTreeMap;

use countersign_api::{Goal, Task};
use countersign_base::{Error, Job, Result, words};
use countersign_ledger::Author;
use countersign_privacy::access::Grant;
use countersign_repair::Verification;
use countersign_store::Batch;

use super::Loan;
use crate::{
    locks::Lock,
    proposals::{TaskDraft, is_open},
    records::EXPIRIES,
    workspace::Workspace,
};

impl Workspace {
    /// At any level and despite the stop, since the expiry was signed and a revoke is only proposed.
    /// Gives what kept each request's revoke from being drafted.
    pub async fn raise_revokes(&self, lock: &Lock, job: &Job) -> Result<BTreeMap<String, Error>> {
        let mut stuck = BTreeMap::new();
        for due in
            self.store.all(&EXPIRIES).await?.into_iter().filter(|until| until.value <= self.now())
        {
            let raised = Box::pin(self.raise_revoke(lock, &due.key, job)).await;
            job.ensure_active()?;
            stuck.extend(raised.err().map(|error| (due.key, error)));
        }
        Ok(stuck)
    }

    async fn raise_revoke(&self, lock: &Lock, request: &str, job: &Job) -> Result<()> {
        let loans = self.loans().await?;
        let loan = loans.iter().find(|loan| loan.proposal.incident == request);
        if let Some(loan) =
            loan.filter(|it| !it.is_revoked && !it.revoke.as_ref().is_some_and(is_open))
        {
            let draft = match loan.was_signed {
                true => self.revoke_among(&loans, &loan.connection, &loan.grant, job).await?,
                false => None,
            };
            let incident = self.incident(request).await?;
            match draft {
                Some(draft) => drop(
                    self.file_undo(lock, &loan.proposal, draft, Author::COUNTERSIGN, job).await?,
                ),
                None if incident.closed.is_some() => {}
                None => {
                    let reason = "Its time has passed, and there is nothing to revoke.".to_owned();
                    self.close(incident, Author::COUNTERSIGN, reason, Batch::default(), job)
                        .await?;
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
        self.revoke_among(&self.loans().await?, connection, grant, job).await
    }

    async fn revoke_among(
        &self,
        loans: &[Loan],
        connection: &str,
        grant: &Grant,
        job: &Job,
    ) -> Result<Option<TaskDraft>> {
        let doors = self.doors(connection, job).await?;
        let rest =
            doors.gate().remainder(grant, &self.running_beside(grant, connection, loans)).await?;
        if rest.privileges.is_empty() {
            return Ok(None);
        }
        let (role, dialect) = (&rest.role, doors.warehouse.dialect());
        let why = if grant.until <= self.now() { "expired" } else { "would expire" };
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
            changes: Vec::new(),
            undo: "Ask for the access again.".to_owned(),
            look: Some(Verification::of(doors.gate().look_for_revoke(&rest).await?, self.now())),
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
