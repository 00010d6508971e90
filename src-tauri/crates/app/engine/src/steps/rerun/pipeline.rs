//! A repair that the team's own pipeline runs. Countersign finds it done, and builds nothing.

use countersign_api::{Deployment, ProposalStatus, ProposalSummary, ReportRun, Run};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_graph::{AssetKind, Graph};
use countersign_ledger::{Author, Event, Permission};
use countersign_repair::Verification;
use countersign_store::Stored;
use countersign_workflow::proposal::Event as ProposalEvent;

use super::{Reruns, last_command::LastCommand};
use crate::{
    host::{blocking, random_id},
    parts::locks::Lock,
    records::{Proposal, intact_terms},
    refusals::wrong_state,
};

impl Reruns {
    pub async fn report_run(&self, request: ReportRun) -> Result<Vec<ProposalSummary>> {
        let proposals = match &request.proposal {
            Some(id) => vec![self.records.proposal(id).await?],
            None => {
                self.env
                    .narrow(&self.delivery, request.project.as_deref().unwrap_or_default())
                    .signed_fixes_in("HEAD")
                    .await?
            }
        };
        let (actor, succeeded) = (self.identity.actor().await?, !request.failed);
        let mut reported = Vec::new();
        for mut proposal in proposals {
            // The conductor may have found it done already.
            if proposal.run.is_none() {
                proposal.ensure(|status| status == ProposalStatus::Approved)?;
                if proposal.task().is_some() {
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
                self.store.commit(self.env.step(&mut proposal, &actor, summary, event)?).await?;
            }
            reported.push(proposal.summary());
        }
        Ok(reported)
    }

    /// Whether the repair is the pipeline's to run.
    pub async fn is_left_to_ci(&self, proposal: &Proposal, job: &Job) -> Result<bool> {
        let graph = self.catalog.graph(job).await?;
        let tables = proposal
            .rerun()
            .steps()
            .iter()
            .filter_map(|step| graph.get(&step.asset)?.relation.as_ref());
        let schemas: Vec<_> = tables.filter_map(|table| table.schema()).collect();
        Ok(proposal.deployment.iter().any(|it| it.reported.is_some())
            || self.runner.is_deployed_by_ci(&schemas, job).await?)
    }

    /// Records the rerun of a merged fix if somebody else has made it, which uses its authorization up.
    pub async fn notice_rerun(
        &self,
        _: &Lock,
        proposal: &mut Stored<Proposal>,
        is_by_ci: bool,
        permission: Permission,
        job: &Job,
    ) -> Result<()> {
        self.catalog.sync(job).await?;
        let is_built_from_it = holds(&*self.catalog.graph(job).await?, proposal);
        if !is_by_ci && !is_built_from_it {
            return Ok(());
        }
        let manifest = self.catalog.manifest(job).await?;
        self.signing.authorization(
            &*self.ledger.history().await?,
            proposal,
            permission,
            &manifest,
        )?;
        let mut outcome = proposal.deployment.as_ref().and_then(|it| it.reported);
        if outcome.is_none() && (is_built_from_it || proposal.files().is_empty()) {
            outcome = self
                .last_command()
                .await
                .and_then(|it| it.ends(&proposal.rerun().commands, proposal.created_at));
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
            machine: self.env.host.machine.clone(),
            via: None,
            link: None,
            is_by_ci: true,
            commit: self.commit_with_signed_code(proposal, job).await?,
            started_at: self.env.now(),
            finished_at: Some(self.env.now()),
            succeeded,
            log: if succeeded {
                String::new()
            } else {
                "It failed in your own pipeline, whose log says why.".to_owned()
            },
        };
        self.ledger
            .decide(|history| {
                self.signing.authorization(history, proposal, permission, &manifest)?;
                let mut found = proposal.clone();
                (found.run, found.last_look) = (Some(run.clone()), None);
                found.apply(ProposalEvent::RerunStarted)?;
                if !succeeded {
                    found.apply(ProposalEvent::Failed)?;
                }
                let event = Event::RerunStarted {
                    terms: intact_terms(proposal)?.into(),
                    is_asked_for: permission == Permission::AskedRerun,
                };
                let summary = format!(
                    "Found that the repair of {} has been run outside Countersign",
                    proposal.id
                );
                let mut batch = self.env.step(&mut found, Author::COUNTERSIGN, summary, event)?;
                let summary = if succeeded { "The rerun finished" } else { "The rerun failed" };
                let event = Event::RerunFinished { proposal: proposal.id.clone(), succeeded };
                batch.log(self.env.about(proposal, Author::COUNTERSIGN, summary.to_owned(), event));
                Ok(batch)
            })
            .await?;
        *proposal = self.records.proposal(&proposal.id).await?;
        Ok(())
    }

    /// `None` where the tables would look the same before and after.
    async fn look_for_the_repair(
        &self,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<Option<Verification>> {
        match proposal.rehearsal().filter(|rehearsal| rehearsal.shows_its_rerun()) {
            Some(_) => self.compare_with_rehearsal(proposal, job).await.map(Some),
            None => Ok(None),
        }
    }

    async fn wait_for_ci(
        &self,
        proposal: &mut Stored<Proposal>,
        look: Option<Verification>,
    ) -> Result<()> {
        let deployment =
            proposal.deployment.clone().map_or_else(|| self.repository.deployment(), Ok)?;
        (proposal.deployment, proposal.last_look) =
            (Some(Deployment { is_by_ci: true, ..deployment }), look);
        self.store.save(proposal).await
    }

    async fn last_command(&self) -> Option<LastCommand> {
        let file = self.env.config().ok()?.artifacts()?.join("run_results.json");
        blocking(move || Ok(LastCommand::read(&file))).await.ok()?
    }

    /// Production's newest commit, or else the one that brought the fix in, if that runs the signed code.
    async fn commit_with_signed_code(
        &self,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<Option<String>> {
        let newest = self.runner.compiler(self.runner.export(job).await?, job).await?;
        let tip = newest.export().commit.clone();
        let refusal = match newest.ensure_signed_code(proposal.files(), proposal.rerun(), job).await
        {
            Ok(()) => return Ok(tip.filter(|_| newest.outstanding(proposal.files()).is_empty())),
            Err(refusal) => refusal,
        };
        let paths: Vec<_> = proposal.files().iter().map(|change| change.path.clone()).collect();
        let Some((git, tip)) = self
            .repository
            .git()
            .await?
            .zip(tip)
            .filter(|_| refusal.code == Code::CodeChanged && !paths.is_empty())
        else {
            return Err(refusal);
        };
        let merge = git.log(&tip, &paths, 1).await?.pop().ok_or_else(|| Error::clone(&refusal))?;
        let then =
            self.runner.compiler(self.runner.dbt(job).await?.export(&merge.id).await?, job).await?;
        // The later commit may have come before the repair, so only the report of the pipeline, whose gate looked, will do.
        let is_vouched_for = proposal.deployment.iter().any(|it| it.reported.is_some())
            && then.outstanding(proposal.files()).is_empty();
        match then.ensure_signed_code(proposal.files(), proposal.rerun(), job).await {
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
            proposal.files().iter().find(|change| model.path.as_ref() == Some(&change.path))?;
        Some(
            change.after.as_deref().map(text) == model.definition.as_ref().map(|it| text(&it.code)),
        )
    });
    compared.reduce(|all, one| all && one).unwrap_or(false)
}
