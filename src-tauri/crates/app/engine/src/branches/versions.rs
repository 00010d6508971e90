//! Compiles the two sides of a branch.

use std::collections::BTreeMap;

use countersign_base::{Code, Error, Job, Result};
use countersign_dbt::{Compiled, Scratch};
use countersign_graph::AssetId;
use countersign_repair::{FileChange, patched_copy};
use countersign_review::{ChangeVerdict, Version};

use super::BranchReviews;

/// The incremental models as an ordinary run compiles them.
type NextRuns = Result<BTreeMap<AssetId, Compiled>>;

impl BranchReviews {
    /// The base and the head, or what it means that the head does not compile.
    pub(super) async fn versions(
        &self,
        [base, head]: &[String; 2],
        [to_base, to_head]: [&[FileChange]; 2],
        files: &[FileChange],
        job: &Job,
    ) -> Result<Result<([Version; 2], NextRuns), (ChangeVerdict, String)>> {
        if files.is_empty() {
            let graph = self.catalog.graph(job).await?;
            let unchanged = |name: &String| Version {
                name: name.clone(),
                graph: graph.clone(),
                compiled: Default::default(),
                definitions: None,
            };
            return Ok(Ok(([base, head].map(unchanged), Ok(Default::default()))));
        }
        let (dbt, quiet) = (self.runner.dbt(job).await?, job.quiet());
        let (old, new) = (patched_copy(&dbt, to_base).await?, patched_copy(&dbt, to_head).await?);
        if files.iter().any(differs_only_in_spaces) {
            [&old, &new].into_iter().for_each(Scratch::forget_parse);
        }
        job.report_step(format!("Reading {base}"), 0, 3);
        old.parse(&quiet).await.map_err(|error| on(base, error))?;
        self.runner.ensure_same_target(&old, job).await?;
        let is_whole = files.iter().any(may_escape_dbt) || old.definitions()?.reads_its_graph();
        job.report_step(format!("Compiling {head}"), 1, 3);
        let mut after = match self.version(head, &new, (!is_whole).then_some(&old), &quiet).await {
            Err(error) if error.code == Code::DbtFailed => {
                // Compiling can fail for want of the warehouse. Parsing fails only by the code.
                let is_broken = new.parse(&quiet).await.is_err();
                job.ensure_active()?;
                return Ok(Err((
                    if is_broken { ChangeVerdict::Breaking } else { ChangeVerdict::Unknown },
                    error.message,
                )));
            }
            version => version?,
        };
        job.report_step(format!("Compiling {base}"), 2, 3);
        let mut before = self.version(base, &old, (!is_whole).then_some(&new), &quiet).await?;
        if is_whole {
            Version::narrow(&mut before, &mut after, files);
        }
        let next_runs = next_runs(&new, &after, &quiet).await;
        job.ensure_active()?;
        Ok(Ok(([before, after], next_runs)))
    }

    /// Compiles what differs from `other`, or else every model.
    async fn version(
        &self,
        name: &str,
        copy: &Scratch,
        other: Option<&Scratch>,
        job: &Job,
    ) -> Result<Version> {
        let compiled = copy.compile_changed(other, job).await.map_err(|error| on(name, error))?;
        let graph = self.runner.graph_of(copy, &compiled, job).await?;
        let compiled = compiled.into_iter().map(|(id, model)| (id.into(), model)).collect();
        Ok(Version {
            name: name.to_owned(),
            graph,
            compiled,
            definitions: Some(copy.definitions()?),
        })
    }
}

async fn next_runs(copy: &Scratch, head: &Version, job: &Job) -> NextRuns {
    let incremental = head.compiled.iter().filter(|(_, model)| model.is_incremental());
    let selectors: Vec<_> = incremental
        .filter_map(|(id, _)| Some(head.graph.get(id)?.dbt.as_ref()?.selector()))
        .collect();
    if selectors.is_empty() {
        return Ok(BTreeMap::new());
    }
    let compiled = copy.compile(&selectors, false, job).await?;
    Ok(compiled.into_iter().map(|(id, model)| (id.into(), model)).collect())
}

/// dbt's own comparison misses a var, a macro that is dispatched or called by a name put together,
/// and the spaces in a model's strings.
fn may_escape_dbt(file: &FileChange) -> bool {
    let [before, after] = [&file.before, &file.after].map(|it| it.as_deref().unwrap_or_default());
    matches!(file.path.as_str(), "dbt_project.yml" | "vars.yml")
        || [before, after].iter().any(|it| it.contains("endmacro"))
        || differs_only_in_spaces(file)
}

fn differs_only_in_spaces(file: &FileChange) -> bool {
    let [before, after] = [&file.before, &file.after].map(|it| it.as_deref().unwrap_or_default());
    before.split_whitespace().eq(after.split_whitespace())
}

fn on(side: &str, error: Error) -> Error {
    Error { message: format!("{side}: {}", error.message), ..error }
}
