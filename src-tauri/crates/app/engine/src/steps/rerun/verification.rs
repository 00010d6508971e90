//! Whether the warehouse holds what a fix's rehearsal promised.

use countersign_api::RequestKind;
use countersign_base::{Error, Job, Result};
use countersign_detect::{CheckKind, CheckResult};
use countersign_graph::Graph;
use countersign_repair::{Verification, VerifiedCheck};
use countersign_store::Batch;

use super::Reruns;
use crate::{
    records::{Proposal, TABLES},
    steps::check::run::Scope,
};

impl Reruns {
    /// It checks everything afresh too, and a rebuilt table may fail no hard check.
    pub async fn verification(&self, proposal: &Proposal, job: &Job) -> Result<Verification> {
        let history = self.ledger.history().await?;
        if proposal.origin.is_of(RequestKind::Masking) {
            // What was learnt of the values, such as that no two are alike, does not hold of their mask.
            let rebuilt = proposal.rehearsal().into_iter().flat_map(|it| &it.tables);
            let mut batch = Batch::default();
            rebuilt.for_each(|table| batch.remove(&TABLES, table.asset.as_str()));
            self.store.commit(batch).await?;
        }
        let scope = Scope::AboveL0 { policy: history.policy(), except: &proposal.assets };
        let results = self.checks.check(scope, job).await?.results;
        let mut verification = self.compare_with_rehearsal(proposal, job).await?;
        let graph = self.catalog.graph(job).await?;
        let broken = results.iter().filter(|result| counts_against(proposal, result, &graph));
        verification.checks.extend(broken.map(|result| VerifiedCheck {
            label: format!("The {} check", result.kind.name()),
            passed: false,
            detail: result.summary.clone(),
        }));
        verification.passed &= verification.checks.iter().all(|check| check.passed);
        Ok(verification)
    }

    pub async fn compare_with_rehearsal(
        &self,
        proposal: &Proposal,
        job: &Job,
    ) -> Result<Verification> {
        let rehearsal = proposal
            .rehearsal()
            .ok_or_else(|| Error::internal("a signed proposal has no rehearsal"))?;
        let rehearsal = self.scrubbing.runnable(rehearsal).await?;
        job.report("Comparing with the rehearsal");
        let context = self
            .diagnoser
            .context_with(Err(Error::internal("a verification asked for dbt")), job)
            .await?;
        let item = self.records.item(&proposal.incident).await?;
        context.investigation(&item, proposal.files(), job).await?.verify(&rehearsal).await
    }
}

/// What dbt said before the rerun, and a test that was failing for reasons of its own, do not.
fn counts_against(proposal: &Proposal, result: &CheckResult, graph: &Graph) -> bool {
    let mut rebuilt = proposal.rehearsal().into_iter().flat_map(|rehearsal| &rehearsal.tables);
    if !result.failed() || proposal.undoes.is_some() || !rebuilt.any(|it| it.asset == result.asset)
    {
        return false;
    }
    let dbt = graph.get(&result.asset).and_then(|asset| asset.dbt.as_deref());
    let mut skipped = proposal.rerun().binding.iter().flat_map(|binding| &binding.skipped_tests);
    let last_run = match result.kind {
        CheckKind::Unique => return true,
        CheckKind::Run => dbt.and_then(|dbt| dbt.last_run.as_ref()),
        CheckKind::Test if !skipped.any(|name| name == result.subject()) => dbt.and_then(|dbt| {
            dbt.tests.iter().find(|test| test.name == result.subject())?.last_run.as_ref()
        }),
        _ => return false,
    };
    let times = last_run.and_then(|it| it.at).zip(proposal.run.as_ref());
    times.is_none_or(|(at, run)| at >= run.started_at)
}
