//! Keeps a grant in the files of the dbt models that it is on.

use countersign_base::{Job, Result, words};
use countersign_graph::{Asset, AssetKind, Graph};
use countersign_privacy::access::{Gate, Grant};
use countersign_repair::{FileChange, VerifiedCheck};
use countersign_sql::Dialect;

use crate::steps::request::Requests;

impl Requests {
    /// Each model that can take the grant, with its file as production has it.
    fn files_for<'g>(
        &self,
        graph: &'g Graph,
        grant: &Grant,
        dialect: Dialect,
    ) -> Result<Vec<(&'g Asset, FileChange)>> {
        if self.env.is_reviewer() || self.env.config()?.dbt.project.is_none() {
            return Ok(Vec::new());
        }
        let own = graph
            .assets()
            .filter(|it| it.dbt.iter().any(|dbt| dbt.project == self.env.project_name()));
        let (models, paths): (Vec<_>, Vec<_>) =
            own.filter_map(|it| Some((it, grant.file_of(it, dialect)?))).unzip();
        let files = paths.iter().zip(self.repository.read_production(paths.iter().copied())?);
        let files = files.map(|(path, before)| FileChange {
            path: (*path).to_owned(),
            after: before.clone(),
            before,
        });
        Ok(models.into_iter().zip(files).filter(|(_, file)| file.before.is_some()).collect())
    }

    /// The edits that make dbt give the grant at each build, and a caution for the tables that they leave out.
    pub async fn write_grant(
        &self,
        gate: &Gate<'_>,
        grant: &Grant,
        lent: &[&Grant],
        job: &Job,
    ) -> Result<(Vec<FileChange>, Option<String>)> {
        let (graph, config, dialect) =
            (self.catalog.graph(job).await?, self.env.config()?, gate.warehouse.dialect());
        // An orchestrator may call production's target by another name.
        let is_orchestrated = config.orchestrator()?.is_some();
        let target = config.dbt.target.as_deref().filter(|_| !is_orchestrated);
        let mut files = self.files_for(&graph, grant, dialect)?;
        for (model, file) in &mut files {
            file.after = Some(
                gate.with_grant(
                    grant,
                    lent,
                    model,
                    file.before.as_deref().unwrap_or_default(),
                    target,
                )
                .await?,
            );
        }
        let is_left_out = |it: &&Asset| {
            matches!(it.kind, AssetKind::Model | AssetKind::Seed)
                && it.relation.iter().any(|own| {
                    grant.privileges.iter().any(|it| it.is_a_table() && own.may_equal(&it.name))
                })
                && files.iter().all(|(model, _)| model.id != it.id)
        };
        let left_out = words::list(
            graph
                .assets()
                .filter(is_left_out)
                .filter(|_| dialect != Dialect::DuckDb)
                .map(|it| &it.name),
        );
        let caution = (!left_out.is_empty()).then(|| {
            format!("Countersign cannot write dbt's config for {left_out}, so a rebuild may drop the grant. It then comes back to the inbox.")
        });
        let changes = Vec::from_iter(
            files.into_iter().map(|(_, file)| file).filter(|it| it.before != it.after),
        );
        if !changes.is_empty() {
            job.report("Trying the grant with dbt");
            self.runner.parsed_with(&changes, job).await?;
        }
        Ok((changes, caution))
    }

    /// A revoke holds only until the next build while a model's file still gives the grant.
    pub async fn look_in_files(
        &self,
        grant: &Grant,
        kept: &[&Grant],
        job: &Job,
    ) -> Result<Vec<VerifiedCheck>> {
        if self.env.config()?.dbt.project.is_none() {
            return Ok(Vec::new());
        }
        self.catalog.sync(job).await?;
        let graph = self.catalog.graph(job).await?;
        let gives = |grant: &Grant, model: &Asset| {
            model.relation.iter().any(|own| grant.tables.iter().any(|it| own.may_equal(it)))
        };
        let is_ours = |model: &&Asset| {
            model.kind == AssetKind::Model
                && model
                    .dbt
                    .iter()
                    .any(|it| it.in_root_project && it.project == self.env.project_name())
                && gives(grant, model)
                && !kept.iter().any(|it| it.has_the_role_of(grant) && gives(it, model))
        };
        let mut checks = Vec::new();
        for (model, path) in
            graph.assets().filter(is_ours).filter_map(|it| Some((it, it.path.as_ref()?)))
        {
            let detail = match self.repository.read_production([path.as_str()])?.pop().flatten() {
                None => format!(
                    "{path} is gone, and dbt's manifest is older than that. Compile the project."
                ),
                Some(code) if grant.is_named_in(&code) => {
                    format!(
                        "{path} still names {}, so the next build would. Take that out.",
                        grant.role
                    )
                }
                Some(_) => continue,
            };
            let label = format!("dbt does not grant {} again", model.name);
            checks.push(VerifiedCheck::new(label, false, detail));
        }
        Ok(checks)
    }

    /// The edits that take it out again.
    pub async fn unwrite_grant(
        &self,
        grant: &Grant,
        dialect: Dialect,
        job: &Job,
    ) -> Result<Vec<FileChange>> {
        // The model's file may have moved since the grant.
        if !self.env.is_reviewer() {
            self.catalog.sync(job).await?;
        }
        let graph = self.catalog.graph(job).await?;
        let files = self.files_for(&graph, grant, dialect)?.into_iter();
        let edited = files.map(|(_, file)| FileChange {
            after: file.before.as_deref().map(|it| grant.out_of(it)),
            ..file
        });
        Ok(edited.filter(|it| it.before != it.after).collect())
    }
}
