//! dbt's tests of what the change rebuilds. One that fails whatever the fix does is left out of its rerun.

use std::collections::HashSet;

use countersign_base::{Result, words};
use countersign_dbt::CompiledTest;
use countersign_graph::{Asset, DbtTest, RunStatus};

use super::DryRun;
use crate::{FileChange, compare::count_of, investigation::is_query_error};

pub(super) fn failures_of(test: &CompiledTest) -> String {
    count_of(test.sql.trim().trim_end_matches(';'))
}

impl DryRun<'_, '_> {
    /// Those that `dbt test --indirect-selection=buildable` picks. Where dbt cannot compile them,
    /// its last results say which fail.
    pub(super) async fn tests_to_run(
        &mut self,
        changes: &[FileChange],
        built: &[&Asset],
    ) -> Vec<CompiledTest> {
        let investigation = self.investigation;
        let compiled = match investigation.compiler() {
            Ok(compiler) => compiler.tests(changes).await,
            Err(_) => None,
        };
        let Some(mut tests) = compiled else {
            let known = built.iter().flat_map(|model| &model.dbt).flat_map(|dbt| &dbt.tests);
            let has_failed =
                |test: &&DbtTest| test.last_run.iter().any(|run| run.status == RunStatus::Failed);
            known.filter(has_failed).for_each(|test| self.skip(&test.name));
            return Vec::new();
        };
        let above = investigation.graph.with_ancestors(built.iter().map(|model| &model.id));
        let above: HashSet<_> = above.iter().map(|it| it.id.as_str()).collect();
        tests.retain(|test| {
            let reads_it = test.reads.iter().any(|id| built.iter().any(|it| it.id.as_str() == id));
            !test.only_warns && reads_it && test.reads.iter().all(|id| above.contains(id.as_str()))
        });
        tests
    }

    /// `after` is `None` for a test that could not be run on the rehearsed tables.
    pub(super) async fn judge_test(
        &mut self,
        test: &CompiledTest,
        after: Option<i64>,
    ) -> Result<()> {
        if after == Some(0) {
            return Ok(());
        }
        let now = match self.investigation.count(&failures_of(test)).await {
            Err(error) if is_query_error(&error) => None,
            count => Some(count?),
        };
        let name = &test.name;
        match (now, after) {
            (Some(0), Some(after)) if test.is_strict => {
                self.fail(format!(
                    "The dbt test {name} would fail on {}.",
                    words::count(after, "row")
                ));
                self.tests.skipped.push(name.clone());
            }
            (Some(0), None) => self.fail(format!("The dbt test {name} would no longer run.")),
            (Some(0), _) => {}
            (Some(now), Some(after)) if after > now => {
                self.object_to_loss(format!(
                    "The dbt test {name} would fail on more: {}.",
                    words::count(after, "row")
                ));
                self.skip(name);
            }
            _ => self.skip(name),
        }
        Ok(())
    }

    fn skip(&mut self, test: &str) {
        self.cautions.push(format!(
            "The dbt test {test} fails today and would go on failing, so the rerun leaves it out."
        ));
        self.tests.skipped.push(test.to_owned());
    }
}
