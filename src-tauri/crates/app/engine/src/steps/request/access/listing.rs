//! Every grant, held against the warehouse as it is now.

use std::collections::BTreeMap;

use countersign_api::{AccessView, GrantState, GrantView, ProposalStatus};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_privacy::access::{Grant, Holdings};

use super::grants::{TimedGrant, grants_out_on};
use crate::{
    records::{Proposal, REQUESTS},
    steps::request::Requests,
};

impl Requests {
    pub async fn access(&self, job: &Job) -> Result<AccessView> {
        self.access_among(|_| true, job).await
    }

    pub async fn access_among(
        &self,
        is_wanted: impl Fn(&TimedGrant) -> bool,
        job: &Job,
    ) -> Result<AccessView> {
        let (mut grants, mut grant_reader) = (Vec::new(), BTreeMap::new());
        let timed_grants = self.timed_grants().await?;
        for timed in Vec::from_iter(timed_grants.iter().rev().filter(|it| is_wanted(it))) {
            let TimedGrant { grant, connection, proposal, revoke, .. } = timed;
            let (state, detail) = match proposal.status {
                ProposalStatus::Pending if !timed.is_verified => {
                    (GrantState::Requested, "It waits for a signature.".to_owned())
                }
                ProposalStatus::Approved if !timed.is_verified => {
                    (GrantState::Signed, "It is signed, and waits to be applied.".to_owned())
                }
                _ if timed.is_revoked => {
                    (GrantState::Revoked, "Its revoke is verified.".to_owned())
                }
                _ if !timed.was_signed => (GrantState::Lapsed, "It was never signed.".to_owned()),
                _ => {
                    if !grant_reader.contains_key(connection) {
                        grant_reader.insert(connection, self.grant_reader(connection, job).await);
                    }
                    let holdings = async {
                        let gate = grant_reader[connection].as_ref().map_err(Error::clone)?.gate();
                        let graph = self.catalog.graph(job).await?;
                        let copies =
                            grant.copies(&graph, &grants_out_on(&timed_grants, connection));
                        let today = gate.with_copies(&gate.follow(grant).await?, &copies).await?;
                        Ok((gate.holdings(&today.role, &today.tables).await?, today))
                    };
                    let holdings = job.unless_cancelled(holdings).await;
                    job.ensure_active()?;
                    self.state_of(timed, &timed_grants, holdings)
                }
            };
            let request = self.store.get(&REQUESTS, &proposal.incident).await?;
            grants.push(GrantView {
                state,
                detail,
                grant: grant.clone(),
                requested_by: request.map(|it| it.value.ask.by).unwrap_or_default(),
                proposal: proposal.summary(),
                revoke: revoke.as_ref().map(Proposal::summary),
            });
        }
        grants.sort_by_key(|view| view.state);
        Ok(AccessView { grants })
    }

    fn state_of(
        &self,
        timed: &TimedGrant,
        timed_grants: &[TimedGrant],
        holdings: Result<(Holdings, Grant)>,
    ) -> (GrantState, String) {
        let (holdings, today) = match holdings {
            Ok(found) => found,
            Err(error) if error.code == Code::Ambiguous => {
                return (GrantState::Unknown, format!("{} {}", error.message, error.hint));
            }
            Err(error) => {
                return (
                    GrantState::Unknown,
                    format!("Could not ask the warehouse. {}", error.message),
                );
            }
        };
        let (grant, is_verified) = (&timed.grant, timed.is_verified);
        let role = match today.role == grant.role {
            true => grant.role.clone(),
            false => format!("{} (once {})", today.role, grant.role),
        };
        let kept = self.running_beside(grant, &timed.connection, timed_grants);
        let left = words::list(today.left_open(&holdings, &kept).map(|table| table.table()));
        let lost = words::list(
            grant.tables.iter().filter(|it| !holdings.reads_whole(it)).map(|it| it.table()),
        );
        let obstacle =
            grant.tables.iter().find_map(|it| Some((it.table(), holdings.obstacle(it)?)));
        let why =
            obstacle.map(|(table, cause)| format!(" For {table}, {cause}.")).unwrap_or_default();
        match (grant.until <= self.env.now(), left.is_empty()) {
            (true, false) => {
                let age = words::duration(self.env.now().duration_since(grant.until).as_secs());
                (
                    GrantState::Outlived,
                    format!("It expired {age} ago, and {role} can still read {left}."),
                )
            }
            (_, true) if !is_verified => {
                (GrantState::Lapsed, "It was signed, and is not applied.".to_owned())
            }
            (true, true) => {
                (GrantState::Revoked, format!("It has expired, and {role} reads nothing by it."))
            }
            _ if !is_verified => (
                GrantState::Unknown,
                format!("{role} has leave to read {left}, but the grant was never verified.{why}"),
            ),
            _ if !lost.is_empty() => {
                (GrantState::Lost, format!("{role} can no longer read {lost}.{why}"))
            }
            _ => (GrantState::Active, format!("{role} can read {}.", grant.table_names())),
        }
    }
}
