//! The graph of the dbt project as it was, or as it would be.

use std::{collections::BTreeMap, sync::Arc};

use countersign_base::{Job, Result};
use countersign_dbt::{Compiled, Export, Scratch};
use countersign_graph::{AssetKind, Graph};
use countersign_import_dbt::Project;
use countersign_repair::{DbtCompiler, FileChange, patched_copy, watched::Agreement};

use super::Runner;
use crate::{
    host::blocking,
    parts::catalog::sources::key_of,
    records::{FRAGMENTS, IMPORTS, ONLY},
};

impl Runner {
    /// A clean copy of the code that production is built from.
    pub async fn export(&self, job: &Job) -> Result<Export> {
        self.dbt(job).await?.export(&self.repository.production_revision()?).await
    }

    pub async fn compiler(&self, export: Export, job: &Job) -> Result<DbtCompiler> {
        DbtCompiler::open(export, self.connections.warehouse(job).await?.dialect()).await
    }

    /// From a copy's manifest, with today's BI files and notes. The models in `compiled` get their
    /// columns from their SQL, and the rest keep today's.
    pub async fn graph_of(
        &self,
        copy: &Scratch,
        compiled: &BTreeMap<String, Compiled>,
        job: &Job,
    ) -> Result<Arc<Graph>> {
        let key = key_of(self.env.project_name());
        let today = self.store.get_or_default(&FRAGMENTS, &key).await?;
        let (folder, quiet) = (copy.artifacts(), job.quiet());
        let is_compiled: Vec<_> =
            today.assets.iter().map(|it| compiled.contains_key(it.id.as_str())).collect();
        let traced = blocking(move || {
            let mut project = Project::read(&folder)?;
            for (asset, _) in
                today.assets.iter().zip(is_compiled).filter(|(_, is_compiled)| !is_compiled)
            {
                let typed = asset
                    .columns
                    .iter()
                    .filter_map(|it| Some((it.name.clone(), it.data_type.clone()?)));
                if let Some(relation) = &asset.relation {
                    project.set_columns(relation, typed.collect());
                }
            }
            project.trace(Some(&today), &quiet)
        });
        let fresh = BTreeMap::from([(key, job.unless_cancelled(traced).await?)]);
        self.catalog
            .build_graph(
                &self.store.get_or_default(&IMPORTS, ONLY).await?,
                fresh,
                self.catalog.notes().await?,
            )
            .await
    }

    /// Refuses a parsed copy whose models are not, by and large, the watched ones.
    pub async fn ensure_same_target(&self, copy: &Scratch, job: &Job) -> Result<()> {
        let project = copy.definitions()?;
        let models = project.relations().filter(|(id, _)| id.starts_with("model."));
        let agreement = Agreement::of(&*self.catalog.graph(job).await?, models);
        let target = self.dbt(job).await?.target;
        agreement
            .refusal(target.as_deref())
            .filter(|_| agreement.is_another_target())
            .map_or(Ok(()), Err)
    }

    /// What dbt makes of production's code with the changes made, whatever its last artifacts say.
    pub async fn parsed_with(
        &self,
        changes: &[FileChange],
        job: &Job,
    ) -> Result<(Scratch, Arc<Graph>)> {
        let mut copy = patched_copy(&*self.export(job).await?, changes).await?;
        copy.go_offline()?;
        copy.parse(job).await?;
        self.ensure_same_target(&copy, job).await?;
        let parsed = self.graph_of(&copy, &BTreeMap::new(), job).await?;
        Ok((copy, parsed))
    }

    /// For changes that have been vetted and not reviewed, so dbt gets no connection.
    pub async fn graph_with(&self, changes: &[FileChange], job: &Job) -> Result<Arc<Graph>> {
        let today = self.catalog.graph(job).await?;
        if changes.is_empty() {
            return Ok(today);
        }
        let (copy, parsed) = self.parsed_with(changes, job).await?;
        let is_changed = |path: &String| changes.iter().any(|change| change.path == *path);
        let edited = parsed
            .assets()
            .filter(|it| it.kind == AssetKind::Model && it.path.iter().any(is_changed));
        let selectors: Vec<_> =
            edited.filter_map(|model| Some(model.dbt.as_ref()?.selector())).collect();
        if selectors.is_empty() {
            return Ok(parsed);
        }
        self.graph_of(&copy, &copy.compile(&selectors, true, job).await?, job).await
    }
}
