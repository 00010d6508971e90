//! Files a branch for a signature on the numbers that it moves.

use countersign_api::{Goal, ProposeChange, RequestKind, Task};
use countersign_base::{Job, Result, words};
use countersign_dbt::Dbt;
use countersign_graph::{Asset, AssetKind};
use countersign_ledger::Author;
use countersign_repair::{FileChange, patched_copy};
use countersign_review::{ChangeReview, ChangeVerdict, Compared, Depth, PlannedChange, Touch};

use super::BranchReviews;
use crate::{
    parts::locks::LockOn,
    records::{Ask, Proposal},
    refusals::{typed_text, wrong_state},
    steps::{
        deliver::matching::is_same,
        file::requests::{TaskDraft, title_of},
    },
};

pub(super) const BRING_UP_TO_DATE: &str =
    "Bring the branch up to date with production, and propose it again.";

impl BranchReviews {
    pub async fn propose_change(&self, request: ProposeChange, job: &Job) -> Result<Proposal> {
        let (reason, mut change) = (words::one_line(&typed_text(&request.reason)?), request.change);
        change.depth = Depth { values: false, samples: false, ..change.depth };
        let (project, branch) = self.find_branch(change, job).await?;
        let mut compared = Box::pin(project.compare(&branch, job)).await?;
        ensure_signable(&compared.review)?;
        let (files, production) =
            (project.as_in_production(branch.files)?, project.runner.export(job).await?);
        if let Some(moved) =
            Box::pin(moved_under(&compared.planned, &production, &files, job)).await?
        {
            return Err(wrong_state(moved, BRING_UP_TO_DATE));
        }
        let warehouse = project.connections.warehouse(job).await?;
        let graph = project.catalog.graph(job).await?;
        job.unless_cancelled(compared.planned.seal(&*warehouse, &graph, &compared.rows)).await?;
        Box::pin(project.file(compared, files, reason, job)).await
    }

    /// The signature must hold for production's files byte for byte, whatever their line ends.
    fn as_in_production(&self, mut files: Vec<FileChange>) -> Result<Vec<FileChange>> {
        let found = self.repository.read_production(files.iter().map(|it| it.path.as_str()))?;
        for (file, found) in files.iter_mut().zip(found) {
            let side =
                [&mut file.before, &mut file.after].into_iter().find(|it| is_same(it, &found));
            *side.ok_or_else(|| {
                wrong_state(
                    format!("Production's {} is neither the base's nor the branch's.", file.path),
                    BRING_UP_TO_DATE,
                )
            })? = found;
        }
        Ok(files)
    }

