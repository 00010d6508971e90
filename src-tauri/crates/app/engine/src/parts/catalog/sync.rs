//! Reads the dbt and BI files that have changed, and builds the graph from what is stored.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use countersign_api::SyncReport;
use countersign_base::{Code, Digest, Error, Job, Result, files};
use countersign_graph::{
    Asset, AssetId, Fragment, Graph, LastRuns, Note, NoteBody, Problem, ProblemKind, SearchResults,
    Skipped, projects,
};
use countersign_import_bi::BiSource;
use countersign_import_dbt::Project;
use countersign_store::{Batch, Collection, Select, Stored};
use futures_util::future::BoxFuture;

use super::{
    Catalog,
    sources::{Source, Sources, find_sources, project_in, provisional},
};
use crate::{
    host::blocking,
    parts::locks::LockOn,
    records::{
        FRAGMENTS, IMPORTS, IN_THE_GRAPH, Imported, Imports, NOTES, ONLY, Place, Schemas, TEXT,
    },
};

/// The same records as the fragments, of which it reads only dbt's results.
const LAST_RUNS: Collection<LastRuns> = Collection::new(FRAGMENTS.name());

/// What came of reading one source. All but a whole import are tried again, because a locked file
/// or an unreachable warehouse recovers without any file changing.
enum Outcome {
    Whole(Fragment),
    Partial(Fragment),
    /// Partial, and just as it is stored.
    AsBefore,
    /// The stored fragment stays.
    Failed(Problem),
}

impl Outcome {
    fn partial(fragment: Fragment, stored: &Fragment) -> Self {
        if fragment == *stored { Self::AsBefore } else { Self::Partial(fragment) }
    }

    fn failed(path: &str, error: Error) -> Result<Self> {
        match error.code {
            Code::Cancelled => Err(error),
            _ => Ok(Self::Failed(Problem::unreadable(path, error))),
        }
    }
}

impl Catalog {
    pub fn sync<'s>(&'s self, job: &'s Job) -> BoxFuture<'s, Result<SyncReport>> {
        Box::pin(self.sync_moving(false, job))
    }

    pub async fn skipped_files(&self) -> Result<Vec<Skipped>> {
        let root = self.env.root.clone();
        blocking(move || Ok(find_sources(&[], &root)?.skipped)).await
    }

