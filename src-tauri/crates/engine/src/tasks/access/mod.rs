//! Grants, and what has become of each.

mod listing;
mod request;
mod revoke;

use countersign_api::{Goal, Proposal, ProposalStatus, Task};
use countersign_base::{Job, Result};
use countersign_connectors::warehouse::Warehouse;
use countersign_privacy::access::{Gate, Grant};
use countersign_repair::VerifiedCheck;

use crate::{
    proposals::{has_verified, was_signed},
    workspace::Workspace,
};

/// A connection, opened for the sake of its grants.
pub(super) struct Doors {
    warehouse: Box<dyn Warehouse>,
    location: Option<String>,
}

impl Doors {
    pub fn gate(&self) -> Gate<'_> {
        Gate { warehouse: &*self.warehouse, location: self.location.as_deref() }
    }
}

/// One request's grant, and what has become of it.
struct Loan {
    grant: Grant,
    connection: String,
    proposal: Proposal,
    /// It may have been applied, whether or not that was verified.
    was_signed: bool,
    is_verified: bool,
    revoke: Option<Proposal>,
    is_revoked: bool,
}

impl Loan {
    /// Whether the role may hold something by it.
    fn is_out(&self) -> bool {
        self.was_signed && !self.is_revoked
    }

    /// It is verified, or on its way.
    fn stands(&self) -> bool {
        self.is_verified || self.proposal.status == ProposalStatus::Approved
    }
}

pub(crate) fn revoked_by(proposal: &Proposal) -> Option<&Grant> {
    match &proposal.task.as_ref()?.goal {
        Goal::Revoked { grant } => Some(grant),
        _ => None,
    }
}

fn out_on<'l>(loans: &'l [Loan], connection: &str) -> impl Iterator<Item = &'l Loan> {
    loans.iter().filter(move |loan| loan.is_out() && loan.connection == connection)
}

impl Workspace {
    pub(super) async fn look_for_grant(
        &self,
        connection: &str,
        grant: &Grant,
        job: &Job,
    ) -> Result<Vec<VerifiedCheck>> {
        let loans = self.loans().await?;
        // One that has outlived its expiry is flagged by itself, and is no fault of this one.
        let is_explained =
            |it: &&Loan| it.stands() && (it.grant.until > self.now() || it.revoke.is_some());
        let others =
            Vec::from_iter(out_on(&loans, connection).filter(is_explained).map(|it| &it.grant));
        self.doors(connection, job).await?.gate().look_for_grant(grant, &others).await
    }

    pub(super) async fn doors(&self, connection: &str, job: &Job) -> Result<Doors> {
        let location = self.config()?.connection(connection)?.1.values.get("location").cloned();
        Ok(Doors { warehouse: self.warehouse_named(connection, job).await?, location })
    }

    /// The other grants that are verified or on their way, and have not expired.
    fn running_beside<'l>(
        &self,
        grant: &Grant,
        connection: &str,
        loans: &'l [Loan],
    ) -> Vec<&'l Grant> {
        let others = out_on(loans, connection).filter(|it| it.stands()).map(|loan| &loan.grant);
        others.filter(|other| *other != grant && other.until > self.now()).collect()
    }

    /// Oldest first.
    async fn loans(&self) -> Result<Vec<Loan>> {
        let (proposals, history) = (self.proposals().await?, self.history_to_show().await?);
        let mut loans = Vec::<Loan>::new();
        for proposal in proposals.into_iter().map(|stored| stored.value) {
            let known = loans.iter().position(|it| it.proposal.incident == proposal.incident);
            match (proposal.task.clone(), known) {
                (Some(Task { goal: Goal::Granted { grant }, connection, .. }), _) => {
                    let earlier = known.map(|at| loans.remove(at));
                    let was_signed =
                        was_signed(&proposal, &history) || earlier.is_some_and(|it| it.was_signed);
                    let is_verified = has_verified(&proposal, &history);
                    loans.push(Loan {
                        grant,
                        connection,
                        proposal,
                        was_signed,
                        is_verified,
                        revoke: None,
                        is_revoked: false,
                    });
                }
                (Some(_), Some(at)) => {
                    loans[at].is_revoked = has_verified(&proposal, &history);
                    loans[at].revoke = Some(proposal);
                }
                _ => {}
            }
        }
        Ok(loans)
    }
}