    async fn file(
        &self,
        compared: Compared,
        changes: Vec<FileChange>,
        reason: String,
        job: &Job,
    ) -> Result<Proposal> {
        let Compared { review, planned, exposed, .. } = compared;
        let graph = self.catalog.graph(job).await?;
        let moved = planned.tables.iter().map(|it| &it.asset).chain(&planned.followers);
        let touched = review.changed().chain(moved).chain(&exposed);
        let mut assets =
            Vec::from_iter(touched.chain(review.broken.iter().map(|it| &it.asset.id)).cloned());
        if assets.is_empty() {
            // A hook or a materialization may do anything to any table of the project.
            let is_its_own = |it: &&Asset| {
                it.kind == AssetKind::Model
                    && graph.project_of(&it.id) == Some(self.env.project_name())
            };
            assets.extend(graph.assets().filter(is_its_own).map(|it| it.id.clone()));
        }
        let Some(asset) =
            assets.iter().find(|id| graph.get(id).is_some()).or(assets.first()).cloned()
        else {
            return Err(wrong_state("The branch changes no model.", "Merge it as it is."));
        };
        let incremental = planned
            .tables
            .iter()
            .filter(|it| graph.get(&it.asset).is_some_and(|it| it.is_incremental()));
        let removed = review.models.iter().filter(|it| it.change == Touch::Removed);
        let stuck = review.models.iter().filter(|it| it.needs_full_refresh);
        let lists = [
            (
                "Ordinary runs of",
                words::list(stuck.map(|it| &it.asset.name)),
                " fail until it is deployed with a full refresh.",
            ),
            ("It breaks", words::list(&planned.breaks), "."),
            ("It removes", words::list(removed.map(|it| &it.asset.name)), "."),
            (
                "The numbers are those of a full build, so",
                words::list(incremental.map(|it| &it.name)),
                " will show them only after a full refresh.",
            ),
        ];
        let cautions = lists
            .into_iter()
            .filter(|it| !it.1.is_empty())
            .map(|(start, names, end)| format!("{start} {names}{end}"));
        let losses = planned.tables.iter().filter(|it| it.history > 0).map(|it| {
            format!(
                "A full refresh of {} would lose {} that its sources no longer have. They may stay: replace only the others.",
                it.name,
                words::count(it.history, "row")
            )
        });
        let cautions = Vec::from_iter(losses.chain(cautions));
        let (by, history) = (self.identity.actor().await?, self.ledger.history_to_show().await?);
        let public_key = self.identity.me(&history)?.map(|me| me.person.public_key);
        let asked = Ask {
            kind: RequestKind::Planned,
            subject: Some(format!("planned {} {}", self.env.project_name(), review.head)),
            title: title_of(&format!("Planned change: {}", review.head)),
            reason: reason.clone(),
            by: by.clone(),
            asset,
            models: Vec::new(),
        };
        let draft = TaskDraft {
            title: asked.title.clone(),
            steps: vec![format!("In the words of {by}: {reason}")],
            cautions: review
                .exposes
                .into_iter()
                .chain(cautions)
                .chain(review.caveats)
                .chain(review.unknown)
                .collect(),
            undo: "Revert it on a new branch, and have that one signed.".to_owned(),
            look: None,
            task: Task {
                outcome: format!(
                    "Production has the numbers that the review of {} showed.",
                    review.head
                ),
                connection: self.connections.warehouse_name()?,
                statements: Vec::new(),
                undo: Vec::new(),
                goal: Goal::Deployed { change: planned },
            },
            assets,
            changes,
        };
        let lock = self.locks.lock(LockOn::Requests, job).await?;
        self.filing.file_task(&lock, asked, draft, Some(Author { name: by, public_key }), job).await
    }
}

/// Why `files`, merged into that code, would not build the numbers of the review.
pub(super) async fn moved_under(
    change: &PlannedChange,
    onto: &Dbt,
    files: &[FileChange],
    job: &Job,
) -> Result<Option<String>> {
    let merged = patched_copy(onto, files).await?;
    merged.parse(&job.quiet()).await?;
    Ok(change.moved_in(&merged.definitions()?).map(|moved| {
        format!(
            "Production differs from what was reviewed in {moved}, so the numbers may not hold."
        )
    }))
}

fn ensure_signable(review: &ChangeReview) -> Result<()> {
    let failure = review
        .models
        .iter()
        .filter(|it| !it.can_be_built())
        .find_map(|it| Some((&it.asset.name, it.failure.as_ref()?)));
    Err(match (&review.signed_fix, failure, review.unknown.first()) {
        (Some(id), ..) => {
            wrong_state(format!("It is signed already, as {id}."), "Merge it as it is.")
        }
        _ if review.can_be_signed() => return Ok(()),
        (_, Some((model, why)), _) => wrong_state(
            format!("{model} would not build. {why}"),
            "Fix that, and propose it again.",
        ),
        (.., Some(why)) => wrong_state(
            format!("Not all of its effect is known, so it cannot be signed. {why}"),
            "Settle that, and propose it again.",
        ),
        _ => {
            let hint = if review.verdict == ChangeVerdict::Risky {
                "Read its risks, and merge it."
            } else {
                "Merge it as it is."
            };
            wrong_state("It moves no number and breaks nothing, so it needs no signature.", hint)
        }
    })
}
