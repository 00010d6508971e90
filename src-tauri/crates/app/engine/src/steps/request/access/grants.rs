//! Grants, and what has become of each.

use countersign_api::{Goal, ProposalStatus, RequestKind, Task};
use countersign_base::{Job, Result};
use countersign_graph::{AssetId, Graph};
use countersign_privacy::access::{Gate, Grant};
use countersign_repair::VerifiedCheck;
use countersign_warehouses::Warehouse;

use crate::{
    records::{Proposal, REQUESTS, has_verified, was_signed},
    steps::request::Requests,
};

/// A connection, opened for the sake of its grants.
pub struct GrantReader {
    pub warehouse: Box<dyn Warehouse>,
    location: Option<String>,
}

impl GrantReader {
    pub fn gate(&self) -> Gate<'_> {
        Gate { warehouse: &*self.warehouse, location: self.location.as_deref() }
    }
}

/// One request's grant, and what has become of it.
pub struct TimedGrant {
    pub grant: Grant,
    pub connection: String,
    pub proposal: Proposal,
    /// It may have been applied, whether or not that was verified.
    pub was_signed: bool,
    pub is_verified: bool,
    pub revoke: Option<Proposal>,
    pub is_revoked: bool,
}

impl TimedGrant {
    /// Whether the role may hold something by it.
    fn is_out(&self) -> bool {
        self.was_signed && !self.is_revoked
    }

    /// It is verified, or on its way.
    fn stands(&self) -> bool {
        self.is_verified || self.proposal.status == ProposalStatus::Approved
    }
}

fn out_on<'l>(
    timed_grants: &'l [TimedGrant],
    connection: &str,
) -> impl Iterator<Item = &'l TimedGrant> {
    timed_grants.iter().filter(move |timed| timed.is_out() && timed.connection == connection)
}

/// The grants by which a role may hold something there.
pub fn grants_out_on<'l>(timed_grants: &'l [TimedGrant], connection: &str) -> Vec<&'l Grant> {
    out_on(timed_grants, connection).map(|it| &it.grant).collect()
}

impl Requests {
    pub async fn look_for_grant(
        &self,
        connection: &str,
        grant: &Grant,
        job: &Job,
    ) -> Result<Vec<VerifiedCheck>> {
        let timed_grants = self.timed_grants().await?;
        // One that has outlived its expiry is flagged by itself, and is no fault of this one.
        let is_explained = |it: &&TimedGrant| {
            it.stands() && (it.grant.until > self.env.now() || it.revoke.is_some())
        };
        let others = Vec::from_iter(
            out_on(&timed_grants, connection).filter(is_explained).map(|it| &it.grant),
        );
        self.grant_reader(connection, job).await?.gate().look_for_grant(grant, &others).await
    }

    pub async fn grant_reader(&self, connection: &str, job: &Job) -> Result<GrantReader> {
        let location = self.env.config()?.connection(connection)?.1.values.get("location").cloned();
        Ok(GrantReader {
            warehouse: self.connections.warehouse_named(connection, job).await?,
            location,
        })
    }

    /// The other grants that are verified or on their way, and are neither expired nor being revoked.
    pub fn running_beside<'l>(
        &self,
        grant: &Grant,
        connection: &str,
        timed_grants: &'l [TimedGrant],
    ) -> Vec<&'l Grant> {
        let stays =
            |it: &&TimedGrant| it.stands() && !it.revoke.as_ref().is_some_and(Proposal::is_open);
        let others = out_on(timed_grants, connection).filter(stays).map(|timed| &timed.grant);
        others.filter(|other| *other != grant && other.until > self.env.now()).collect()
    }

    /// The tables that somebody has been let in to, or is about to be.
    pub async fn granted_tables(&self, graph: &Graph) -> Result<Vec<AssetId>> {
        let timed_grants = self.timed_grants().await?;
        let running = timed_grants
            .iter()
            .filter(|it| (it.is_out() || it.proposal.is_open()) && it.grant.until > self.env.now());
        let granted = running.flat_map(|it| graph.assets().filter(|table| it.grant.needs(table)));
        Ok(granted.map(|it| it.id.clone()).collect())
    }

    /// Oldest first.
    pub async fn timed_grants(&self) -> Result<Vec<TimedGrant>> {
        let mut requests = self.store.all(&REQUESTS).await?;
        requests.retain(|request| request.ask.kind == RequestKind::Access);
        let (proposals, history) =
            (self.records.proposals_of(&requests).await?, self.ledger.history_to_show().await?);
        let mut timed_grants = Vec::<TimedGrant>::new();
        for proposal in proposals.into_iter().map(|stored| stored.value) {
            let known =
                timed_grants.iter().position(|it| it.proposal.incident == proposal.incident);
            match (proposal.task().cloned(), known) {
                (Some(Task { goal: Goal::Granted { grant }, connection, .. }), _) => {
                    let earlier = known.map(|at| timed_grants.remove(at));
                    let was_signed =
                        was_signed(&proposal, &history) || earlier.iter().any(|it| it.was_signed);
                    let is_verified = has_verified(&proposal, &history)
                        || earlier.is_some_and(|it| it.is_verified);
                    timed_grants.push(TimedGrant {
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
                    timed_grants[at].is_revoked = has_verified(&proposal, &history);
                    timed_grants[at].revoke = Some(proposal);
                }
                _ => {}
            }
        }
        Ok(timed_grants)
    }
}
