//! Keeps a grant in the files of the dbt models that it is on.

use countersign_base::{Job, Result, words};
use countersign_graph::{Asset, AssetKind, Graph};
use countersign_privacy::access::{Gate, Grant, config_file};
use countersign_repair::{FileChange, VerifiedCheck};
use countersign_sql::Dialect;

use crate::steps::request::Requests;

impl Requests {
    /// Each of those models that can take config, with its file as production has it.
    fn files_for<'g>(
        &self,
        graph: &'g Graph,
        is_meant: impl Fn(&Asset) -> bool,
        dialect: Dialect,
    ) -> Result<Vec<(&'g Asset, FileChange)>> {
        if self.env.is_reviewer() || self.env.config()?.dbt.project.is_none() {
            return Ok(Vec::new());
        }
        let own = graph.assets().filter(|it| {
            is_meant(it) && it.dbt.iter().any(|dbt| dbt.project == self.env.project_name())
        });
        let (models, paths): (Vec<_>, Vec<_>) =
            own.filter_map(|it| Some((it, config_file(it, dialect)?))).unzip();
        let files = paths.iter().zip(self.repository.read_production(paths.iter().copied())?);
        let files = files.map(|(path, before)| FileChange {
            path: (*path).to_owned(),
            after: before.clone(),
            before,
        });
        Ok(models.into_iter().zip(files).filter(|(_, file)| file.before.is_some()).collect())
    }

    /// The edits that make dbt give the grant at each build, and cautions for the tables that they leave out.
    pub async fn write_grant(
        &self,
        gate: &Gate<'_>,
        grant: &Grant,
        lent: &[&Grant],
        job: &Job,
    ) -> Result<(Vec<FileChange>, Vec<String>)> {
        let (graph, config, dialect) =
            (self.catalog.graph(job).await?, self.env.config()?, gate.warehouse.dialect());
        // An orchestrator may call production's target by another name.
        let is_orchestrated = config.orchestrator()?.is_some();
        let target = config.dbt.target.as_deref().filter(|_| !is_orchestrated);
        let mut files = self.files_for(&graph, |it| grant.gives(it), dialect)?;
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
        let left_out = graph.assets().filter(|table| {
            table.id.built_as().is_some()
                && grant.needs(table)
                && files.iter().all(|(model, _)| model.id != table.id)
                && dialect != Dialect::DuckDb
        });
        let (given, mut held): (Vec<_>, Vec<_>) = left_out.partition(|it| grant.gives(it));
        held.retain(|it| it.dbt.iter().all(|dbt| dbt.grantees.is_empty()));
        let cautions = [
            ("Countersign cannot write dbt's config for", given),
            ("It rests on an earlier grant that dbt's config lacks, on", held),
        ];
        let cautions = cautions.into_iter().filter(|it| !it.1.is_empty()).map(|(why, tables)| {
            let names = words::list(tables.iter().map(|it| &it.name));
            format!(
                "{why} {names}, so a rebuild may drop the grant. It then comes back to the inbox."
            )
        });
        let changes = Vec::from_iter(
            files.into_iter().map(|(_, file)| file).filter(|it| it.before != it.after),
        );
        if !changes.is_empty() {
            job.report("Trying the grant with dbt");
            self.runner.parsed_with(&changes, job).await?;
        }
        Ok((changes, cautions.collect()))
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
        let copies = grant.copies(&graph, kept);
        let is_ours = |model: &&Asset| {
            model.kind == AssetKind::Model
                && model
                    .dbt
                    .iter()
                    .any(|it| it.in_root_project && it.project == self.env.project_name())
                && (grant.needs(model) || copies.contains(model))
                && !kept.iter().any(|it| it.has_the_role_of(grant) && it.needs(model))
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

    /// The edits that take it out again, also of its `copies`.
    pub fn unwrite_grant(
        &self,
        graph: &Graph,
        grant: &Grant,
        copies: &[&Asset],
        dialect: Dialect,
    ) -> Result<Vec<FileChange>> {
        let has_it = |model: &Asset| grant.gives(model) || copies.contains(&model);
        let files = self.files_for(graph, has_it, dialect)?.into_iter();
        let edited = files.map(|(_, file)| FileChange {
            after: file.before.as_deref().map(|it| grant.out_of(it)),
            ..file
        });
        Ok(edited.filter(|it| it.before != it.after).collect())
    }
}
