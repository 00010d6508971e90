//! The dbt project as its commit has it, or as it would be. Only scratch copies are ever written.

use std::{collections::BTreeMap, sync::Arc};

use countersign_base::{Code, Error, Job, Result, files};
use countersign_dbt::{
    Compiled, CompiledTest, Dbt, Definitions, Export, Scratch, read_project_file,
};
use countersign_graph::{Asset, AssetId};
use countersign_sql::{Dialect, single_query};
use countersign_system::git::Git;
use tokio::sync::Mutex;

use crate::{FileChange, overlay::is_sql_model};

const MAX_FILE_BYTES: u64 = 4 * files::MIB;

/// Which of its two queries an incremental model is compiled to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Build {
    Full,
    Incremental,
}

pub(crate) type Models = BTreeMap<AssetId, Compiled>;

/// Remembers what it has compiled, so it must not outlive a rerun.
pub struct DbtCompiler {
    export: Export,
    dialect: Dialect,
    /// Whether a change is compiled without a connection, since nobody has reviewed it.
    is_untrusted: bool,
    pub(crate) git: Option<Git>,
    versions: Mutex<Vec<Version>>,
}

/// What is known of the project with some changes made.
struct Version {
    changes: Vec<FileChange>,
    /// For each kind of build.
    models: [Models; 2],
    definitions: Arc<Definitions>,
    /// By name. `None` once some could not be compiled.
    tests: Option<BTreeMap<String, CompiledTest>>,
}

pub async fn patched_copy(dbt: &Dbt, changes: &[FileChange]) -> Result<Scratch> {
    let dbt = dbt.clone();
    let scratch = tokio::task::spawn_blocking(move || dbt.scratch());
    let scratch = scratch.await.map_err(Error::internal)??;
    for change in changes {
        match &change.after {
            Some(content) => scratch.write(&change.path, content.as_bytes())?,
            None => scratch.remove(&change.path)?,
        }
    }
    Ok(scratch)
}

impl DbtCompiler {
    pub async fn open(export: Export, dialect: Dialect) -> Result<Self> {
        let git = Git::open(&export.project).await?.filter(|_| export.commit.is_some());
        Ok(Self { git, export, dialect, is_untrusted: false, versions: Mutex::default() })
    }

    /// For changes that have passed [`crate::untrusted::vet`].
    #[must_use]
    pub fn untrusted(self) -> Self {
        Self { is_untrusted: true, ..self }
    }

    pub fn export(&self) -> &Export {
        &self.export
    }

