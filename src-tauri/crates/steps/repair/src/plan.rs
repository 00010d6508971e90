//! Puts a fix together with everything that a reviewer needs to sign it.

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetId, Bounds, ColumnRef, Direction, Reach};
use countersign_handoff::Handoff;

use crate::{
    Cause, CauseKind, Choice, FileChange, Finding, Investigation, Rehearsal, RehearsedCheck,
    Removal, Rerun, Undo,
    diagnose::{Fault, Skipped, Unlisted},
    diff,
    investigation::is_query_error,
    rehearse::Outcome,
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

/// What a change is made for.
#[derive(Debug, Clone, Copy)]
pub enum Origin<'a> {
    Cause(&'a Cause),
    /// Nothing is wrong, and somebody asks for a change around this asset.
    Request(&'a AssetId),
}

impl<'a> Origin<'a> {
    pub fn asset(self) -> &'a AssetId {
        match self {
            Self::Cause(cause) => &cause.asset,
            Self::Request(asset) => asset,
        }
    }

    pub(crate) fn cause(self) -> Option<&'a Cause> {
        match self {
            Self::Cause(cause) => Some(cause),
            Self::Request(_) => None,
        }
    }
}

/// What a change is for, and so what its rehearsal demands and allows.
#[derive(Debug, Clone)]
pub struct Requirements {
    pub purpose: Purpose,
    /// They count the rows at fault in ways that only the diagnosis knows, and must reach zero.
    pub proofs: Vec<RehearsedCheck>,
    /// The models whose out-of-date rows are the fault, and so may be overwritten.
    pub outdated: Vec<AssetId>,
    /// Set when no other column of any table may change.
    pub only_changes: Option<Vec<ColumnRef>>,
    pub removal: Option<Removal>,
    /// The table and the columns that were seen to move when rows came late or changed.
    pub stamps: Option<(AssetId, Vec<String>)>,
}

impl Requirements {
    pub fn to(purpose: Purpose) -> Self {
        Self {
            purpose,
            proofs: Vec::new(),
            outdated: Vec::new(),
            only_changes: None,
            removal: None,
            stamps: None,
        }
    }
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
    /// Set when the edit is a business decision.
    pub options: Vec<Choice>,
}

