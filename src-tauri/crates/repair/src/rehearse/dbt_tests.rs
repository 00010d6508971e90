//! Finds the dbt tests that fail whatever the fix does, so that they do not fail its rerun.

use countersign_base::{Code, Result, words};
use countersign_graph::{Asset, DbtTest, RunStatus};

use super::Stage;
use crate::{case::is_local, compare::count_of, rerun::selector};

impl Stage<'_, '_> {
    pub(super) async fn skip_failing_tests(&mut self, models: &[&Asset]) -> Result<()> {
        let (case, bench) = (self.case, self.case.bench()?);
        let known = models.iter().flat_map(|model| &model.dbt).flat_map(|dbt| &dbt.tests);
        // The tests that a fix adds are meant to pass.
        let ids = models.iter().map(|model| model.id.as_str()).collect();
        if !bench.definitions(&[], case.job).await.is_ok_and(|today| today.has_tests(&ids)) {
            return Ok(());
        }
        case.job.report("Rehearsing dbt's tests");
        let selectors: Vec<_> = models.iter().map(|model| selector(case.graph, model)).collect();
        let tests = match bench.compile_tests(&selectors, &case.job.quiet()).await {
            Err(error) if error.code == Code::DbtFailed => {
                let has_failed = |test: &&DbtTest| {
                    test.last_run.iter().any(|run| run.status == RunStatus::Failed)
                };
                known.filter(has_failed).for_each(|test| self.skip(&test.name));
                return Ok(());
            }
            tests => tests?,
        };
        for test in tests.iter().filter(|test| !test.only_warns) {
            let sql = count_of(test.sql.trim().trim_end_matches(';'));
            let now = self.failures(&sql).await?;
            if now == Some(0) {
                continue;
            }
            match (now, self.failures(&self.future.ask(&sql)).await?) {
                (_, Some(0)) => {}
                (Some(now), Some(after)) if after > now => {
                    let rows = words::count(after, "row");
                    self.object_to_loss(format!(
                        "The dbt test {} would fail on more: {rows}.",
                        test.name
                    ));
                    self.skip(&test.name);
                }
                _ => self.skip(&test.name),
            }
        }
        Ok(())
    }

    /// `None` for a test that cannot be run.
    async fn failures(&self, sql: &str) -> Result<Option<i64>> {
        match self.case.count(sql).await {
            Err(error) if is_local(&error) => Ok(None),
            count => count.map(Some),
        }
    }

    fn skip(&mut self, test: &str) {
        self.cautions.push(format!(
            "The dbt test {test} fails today and would go on failing, so the rerun leaves it out."
        ));
        self.tests.skipped.push(test.to_owned());
    }
}
