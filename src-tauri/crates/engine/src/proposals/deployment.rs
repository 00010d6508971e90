//! A repair that the team's own pipeline runs. Countersign finds it done, and builds nothing.

use countersign_api::{
    AwaitedStep, Awaiting, Checkout, Deployer, Deployment, Proposal, ProposalStatus,
    ProposalSummary, ReportRun, Run,
};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_graph::{AssetKind, Graph};
use countersign_ledger::{Act, Author, Event};
use countersign_remote::github::PullState;
use countersign_repair::{Rerun, Verification};
use countersign_store::{Batch, Stored};
use jiff::Timestamp;
use serde::Deserialize;

use super::{OPEN, ensure_status, mandate::intact_terms};
use crate::{
    host::{blocking, random_id},
    locks::Lock,
    workspace::{Workspace, wrong_state},
};

const LARGEST_RESULTS: u64 = 256 * files::MIB;

/// As much of `run_results.json` as says which command wrote it.
#[derive(Deserialize)]
struct LastCommand {
    metadata: Metadata,
    args: Arguments,
    results: Vec<NodeResult>,
}

#[derive(Deserialize)]
struct Metadata {
    generated_at: Timestamp,
}

#[derive(Deserialize)]
struct Arguments {
    invocation_command: String,
}

#[derive(Deserialize)]
struct NodeResult {
    status: String,
}

impl LastCommand {
    /// Whether the rerun succeeded. `None` unless this is its last command, or one that failed.
    fn ends(&self, commands: &[Vec<String>], since: Timestamp) -> Option<bool> {
        let is_it =
            |command: &Vec<String>| self.args.invocation_command.ends_with(&command.join(" "));
        let place =
            commands.iter().rposition(is_it).filter(|_| self.metadata.generated_at > since)?;
        let has_failed =
            self.results.iter().any(|it| matches!(it.status.as_str(), "error" | "fail"));
        (has_failed || place + 1 == commands.len()).then_some(!has_failed)
    }
}

/// What a fix waits for in the team's own repository or pipeline. `deployer` is the setting, which
/// counts until the conductor has seen the fix.
pub(crate) fn awaiting(
    proposal: &Proposal,
    checkout: Checkout,
    deployer: Deployer,
) -> Option<Awaiting> {
    if !OPEN.contains(&proposal.status) {
        return None;
    }
    let unsent = Deployment { is_by_ci: deployer == Deployer::Ci, ..Deployment::default() };
    let deployment = proposal.deployment.as_ref().unwrap_or(&unsent);
    let production = deployment.production.as_deref().unwrap_or("production's branch");
    let pull = proposal.pull_request.as_ref().filter(|pull| pull.state == PullState::Open);
    let is_unsigned = proposal.status == ProposalStatus::Pending && proposal.autonomy.is_none();
    let waits = if is_unsigned { "needs a signature, and then" } else { "waits" };
    let (step, summary, commands) = match (checkout, pull, &deployment.branch) {
        (Checkout::Merged, ..) if is_unsigned => return None,
        (Checkout::Merged, ..) if deployment.is_by_ci && proposal.task.is_none() => {
            let summary = match deployment.reported {
                Some(_) => "Your pipeline has run the repair, and Countersign verifies it next.",
                None => "Production has the change, and waits for your pipeline to run the repair.",
            };
            let commands = proposal.rerun.commands.iter().map(|command| Rerun::in_a_shell(command));
            (AwaitedStep::Repair, summary.to_owned(), commands.collect())
        }
        (Checkout::Unmerged, Some(pull), _) if proposal.deployment.is_some() => (
            AwaitedStep::Merge,
            format!("The pull request #{} {waits} to be merged into {production}.", pull.number),
            Vec::new(),
        ),
        (Checkout::Unmerged, None, Some(branch)) => {
            let summary = format!(
                "The branch {} {waits} to be merged into {production}. A squash or a rebase will do.",
                branch.name
            );
            (AwaitedStep::Merge, summary, Vec::new())
        }
        _ => return None,
    };
    Some(Awaiting { step, summary, commands })
}