impl<'a> Investigation<'a> {
    /// The first remedy that passes its rehearsal, or else the best one with its failures.
    pub async fn plan(&self, finding: &Finding<'a>) -> Result<Plan> {
        let cause = &finding.diagnosis.cause;
        let mut requirements = Requirements::to(Purpose::Fix);
        match &finding.fault {
            Fault::Elsewhere(steps) => return self.advice(cause, steps.clone()).await,
            Fault::Unbuilt(steps) => return self.rerun_or_advice(cause, steps.clone()).await,
            Fault::Kept(removal) => return self.remove_deleted(cause, removal).await,
            Fault::Unlisted(unlisted) => return self.question(cause, unlisted).await,
            Fault::Skipped(all) => {
                let stamps = all.first().and_then(|first| first.stamps.as_ref());
                requirements.stamps = stamps.map(|it| (it.table.id.clone(), it.columns.clone()));
                for Skipped { model, key, are_stale, sql, .. } in all {
                    let state = if *are_stale { "out of date in" } else { "skipped by" };
                    let label = format!("Rows {state} {}", model.name);
                    requirements.proofs.push(RehearsedCheck::of(model, label, sql.clone()));
                    // A total or a rank that lacks late rows is out of date too.
                    let fed = self.graph.with_descendants([&model.id]).into_iter();
                    let may_be_stale = |it: &&Asset| *are_stale || key.is_none() || spans_rows(it);
                    requirements
                        .outdated
                        .extend(fed.filter(may_be_stale).map(|asset| asset.id.clone()));
                }
            }
            _ => {}
        }
        self.job.report("Writing the fix");
        let remedies = self.remedies(&finding.fault).await.unwrap_or_else(|error| vec![Err(error)]);
        let (mut best, mut obstacle, mut tried) = (None, None, Vec::new());
        for remedy in remedies {
            let remedy = match remedy {
                Err(error) if is_query_error(&error) => {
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
            let mut plan = self.plan_changes(Origin::Cause(cause), changes, &requirements).await?;
            plan.cautions.splice(0..0, remedy.draft.cautions);
            (plan.title, plan.steps) = (remedy.title, remedy.draft.steps);
            if plan.rehearsal.as_ref().is_some_and(|rehearsal| rehearsal.passed) {
                return Ok(plan);
            }
            best.get_or_insert(plan);
        }
        let by_hand = || {
            vec![format!(
                "No safe edit was found for {}. Write one, or have an agent hand one in, and it is rehearsed like any other.",
                self.graph.name(&cause.asset)
            )]
        };
        match best {
            Some(plan) => Ok(plan),
            None => self.advice(cause, obstacle.unwrap_or_else(by_hand)).await,
        }
    }

    /// No edit is offered, since one that went on deleting would do so under no signature.
    async fn remove_deleted(&self, cause: &Cause, removal: &Removal) -> Result<Plan> {
        let requirements =
            Requirements { removal: Some(removal.clone()), ..Requirements::to(Purpose::Fix) };
        let mut plan = self.plan_changes(Origin::Cause(cause), Vec::new(), &requirements).await?;
        let (name, rows) = (self.graph.name(&cause.asset), words::count(removal.rows, "row"));
        plan.title = format!("Remove {} from {name}", words::count(removal.rows, "deleted row"));
        plan.steps = vec![
            format!(
                "Removes {rows} from {name} that its source has deleted, and rebuilds what is made from them."
            ),
            "Rows that are older than all that the source holds are history, and stay.".to_owned(),
        ];
        plan.cautions.insert(0, format!("It cannot be undone: nothing else holds these {rows}."));
        plan.cautions.insert(
            1,
            "No code changes, so rows that are deleted later need a signature of their own."
                .to_owned(),
        );
        Ok(plan)
    }

    async fn question(&self, cause: &Cause, unlisted: &Unlisted<'a>) -> Result<Plan> {
        let (values, table) = (words::list(&unlisted.values), &unlisted.table.name);
        let options = self.options(unlisted);
        let next = match options.len() {
            0 | 1 => "No edit was found for it. Write one, and it is rehearsed like any other.",
            _ => "Choose an option, and it is rehearsed for a signature.",
        };
        let steps = vec![
            format!("Ask the owner of {table} what {values} means. Only they can say."),
            next.to_owned(),
        ];
        Ok(Plan {
            title: format!("Decide what {values} means"),
            options,
            ..self.advice(cause, steps).await?
        })
    }

    /// Only a plain run is offered, because a full refresh of unchanged code cannot be undone.
    async fn rerun_or_advice(&self, cause: &Cause, advice: Vec<String>) -> Result<Plan> {
        let plan = self
            .plan_changes(Origin::Cause(cause), Vec::new(), &Requirements::to(Purpose::Fix))
            .await?;
        let is_enough = plan.rehearsal.as_ref().is_some_and(|it| it.incremental_is_enough);
        if !is_enough || plan.rerun.commands.is_empty() {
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
        origin: Origin<'_>,
        changes: Vec<FileChange>,
        requirements: &Requirements,
    ) -> Result<Plan> {
        let Outcome { rehearsal, rerun, rollback, cautions, overlay, models } =
            self.rehearse(origin, &changes, requirements).await?;
        let days = origin.cause().map_or(&[][..], |cause| &cause.days);
        let mut handoff =
            self.handoffs(days, &models, Some(&overlay).filter(|_| rehearsal.passed)).await?;
        let repaired = self.repaired_with(&models);
        handoff.retain(|it| repaired.contains(&it.asset));
        let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
        let (summary, undo_rerun) = match changes.len() {
            0 => (
                "It changes no code, so there is nothing to put back.".to_owned(),
                Rerun::default(),
            ),
            files => {
                let (files, models) = (words::count(files, "file"), words::list(&rerun.models));
                (format!("Puts {files} back as before, and reruns {models}."), rollback)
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
            title: match cause.kind {
                CauseKind::NoFaultFound => "Nothing needs fixing".to_owned(),
                _ => format!("Hand the evidence to the owner of {}", self.graph.name(&cause.asset)),
            },
            handoff: match cause.kind {
                CauseKind::NoFaultFound => Vec::new(),
                _ => self.handoffs(&cause.days, &asset, None).await?,
            },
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

/// Whether a row's values depend on other rows.
fn spans_rows(model: &Asset) -> bool {
    crate::investigation::code_of(model).tokens.iter().any(|token| token.is("group over"))
}