    /// A project file exactly as it is committed, or `None` when there is none.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        // The copy has followed links, and one that leads out of the project must be refused.
        match read_project_file(&self.export.project, path) {
            Err(error) if error.code == Code::BadInput => Err(error),
            _ => read_project_file(self.export.code(), path),
        }
    }

    /// Less the changes that the commit holds already.
    pub fn outstanding(&self, changes: &[FileChange]) -> Vec<FileChange> {
        let is_made = |it: &&FileChange| self.read(&it.path).is_ok_and(|now| now == it.after);
        changes.iter().filter(|change| !is_made(change)).cloned().collect()
    }

    /// Does both at once, where the warehouse allows.
    pub(crate) async fn together<A, B>(
        &self,
        one: impl Future<Output = Result<A>>,
        other: impl Future<Output = Result<B>>,
    ) -> Result<(A, B)> {
        let (one, other) = (Box::pin(one), Box::pin(other));
        match self.dialect {
            // dbt locks its file for writing even to compile, so two cannot run at once.
            Dialect::DuckDb => Ok((one.await?, other.await?)),
            _ => tokio::try_join!(one, other),
        }
    }

    pub(crate) async fn compile(
        &self,
        changes: &[FileChange],
        models: &[&Asset],
        build: Build,
        job: &Job,
    ) -> Result<Models> {
        let changes = &self.outstanding(changes);
        let is_edited =
            |model: &&Asset| changes.iter().any(|it| model.path.as_ref() == Some(&it.path));
        let (edited, others): (Vec<&Asset>, Vec<_>) = models.iter().copied().partition(is_edited);
        match self.compile_once(changes, models, build, job).await {
            // An untouched model may need the warehouse to compile, and in the team's own code it may have it.
            Err(error)
                if self.is_untrusted
                    && error.code == Code::DbtFailed
                    && edited.len() == changes.len()
                    && !edited.is_empty()
                    && !others.is_empty() =>
            {
                let mut compiled = self.compile_once(&[], &others, build, job).await?;
                compiled.extend(self.compile_once(changes, &edited, build, job).await?);
                Ok(compiled)
            }
            compiled => compiled,
        }
    }

    /// The models as a full build compiles them, and as an incremental run does.
    pub(crate) async fn compile_both(
        &self,
        changes: &[FileChange],
        models: &[&Asset],
        job: &Job,
    ) -> Result<(Models, Models)> {
        // A change to a model's file or settings may have made it incremental.
        let may_be = |model: &&Asset| model.is_incremental() || !changes.is_empty();
        let incremental: Vec<_> = models.iter().copied().filter(may_be).collect();
        let quiet = job.quiet();
        let next = self.compile(changes, &incremental, Build::Incremental, &quiet);
        self.together(self.compile(changes, models, Build::Full, job), next).await
    }

    /// The tests of the models that have been compiled for a full build. `None` when dbt could not
    /// compile them. Those of a change that nobody has reviewed are left out.
    pub(crate) async fn tests(&self, changes: &[FileChange]) -> Option<Vec<CompiledTest>> {
        let changes = if self.is_untrusted { Vec::new() } else { self.outstanding(changes) };
        let versions = self.versions.lock().await;
        let tests = versions.iter().find(|it| it.changes == changes)?.tests.as_ref()?;
        Some(tests.values().cloned().collect())
    }

    /// What the project defines with the changes made.
    pub async fn definitions(&self, changes: &[FileChange], job: &Job) -> Result<Arc<Definitions>> {
        let changes = self.outstanding(changes);
        if let Some(known) = self.versions.lock().await.iter().find(|it| it.changes == changes) {
            return Ok(known.definitions.clone());
        }
        let scratch = patched_copy(&self.export, &changes).await?;
        scratch.parse(job).await?;
        scratch.definitions().map(Arc::new)
    }

    async fn compile_once(
        &self,
        changes: &[FileChange],
        models: &[&Asset],
        build: Build,
        job: &Job,
    ) -> Result<Models> {
        let is_it = |version: &&mut Version| version.changes == changes;
        let known = self
            .versions
            .lock()
            .await
            .iter_mut()
            .find(is_it)
            .map(|it| it.models[build as usize].clone());
        let mut compiled = known.unwrap_or_default();
        compiled.retain(|id, _| models.iter().any(|model| model.id == *id));
        let new: Vec<_> =
            models.iter().copied().filter(|m| !compiled.contains_key(&m.id)).collect();
        if new.is_empty() {
            return Ok(compiled);
        }
        let (fresh, tests, definitions) = self.compile_copy(changes, &new, build, job).await?;
        let mut versions = self.versions.lock().await;
        if versions.iter().all(|version| version.changes != changes) {
            let (changes, definitions) = (changes.to_vec(), Arc::new(definitions));
            versions.push(Version {
                changes,
                models: Default::default(),
                definitions,
                tests: Some(BTreeMap::new()),
            });
        }
        if let Some(version) = versions.iter_mut().find(is_it) {
            version.models[build as usize].extend(fresh.clone());
            version.tests = version.tests.take().zip(tests).map(|(mut known, new)| {
                known.extend(new.into_iter().map(|test| (test.name.clone(), test)));
                known
            });
        }
        compiled.extend(fresh);
        Ok(compiled)
    }

    async fn compile_copy(
        &self,
        changes: &[FileChange],
        models: &[&Asset],
        build: Build,
        job: &Job,
    ) -> Result<(Models, Option<Vec<CompiledTest>>, Definitions)> {
        let mut scratch = patched_copy(&self.export, changes).await?;
        let is_offline = self.is_untrusted && !changes.is_empty();
        if is_offline {
            scratch.go_offline()?;
        }
        let selectors: Vec<_> =
            models.iter().filter_map(|m| Some(m.dbt.as_ref()?.selector())).collect();
        let is_full = build == Build::Full;
        let (mut compiled, tests) = match is_full && !is_offline {
            false => (scratch.compile(&selectors, is_full, job).await?, Some(Vec::new())),
            true => match scratch.compile_with_tests(&selectors, job).await {
                Err(error) if error.code == Code::DbtFailed => {
                    (scratch.compile(&selectors, true, job).await?, None)
                }
                both => both.map(|(models, tests)| (models, Some(tests)))?,
            },
        };
        let definitions = scratch.definitions()?;
        // Only with that setting overridden does such a model show its full query.
        let refuses = |model: &&&Asset| {
            let own = compiled.get(model.id.as_str()).filter(|_| is_sql_model(model));
            own.is_some_and(|own| own.is_incremental() && own.refuses_full_refresh)
        };
        let pinned: Vec<_> =
            models.iter().filter(refuses).filter(|_| build == Build::Full).collect();
        if !pinned.is_empty() {
            for path in pinned.iter().filter_map(|model| model.path.as_ref()) {
                let code = files::read_text(&scratch.project().join(path), MAX_FILE_BYTES)?;
                let code = format!("{code}\n{{{{ config(full_refresh=true) }}}}");
                scratch.write(path, code.as_bytes())?;
            }
            for (id, unpinned) in scratch.compile(&selectors, true, job).await? {
                compiled.entry(id).and_modify(|own| own.sql = unpinned.sql);
            }
        }
        let compiled: Models = compiled.into_iter().map(|(id, model)| (id.into(), model)).collect();
        // Each is put in brackets of ours, which it must not be able to close.
        let mut unreviewed = models
            .iter()
            .filter(|it| self.is_untrusted && is_sql_model(it))
            .filter_map(|it| compiled.get(&it.id));
        unreviewed.try_for_each(|model| single_query(&model.sql, self.dialect).map(drop))?;
        match models.iter().find(|model| !compiled.contains_key(&model.id)) {
            None => Ok((compiled, tests, definitions)),
            Some(model) => Err(Error::new(
                Code::DbtFailed,
                format!("dbt did not compile {}.", model.name),
                "Check that it is committed, and that the checkout is the one that made the artifacts.",
            )),
        }
    }
}
