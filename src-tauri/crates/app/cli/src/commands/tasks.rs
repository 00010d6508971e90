//! Spend, access, masking and migrations.

use countersign_api::*;
use countersign_base::Result;
use countersign_graph::NoteBody;
use countersign_privacy::masking::Means;
use jiff::SignedDuration;

use super::Session;
use crate::{
    args::{Access, Ends, Masking, Migration, Spend},
    reply::Reply,
};

impl Session<'_> {
    pub(super) async fn spend(&self, days: u32, command: Option<Spend>) -> Result<Reply> {
        let (client, job) = (self.client, self.job);
        match command {
            None => self.reply(client.measure_spend(MeasureSpend { days: Some(days) }, job).await),
            Some(Spend::Fix { saving }) => {
                self.reply(client.propose_saving(SavingRef { saving }, job).await)
            }
        }
    }

    pub(super) async fn access(&self, command: Option<Access>) -> Result<Reply> {
        let (client, job) = (self.client, self.job);
        match command {
            None => self.reply(client.access(Nothing {}, job).await),
            Some(Access::Request { assets, role, reason, days, until }) => {
                let (now, hours) = (self.host.now(), 24 * i64::from(days.unwrap_or_default()));
                let until = until
                    .or(now.checked_add(SignedDuration::from_hours(hours)).ok())
                    .unwrap_or(now);
                self.reply(
                    client.request_access(RequestAccess { assets, role, reason, until }, job).await,
                )
            }
            Some(Access::Revoke { proposal }) => {
                self.reply(client.undo(ProposalRef { proposal }, job).await)
            }
        }
    }

    pub(super) async fn masking(&self, command: Option<Masking>) -> Result<Reply> {
        let (client, job) = (self.client, self.job);
        match command {
            None => self.reply(client.scan_sensitive(Nothing {}, job).await),
            Some(Masking::Dismiss { asset, column, reason, key }) => {
                let body = NoteBody::NotSensitive { column, holds: String::new(), reason };
                let add = |signer| {
                    client
                        .add_note(AddNote { asset: asset.clone(), body: body.clone(), signer }, job)
                };
                self.reply(self.signing(&key, add).await)
            }
            Some(Masking::Propose { asset, column, method, policy, exempt }) => {
                let means = policy.then_some(Means::Policy);
                self.reply(
                    client
                        .propose_masking(
                            ProposeMasking { asset, column, method, means, exempt },
                            job,
                        )
                        .await,
                )
            }
        }
    }

    pub(super) async fn migration(&self, command: Option<Migration>) -> Result<Reply> {
        let (client, job) = (self.client, self.job);
        match command {
            None => self.reply(client.migrations(Nothing {}, job).await),
            Some(Migration::Plan { assets, ends: Ends { from, to }, schemas }) => {
                let request =
                    PlanMigration { from, to, assets, schemas: schemas.into_iter().collect() };
                self.reply(client.plan_migration(request, job).await)
            }
            Some(Migration::Check { migration, wave }) => {
                self.reply(client.check_parity(CheckParity { migration, wave }, job).await)
            }
            Some(Migration::Next { migration }) => {
                self.reply(client.advance_migration(MigrationRef { migration }, job).await)
            }
            Some(Migration::Compare { table, ends: Ends { from, to }, to_table, key }) => self
                .reply(
                    client
                        .compare_table(CompareTable { from, to, table, to_table, key }, job)
                        .await,
                ),
        }
    }
}
