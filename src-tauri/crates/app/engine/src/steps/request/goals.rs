//! How the result of each manual change is told, and taken back.

use std::collections::BTreeSet;

use countersign_api::{Goal, Task};
use countersign_base::{Job, Result};
use countersign_privacy::masking::Mask;
use countersign_repair::{FileChange, Verification, VerifiedCheck};
use countersign_warehouses::Warehouse;

use super::Requests;
use crate::{
    parts::locks::Lock, records::Proposal, refusals::wrong_state, steps::file::requests::TaskDraft,
};

impl Requests {
    /// It passes exactly when the task's goal holds.
    pub async fn look_for(&self, lock: &Lock, task: &Task, job: &Job) -> Result<Verification> {
        let connection = task.connection.as_str();
        let warehouse = || self.connections.warehouse_named(connection, job);
        let look = async {
            let checks: Result<Vec<_>> = match &task.goal {
                Goal::Granted { grant } => self.look_for_grant(connection, grant, job).await,
                Goal::Revoked { grant } => {
                    let timed_grants = self.timed_grants().await?;
                    let kept = self.running_beside(grant, connection, &timed_grants);
                    let reader = self.grant_reader(connection, job).await?;
                    let held = reader.gate().look_for_revoke(grant, &kept).await?;
                    Ok([held, self.look_in_files(grant, &kept, job).await?].concat())
                }
                Goal::Masked { mask } => look_at_mask(mask, &*warehouse().await?).await,
                Goal::Unmasked { mask } => {
                    let checks = look_at_mask(mask, &*warehouse().await?).await?;
                    let first = checks.into_iter().take(1);
                    Ok(first
                        .map(|it| {
                            VerifiedCheck::new("The values show again", !it.passed, it.detail)
                        })
                        .collect())
                }
                Goal::Deployed { change } => {
                    self.catalog.sync(job).await?;
                    let graph = self.catalog.graph(job).await?;
                    let metrics = self.diagnoser.watched_metrics(&graph).await?;
                    return self.runner.look_for_deployment(change, &metrics, job).await;
                }
                Goal::Saved { saving } => self.look_for_saving(connection, saving, job).await,
                Goal::Moved { migration, from, moves, .. }
                | Goal::Cleared { migration, from, moves, .. } => {
                    self.look_for_parity(lock, migration, [from, connection], moves, job).await
                }
                Goal::Withdrawn { dropped } if dropped.is_empty() => Ok(Vec::new()),
                Goal::Withdrawn { dropped } => {
                    let shapes = warehouse().await?.describe(dropped).await?;
                    let checks = dropped.iter().zip(shapes).map(|(table, shape)| {
                        let detail = if shape.is_none() { "It is." } else { "It is still there." };
                        VerifiedCheck::new(format!("{table} is gone"), shape.is_none(), detail)
                    });
                    Ok(checks.collect())
                }
            };
            Ok(Verification::of(checks?, self.env.now()))
        };
        job.unless_cancelled(Box::pin(look)).await
    }

    /// The task that takes a proposal's own back. `None` when nothing of it is left.
    pub async fn reverse(&self, old: &Proposal, job: &Job) -> Result<Option<TaskDraft>> {
        let Some(task) = old.task().cloned() else { return Ok(None) };
        let (goal, outcome) = match task.goal {
            Goal::Granted { grant } => {
                return self.draft_revoke(&task.connection, &grant, job).await;
            }
            Goal::Masked { mask } => {
                (Goal::Unmasked { mask }, "The columns show their values again.".to_owned())
            }
            Goal::Saved { saving } => {
                let saving = saving.reversed();
                let outcome = self.draft_saving(&saving, job).await?.outcome;
                (Goal::Saved { saving }, outcome)
            }
            Goal::Moved { wave, created, .. } => (
                Goal::Withdrawn { dropped: created },
                format!("Wave {wave} no longer counts as moved."),
            ),
            Goal::Cleared { .. } => (
                Goal::Withdrawn { dropped: Vec::new() },
                "It is no longer cleared to move.".to_owned(),
            ),
            Goal::Deployed { .. } => {
                return Err(wrong_state(
                    format!("{} is a branch of the team's own.", old.id),
                    "Revert it on a new branch, and have that one signed.",
                ));
            }
            Goal::Revoked { .. } | Goal::Unmasked { .. } | Goal::Withdrawn { .. } => {
                return Ok(None);
            }
        };
        let drops_tables = matches!(&goal, Goal::Withdrawn { dropped } if !dropped.is_empty());
        Ok(Some(TaskDraft {
            task: Task {
                outcome,
                connection: task.connection,
                statements: task.undo,
                undo: task.statements,
                goal,
            },
            title: format!("Undo: {}", old.title),
            assets: Vec::new(),
            steps: vec![format!("Carries out the undo that was signed with {}.", old.id)],
            cautions: Vec::from_iter(drops_tables.then(|| {
                "It drops tables, with every row that has been loaded into them.".to_owned()
            })),
            changes: old.files().iter().map(FileChange::reversed).collect(),
            undo: "Ask for the change again.".to_owned(),
            look: None,
        }))
    }

    /// What a receipt leads to.
    pub async fn follow_up(&self, lock: &Lock, done: &Proposal, job: &Job) -> Result<()> {
        match done.goal() {
            Some(Goal::Moved { migration, .. }) => {
                self.propose_what_is_due(lock, migration, false, job).await
            }
            _ => Ok(()),
        }
    }
}

/// A row that is hidden from us shows no value either, whatever it shows to others.
pub(super) async fn look_at_mask(
    mask: &Mask,
    warehouse: &dyn Warehouse,
) -> Result<Vec<VerifiedCheck>> {
    let tables = BTreeSet::from_iter(mask.columns.iter().map(|column| column.table.clone()));
    warehouse.ensure_sees_all_rows(&Vec::from_iter(tables)).await?;
    mask.look(warehouse).await
}