impl Workspace {
    pub async fn report_run(&self, request: ReportRun) -> Result<Vec<ProposalSummary>> {
        let proposals = match &request.proposal {
            Some(id) => vec![self.proposal(id).await?],
            None => self.signed_fixes_in("HEAD").await?,
        };
        let (actor, succeeded) = (self.actor().await?, !request.failed);
        let mut reported = Vec::new();
        for mut proposal in proposals {
            // The conductor may have found it done already.
            if proposal.run.is_none() {
                ensure_status(&proposal, &[ProposalStatus::Approved])?;
                if proposal.task.is_some() {
                    return Err(wrong_state(
                        format!("{} has no dbt commands.", proposal.id),
                        "Run `countersign conduct` to verify it.",
                    ));
                }
                let deployment = proposal.deployment.take().unwrap_or_default();
                proposal.deployment =
                    Some(Deployment { reported: Some(succeeded), is_by_ci: true, ..deployment });
                let summary = format!(
                    "Said that the commands of {} {}",
                    proposal.id,
                    if succeeded { "have run" } else { "failed" }
                );
                let event = Event::RunReported { proposal: proposal.id.clone(), succeeded };
                self.store.commit(self.step(&mut proposal, &actor, summary, event)?).await?;
            }
            reported.push(proposal.summary());
        }
        Ok(reported)
    }

    /// Whether the repair is the pipeline's to run.
    pub async fn is_left_to_ci(&self, proposal: &Proposal, job: &Job) -> Result<bool> {
        let graph = self.graph(job).await?;
        let tables = proposal
            .rerun
            .steps()
            .iter()
            .filter_map(|step| graph.get(&step.asset)?.relation.as_ref());
        let schemas: Vec<_> = tables.filter_map(|table| table.schema()).collect();
        Ok(proposal.deployment.iter().any(|it| it.reported.is_some())
            || self.is_deployed_by_ci(&schemas, job).await?)
    }

    /// Records the rerun of a merged fix if somebody else has made it, which uses its mandate up.
    pub async fn notice_rerun(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        is_by_ci: bool,
        act: Act,
        job: &Job,
    ) -> Result<()> {
        self.sync(job).await?;
        let is_built_from_it = holds(&*self.graph(job).await?, proposal);
        if !is_by_ci && !is_built_from_it {
            return Ok(());
        }
        let manifest = self.manifest(job).await?;
        self.mandate(&*self.history().await?, proposal, act, &manifest)?;
        let mut outcome = proposal.deployment.as_ref().and_then(|it| it.reported);
        if outcome.is_none() && (is_built_from_it || proposal.changes.is_empty()) {
            outcome = self
                .last_command()
                .await
                .and_then(|it| it.ends(&proposal.rerun.commands, proposal.created_at));
        }
        let look = match outcome {
            None => self.look_for_the_repair(proposal, job).await?,
            Some(_) => None,
        };
        let Some(succeeded) = outcome.or(look.as_ref().filter(|it| it.passed).map(|_| true)) else {
            return if is_by_ci { self.wait_for_ci(proposal, look).await } else { Ok(()) };
        };
        let run = Run {
            id: random_id()?,
            machine: self.host.machine.clone(),
            via: None,
            link: None,
            is_by_ci: true,
            commit: self.commit_with_signed_code(proposal, job).await?,
            started_at: self.now(),
            finished_at: Some(self.now()),
            succeeded,
            log: if succeeded {
                String::new()
            } else {
                "It failed in your own pipeline, whose log says why.".to_owned()
            },
        };
        self.decide(|history| {
            self.mandate(history, proposal, act, &manifest)?;
            let mut found = proposal.clone();
            (found.run, found.last_look) = (Some(run.clone()), None);
            found.status = if succeeded { ProposalStatus::Running } else { ProposalStatus::Failed };
            let event = Event::RerunStarted {
                terms: intact_terms(proposal)?.into(),
                is_asked_for: act == Act::AskedRerun,
            };
            let summary = format!(
                "Found that the repair of {} has been run outside Countersign",
                proposal.id
            );
            let mut batch = self.step(&mut found, Author::COUNTERSIGN, summary, event)?;
            let summary = if succeeded { "The rerun finished" } else { "The rerun failed" };
            let event = Event::RerunFinished { proposal: proposal.id.clone(), succeeded };
            batch.log(self.about(proposal, Author::COUNTERSIGN, summary.to_owned(), event));
            Ok(batch)
        })
        .await?;
        *proposal = self.proposal(&proposal.id).await?;
        Ok(())
    }