    /// With `may_move`, a manifest is taken even if its models are not where the watched ones are.
    pub async fn sync_moving(&self, may_move: bool, job: &Job) -> Result<SyncReport> {
        if self.env.is_reviewer() || !self.publishes_the_graph().await? {
            return Ok(report(self.store.get_or_default(&IMPORTS, ONLY).await?, false));
        }
        let _turn = self.locks.lock(LockOn::Sync, job).await?;
        let (config, root) = (self.env.config()?, self.env.root.clone());
        let unfetched = self.fetch_artifacts(job).await.err();
        job.ensure_active()?;
        let mirrors = self.mirrors(&config, job).await?;
        let searched = mirrors.clone();
        let Sources { found: sources, problems: mut search_problems, skipped } =
            blocking(move || find_sources(&searched, &root)).await?;
        search_problems
            .extend(unfetched.map(|error| Problem::unreadable("Production's artifacts", error)));
        let old = self.store.get_or_default(&IMPORTS, ONLY).await?;
        let (first_place, places) = (old.first_place.clone(), old.places.clone());
        let mut imports = Imports { search_problems, first_place, places, ..Imports::default() };
        // What another machine has read from a server that does not answer now stays in the graph.
        for mirror in mirrors.iter().filter(|mirror| !mirror.problems.is_empty()) {
            let theirs =
                old.sources.iter().filter(|(key, _)| Path::new(key).starts_with(&mirror.key));
            imports.sources.extend(theirs.map(|(key, imported)| (key.clone(), imported.clone())));
        }
        let mut fresh = BTreeMap::new();
        for (step, (key, (source, fingerprint))) in sources.iter().enumerate() {
            let may_move = may_move
                || matches!(source, Source::Dbt(_, now) if ![now.as_str(), ""].contains(&&*imports.place(key).production));
            let provisional = provisional(fingerprint, self.env.now());
            let is_current =
                |known: &&Imported| [fingerprint, &provisional].contains(&&known.fingerprint);
            if let Some(same) = old
                .sources
                .get(key)
                .filter(is_current)
                .filter(|it| !may_move || it.failure.is_none())
            {
                imports.sources.insert(key.clone(), same.clone());
                continue;
            }
            let outcome = match source {
                Source::Dbt(folder, production) => {
                    let place = imports.place(key);
                    let watched = match may_move {
                        true => Schemas::default(),
                        false => self.watched_schemas(key, place).await?,
                    };
                    let outcome = self.import_dbt(key, folder, watched, job).await?;
                    if let Outcome::Whole(fragment) | Outcome::Partial(fragment) = &outcome {
                        *place = Place {
                            schemas: Schemas::in_fragment(fragment),
                            production: production.clone(),
                        };
                    }
                    outcome
                }
                Source::Bi(source) => {
                    job.report_step(format!("Reading {key}"), step, sources.len());
                    self.import_bi(source, job).await?
                }
            };
            let fingerprint = match outcome {
                Outcome::Whole(_) => fingerprint.clone(),
                _ => provisional,
            };
            let failure = match outcome {
                Outcome::Whole(fragment) | Outcome::Partial(fragment) => {
                    fresh.insert(key.clone(), fragment).and(None)
                }
                Outcome::AsBefore => None,
                Outcome::Failed(problem) => Some(problem),
            };
            imports.sources.insert(key.clone(), Imported { fingerprint, failure });
        }
        // A note may have been added since.
        let _lock = self.locks.lock(LockOn::Graph, job).await?;
        let old = self.store.get_or_default(&IMPORTS, ONLY).await?;
        let changed = old.version.is_empty()
            || !fresh.is_empty()
            || !failures(&imports).eq(failures(&old))
            || imports.search_problems != old.search_problems;
        let mut batch = Batch::default();
        if !changed {
            if imports.sources != old.sources {
                batch.put(&IMPORTS, ONLY, &Imports { sources: imports.sources, ..old.clone() })?;
                self.store.commit(batch).await?;
            }
            return Ok(SyncReport { skipped, ..report(old, false) });
        }
        for (key, fragment) in &fresh {
            batch.put(&FRAGMENTS, key, fragment)?;
        }
        old.sources
            .keys()
            .filter(|key| !imports.sources.contains_key(*key))
            .for_each(|key| batch.remove(&FRAGMENTS, key));
        let imports = self.relink(imports, fresh, self.notes().await?).await?;
        batch.put(&IMPORTS, ONLY, &imports)?;
        self.store.commit(batch).await.map(|()| SyncReport { skipped, ..report(imports, true) })
    }

    /// The graph as last synced. A workspace that never was is synced first.
    pub async fn graph(&self, job: &Job) -> Result<Arc<Graph>> {
        if self.store.count(&IMPORTS).await? == 0 {
            self.sync(job).await?;
        }
        let imports = self.store.get_or_default(&IMPORTS, ONLY).await?;
        let mut cache = self.graph_cache.lock().await;
        if let Some((_, graph)) =
            cache.get(&self.env.project).filter(|(version, _)| *version == imports.version)
        {
            return Ok(graph.clone());
        }
        let graph = self.build_graph(&imports, BTreeMap::new(), self.notes().await?).await?;
        cache.insert(self.env.project.clone(), (imports.version, graph.clone()));
        Ok(graph)
    }

    /// dbt's graph from this machine's own files, since whoever writes the store can edit its copy.
    pub async fn manifest(&self, job: &Job) -> Result<Graph> {
        let Some(folder) = self.env.config()?.artifacts() else {
            return Ok(Graph::default());
        };
        job.unless_cancelled(blocking(move || {
            Ok(Graph::build(vec![Project::read(&folder)?.untraced()], Vec::new()))
        }))
        .await
    }

