//! Puts a fix together with everything that a reviewer needs to sign it.

use countersign_base::{Result, words};
use countersign_graph::{Asset, Bounds, Direction, Reach};

use crate::{
    Case, Cause, FileChange, Finding, Handoff, Rehearsal, RehearsedCheck, Rerun, Undo,
    case::is_local, diagnose::Fault, diff, rehearse::Outcome,
};

/// How many assets of a blast radius are listed. All are counted.
pub const LISTED_ASSETS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Fix,
    /// A fix that is in the checkout already, and may have had part of its rerun.
    Renewal,
    Undo,
}

/// Without a rehearsal, it is advice: `steps` say what the owner should do.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub title: String,
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
    pub changes: Vec<FileChange>,
    pub blast_radius: Reach,
    pub rerun: Rerun,
    pub undo: Option<Undo>,
    pub handoff: Vec<Handoff>,
    pub rehearsal: Option<Rehearsal>,
}

impl<'a> Case<'a> {
    /// The first remedy that passes its rehearsal, or else the best one with its failures.
    pub async fn plan(&self, finding: &Finding<'a>) -> Result<Plan> {
        let cause = &finding.diagnosis.cause;
        let proofs = match &finding.fault {
            Fault::Elsewhere(steps) => return self.advice(cause, steps.clone()).await,
            Fault::Unbuilt(steps) => return self.rerun_or_advice(cause, steps.clone()).await,
            Fault::Skipped(skipped) => {
                let state = if skipped.are_stale { "out of date in" } else { "skipped by" };
                vec![RehearsedCheck::of(
                    skipped.model,
                    format!("Rows {state} {}", skipped.model.name),
                    skipped.sql.clone(),
                )]
            }
            _ => Vec::new(),
        };
        self.job.report("Writing the fix");
        let remedies = self.remedies(&finding.fault).await.unwrap_or_else(|error| vec![Err(error)]);
        let (mut best, mut obstacle, mut tried) = (None, None, Vec::new());
        for remedy in remedies {
            let remedy = match remedy {
                Err(error) if is_local(&error) => {
                    obstacle.get_or_insert(vec![error.message, error.hint]);
                    continue;
                }
                remedy => remedy?,
            };
            let changes = remedy.draft.changes();
            if changes.is_empty() || tried.contains(&changes) {
                continue;
            }
            tried.push(changes.clone());
            let mut plan = self.plan_changes(cause, changes, &proofs, Purpose::Fix).await?;
            plan.cautions.splice(0..0, remedy.draft.cautions);
            (plan.title, plan.steps) = (remedy.title, remedy.draft.steps);
            if plan.rehearsal.as_ref().is_some_and(|rehearsal| rehearsal.passed) {
                return Ok(plan);
            }
            best.get_or_insert(plan);
        }
        let by_hand = || {
            vec![format!(
                "No safe edit was found. Change {} by hand, with the evidence as a guide.",
                self.graph.name(&cause.asset)
            )]
        };
        match best {
            Some(plan) => Ok(plan),
            None => self.advice(cause, obstacle.unwrap_or_else(by_hand)).await,
        }
    }

    /// Only a plain run is offered, because a full refresh of unchanged code cannot be undone.
    async fn rerun_or_advice(&self, cause: &Cause, advice: Vec<String>) -> Result<Plan> {
        let plan = self.plan_changes(cause, Vec::new(), &[], Purpose::Fix).await?;
        let would_build = plan.rehearsal.as_ref().is_some_and(|rehearsal| rehearsal.passed);
        if !would_build || plan.rerun.commands.is_empty() || !plan.rerun.full_refresh.is_empty() {
            return self.advice(cause, advice).await;
        }
        let name = self.graph.name(&cause.asset);
        let step =
            format!("The SQL of {name} runs now, so no code needs to change. Build it again.");
        Ok(Plan { title: format!("Rerun {name}"), steps: vec![step], ..plan })
    }

    /// Rehearses changes as they stand. The caller gives the plan its title and steps.
    pub async fn plan_changes(
        &self,
        cause: &Cause,
        changes: Vec<FileChange>,
        proofs: &[RehearsedCheck],
        purpose: Purpose,
    ) -> Result<Plan> {
        let Outcome { rehearsal, rerun, cautions, future, models } =
            self.rehearse(cause, &changes, proofs, purpose).await?;
        let handoff =
            self.handoffs(cause, &models, Some(&future).filter(|_| rehearsal.passed)).await?;
        let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
        let (summary, undo_rerun) = match changes.len() {
            0 => (
                "It changes no code, so there is nothing to put back.".to_owned(),
                Rerun::default(),
            ),
            files => {
                let (files, models) = (words::count(files, "file"), words::list(&rerun.models));
                (format!("Puts {files} back as before, and reruns {models}."), rerun.clone())
            }
        };
        let undo = Undo { summary, diff: diff::unified(&reversed), rerun: undo_rerun };
        // Only from the models furthest upstream, so that the others are listed too.
        let is_first =
            |model: &&Asset| !models.iter().any(|other| model.parents.contains(&other.id));
        Ok(Plan {
            blast_radius: self.reach_of(models.iter().copied().filter(is_first)),
            undo: Some(undo),
            rehearsal: Some(rehearsal),
            cautions,
            changes,
            rerun,
            handoff,
            ..Plan::default()
        })
    }

    async fn advice(&self, cause: &Cause, steps: Vec<String>) -> Result<Plan> {
        let asset: Vec<_> = self.graph.get(&cause.asset).into_iter().collect();
        Ok(Plan {
            title: format!("Hand the evidence to the owner of {}", self.graph.name(&cause.asset)),
            handoff: self.handoffs(cause, &asset, None).await?,
            blast_radius: self.reach_of(asset.into_iter()),
            steps,
            ..Plan::default()
        })
    }

    fn reach_of(&self, assets: impl Iterator<Item = &'a Asset>) -> Reach {
        let starts: Vec<_> = assets.map(|asset| (&asset.id, None)).collect();
        self.graph.reach(
            &starts,
            Direction::Downstream,
            Bounds { depth: None, listed: Some(LISTED_ASSETS) },
        )
    }
}