    /// `None` where the tables would look the same before and after.
    async fn look_for_the_repair(
        &self,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<Option<Verification>> {
        match proposal.rehearsal.as_ref().filter(|rehearsal| rehearsal.shows_its_rerun()) {
            Some(_) => self.compare_with_rehearsal(proposal, job).await.map(Some),
            None => Ok(None),
        }
    }

    async fn wait_for_ci(
        &self,
        proposal: &mut Stored<Proposal>,
        look: Option<Verification>,
    ) -> Result<()> {
        let deployment = proposal.deployment.clone().map_or_else(|| self.deployment(), Ok)?;
        (proposal.deployment, proposal.last_look) =
            (Some(Deployment { is_by_ci: true, ..deployment }), look);
        let mut batch = Batch::default();
        batch.save(proposal)?;
        self.store.commit(batch).await
    }

    async fn last_command(&self) -> Option<LastCommand> {
        let file = self.config().ok()?.artifacts()?.join("run_results.json");
        let read = move || Ok(serde_json::from_slice(&files::read(&file, LARGEST_RESULTS)?).ok());
        blocking(read).await.ok()?
    }

    /// Production's newest commit, or else the one that brought the fix in, if that runs the signed code.
    async fn commit_with_signed_code(
        &self,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<Option<String>> {
        let newest = self.workbench(self.export(job).await?, job).await?;
        let tip = newest.export().commit.clone();
        let refusal = match newest.ensure_signed_code(&proposal.changes, &proposal.rerun, job).await
        {
            Ok(()) => return Ok(tip.filter(|_| newest.outstanding(&proposal.changes).is_empty())),
            Err(refusal) => refusal,
        };
        let paths: Vec<_> = proposal.changes.iter().map(|change| change.path.clone()).collect();
        let Some((git, tip)) = self
            .git()
            .await?
            .zip(tip)
            .filter(|_| refusal.code == Code::CodeChanged && !paths.is_empty())
        else {
            return Err(refusal);
        };
        let merge = git.log(&tip, &paths, 1).await?.pop().ok_or_else(|| Error::clone(&refusal))?;
        let then = self.workbench(self.dbt(job).await?.export(&merge.id).await?, job).await?;
        // The later commit may have come before the repair, so only the report of the pipeline, whose gate looked, will do.
        let is_vouched_for = proposal.deployment.iter().any(|it| it.reported.is_some())
            && then.outstanding(&proposal.changes).is_empty();
        match then.ensure_signed_code(&proposal.changes, &proposal.rerun, job).await {
            Ok(()) if is_vouched_for => Ok(Some(merge.id)),
            _ => Err(refusal),
        }
    }
}

/// Whether the watched manifest has the fix's models as they were signed.
fn holds(graph: &Graph, proposal: &Proposal) -> bool {
    let text = |code: &str| files::unix_lines(code).trim().to_owned();
    let compared = graph.assets().filter(|it| it.kind == AssetKind::Model).filter_map(|model| {
        let change =
            proposal.changes.iter().find(|change| model.path.as_ref() == Some(&change.path))?;
        Some(
            change.after.as_deref().map(text) == model.definition.as_ref().map(|it| text(&it.code)),
        )
    });
    compared.reduce(|all, one| all && one).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_signed_command_or_a_failed_one_ends_a_rerun() {
        let commands = ["run --select a", "test --select a"]
            .map(|it| it.split(' ').map(String::from).collect());
        let ends = |command: &str, status: &str, second| {
            let last = LastCommand {
                metadata: Metadata { generated_at: Timestamp::from_second(second).unwrap() },
                args: Arguments { invocation_command: format!("dbt {command}") },
                results: vec![NodeResult { status: status.to_owned() }],
            };
            last.ends(&commands, Timestamp::from_second(10).unwrap())
        };
        assert_eq!(ends("test --select a", "pass", 20), Some(true));
        assert_eq!(ends("run --select a", "error", 20), Some(false));
        assert_eq!(ends("run --select a", "success", 20), None);
        assert_eq!(ends("run", "error", 20), None);
        assert_eq!(ends("test --select a", "pass", 5), None);
    }
}