    pub async fn search(&self, query: &str, limit: usize, job: &Job) -> Result<SearchResults> {
        let texts = self.store.select(&NOTES, Select::Status(TEXT)).await?;
        Ok(self.graph(job).await?.search(
            query,
            limit,
            &Vec::from_iter(texts.into_iter().map(|it| it.value)),
        ))
    }

    /// Not saved yet.
    pub async fn new_note(
        &self,
        asset: &AssetId,
        author: String,
        body: NoteBody,
    ) -> Result<Stored<Note>> {
        // The number keeps the notes of one second in order, and the salt tells apart two that got the same.
        let salt = Digest::of(format!("{asset}{body:?}{}", self.env.now()));
        let id = format!("note-{}-{:.4}", self.store.next_number(&NOTES).await?, salt.as_str());
        Ok(NOTES.create(
            id.clone(),
            Note { id, asset: asset.clone(), author, at: self.env.now(), body },
        ))
    }

    /// Those that the graph is built with.
    pub async fn notes(&self) -> Result<Vec<Note>> {
        let mut notes: Vec<_> = self
            .store
            .select(&NOTES, Select::Status(IN_THE_GRAPH))
            .await?
            .into_iter()
            .map(|note| note.value)
            .collect();
        notes.sort_by_key(|note| note.at);
        Ok(notes)
    }

    /// The summary of the graph that results. The caller holds the graph's lock, and commits it.
    pub async fn relink(
        &self,
        mut imports: Imports,
        fresh: BTreeMap<String, Fragment>,
        notes: Vec<Note>,
    ) -> Result<Imports> {
        imports.version =
            Digest::of(format!("{:?}{:?}{notes:?}", imports.sources, imports.search_problems))
                .to_string();
        let graph = self.build_graph(&imports, fresh, notes).await?;
        (imports.assets, imports.edges, imports.problems) =
            (graph.asset_count(), graph.edge_count(), graph.problems().to_vec());
        let own = graph.assets().find(|it| it.dbt.as_ref().is_some_and(|dbt| dbt.in_root_project));
        imports.project = own.and_then(Asset::package).unwrap_or_default().to_owned();
        self.graph_cache
            .lock()
            .await
            .insert(self.env.project.clone(), (imports.version.clone(), graph));
        Ok(imports)
    }

    pub async fn build_graph(
        &self,
        imports: &Imports,
        mut fresh: BTreeMap<String, Fragment>,
        notes: Vec<Note>,
    ) -> Result<Arc<Graph>> {
        let mut fragments = Vec::new();
        for (key, imported) in &imports.sources {
            let mut fragment = match fresh.remove(key) {
                Some(fragment) => fragment,
                None => self.store.get_or_default(&FRAGMENTS, key).await?,
            };
            fragment.problems.extend(imported.failure.clone().map(|mut failure| {
                if !fragment.assets.is_empty() {
                    failure.message += " The graph shows what was last read from it.";
                }
                failure
            }));
            if let Some(project) = project_in(key).filter(|it| !it.is_empty()) {
                fragment
                    .assets
                    .iter_mut()
                    .flat_map(|it| &mut it.dbt)
                    .for_each(|dbt| dbt.project = project.to_owned());
            }
            fragments.push(fragment);
        }
        fragments
            .push(Fragment { problems: imports.search_problems.clone(), ..Fragment::default() });
        if imports.sources.keys().filter_map(|key| project_in(key)).any(|it| !it.is_empty()) {
            projects::join(&mut fragments);
            self.env.project.iter().for_each(|project| projects::narrow(&mut fragments, project));
        }
        blocking(move || Ok(Arc::new(Graph::build(fragments, notes)))).await
    }

    async fn import_bi(&self, source: &BiSource, job: &Job) -> Result<Outcome> {
        let (key, source) = (&source.key, source.clone());
        let fragment = match job.unless_cancelled(blocking(move || source.read())).await {
            Ok(fragment) => fragment,
            Err(error) => return Outcome::failed(key, error),
        };
        if fragment.unreadable().next().is_none() {
            return Ok(Outcome::Whole(fragment));
        }
        let stored = self.store.get_or_default(&FRAGMENTS, key).await?;
        Ok(match fragment.setback_from(&stored) {
            Some(problem) => Outcome::Failed(problem.clone()),
            None => Outcome::partial(fragment, &stored),
        })
    }

    /// Release 0.1 did not note them.
    async fn watched_schemas(&self, key: &str, place: &Place) -> Result<Schemas> {
        Ok(match place.schemas.is_empty() {
            true => Schemas::in_fragment(&self.store.get_or_default(&FRAGMENTS, key).await?),
            false => place.schemas.clone(),
        })
    }

    async fn import_dbt(
        &self,
        key: &str,
        folder: &Path,
        watched: Schemas,
        job: &Job,
    ) -> Result<Outcome> {
        job.report("Reading dbt's artifacts");
        let (path, artifacts) = (files::relative(folder, &self.env.root), folder.to_owned());
        let folder = folder.to_owned();
        let reading = job.unless_cancelled(blocking(move || Project::read(&folder)));
        let (project, variables, last_runs) = tokio::join!(
            reading,
            self.scrubbing.variables_afresh(),
            self.store.get_or_default(&LAST_RUNS, key)
        );
        let (variables, last_runs) = (variables?, last_runs?);
        let mut project = match project {
            Ok(project) => project,
            Err(error) => return Outcome::failed(&path, error),
        };
        let mut gap = None;
        if self.env.config()?.warehouse().is_ok()
            && let Err(error) = self.add_columns(&mut project, job).await
        {
            let message =
                format!("Columns could not be read from the warehouse. {}", error.message);
            gap = Some(Problem::new(ProblemKind::UntracedColumns, message, error.hint));
        }
        // Loading the last import costs about as much as tracing does, and is seldom needed.
        let stored = match gap.is_some() || project.has_uncompiled_models() {
            true => self.store.get_or_default(&FRAGMENTS, key).await?,
            false => Fragment::default(),
        };
        let job = job.clone();
        let traced = blocking(move || {
            let mut fragment = project.trace(Some(&stored), &job)?;
            watched.ensure_still_in(&Schemas::in_fragment(&fragment))?;
            variables.hide_in(&mut fragment, &artifacts)?;
            fragment.keep_last_runs(last_runs);
            let Some(gap) = gap else { return Ok(Outcome::Whole(fragment)) };
            fragment.problems.push(gap);
            Ok(Outcome::partial(fragment, &stored))
        });
        traced.await.or_else(|error| Outcome::failed(&path, error))
    }

    async fn add_columns(&self, project: &mut Project, job: &Job) -> Result<()> {
        let tables = project.tables_without_columns();
        if tables.is_empty() {
            return Ok(());
        }
        job.report("Reading columns from the warehouse");
        let shapes =
            job.unless_cancelled(self.connections.warehouse(job).await?.describe(&tables)).await?;
        for (table, shape) in tables.iter().zip(shapes) {
            let columns = shape.into_iter().flat_map(|shape| shape.columns);
            project.set_columns(
                table,
                columns.map(|column| (column.name, column.data_type)).collect(),
            );
        }
        Ok(())
    }
}

fn failures(imports: &Imports) -> impl Iterator<Item = (&String, &Option<Problem>)> {
    imports.sources.iter().map(|(key, imported)| (key, &imported.failure))
}

fn report(imports: Imports, changed: bool) -> SyncReport {
    SyncReport {
        changed,
        assets: imports.assets,
        edges: imports.edges,
        problems: imports.problems,
        skipped: Vec::new(),
    }
}
