//! A migration's plan, the proposal of each wave, and the clearance of each BI source.

use std::collections::HashMap;

use countersign_api::{
    CheckParity, Goal, MigrationView, MoveView, PlanMigration, RequestKind, SourceView, Task,
    WaveView,
};
use countersign_base::{Code, Error, Job, Relation, Result, words};
use countersign_graph::{Asset, AssetId, Graph};
use countersign_migration::{Ddl, Likeness, Move};
use countersign_privacy::access::tables_under;
use countersign_repair::Verification;
use countersign_store::{Batch, Stored};

use super::{
    Requests,
    parity::{check_of, ensure_apart, parity_key},
    subjects::{source_subject, wave_subject},
};
use crate::{
    parts::locks::{Lock, LockOn},
    records::{Ask, MIGRATIONS, Migration, PARITIES},
    steps::file::requests::{TaskDraft, title_of},
};

/// The consumers that read the warehouse themselves.
fn sources(graph: &Graph) -> impl Iterator<Item = &Asset> {
    let reads_a_table =
        |it: &Asset| graph.parents(&it.id).iter().any(|parent| parent.relation.is_some());
    graph.assets().filter(move |asset| asset.is_consumer() && reads_a_table(asset))
}

/// Finds a table's move, by its asset or by its name in the warehouse.
#[derive(Default)]
struct Planned<'v> {
    moves: Vec<(&'v WaveView, &'v MoveView)>,
    by_asset: HashMap<&'v AssetId, usize>,
    by_name: HashMap<&'v Relation, usize>,
}

impl<'v> Planned<'v> {
    fn of(waves: &'v [WaveView]) -> Self {
        let mut planned = Self::default();
        for wave in waves {
            for view in &wave.tables {
                planned.by_asset.entry(&view.table.asset).or_insert(planned.moves.len());
                planned.by_name.entry(&view.table.from).or_insert(planned.moves.len());
                planned.moves.push((wave, view));
            }
        }
        planned
    }

    fn find(&self, table: &Asset) -> Option<(&'v WaveView, &'v MoveView)> {
        let by_name = table.relation.as_ref().and_then(|name| self.by_name.get(name));
        let first = self.by_asset.get(&table.id).into_iter().chain(by_name).min()?;
        self.moves.get(*first).copied()
    }
}

impl Requests {
    /// Newest first.
    pub async fn migrations(&self, job: &Job) -> Result<Vec<MigrationView>> {
        let mut views = Vec::new();
        for migration in self.store.all(&MIGRATIONS).await?.iter().rev() {
            views.push(self.migration_view(migration, job).await?);
        }
        Ok(views)
    }

    pub async fn plan_migration(&self, request: PlanMigration, job: &Job) -> Result<MigrationView> {
        self.env.ensure_no_reviewer()?;
        let lock = self.locks.lock(LockOn::Requests, job).await?;
        self.catalog.sync(job).await?;
        let (ends, graph) = (
            self.ends(request.from.as_deref(), &request.to, job).await?,
            self.catalog.graph(job).await?,
        );
        let wanted: Vec<_> =
            request.assets.iter().map(|name| graph.resolve(name)).collect::<Result<_>>()?;
        let plan = ends.sides(job).plan(&graph, &wanted, &request.schemas).await?;
        plan.waves.iter().try_for_each(|moves| ensure_apart(&ends, moves))?;
        // A target that cannot be read should leave no plan behind.
        job.unless_cancelled(ends.to.query("select 1")).await?;
        let ([from, to], id) =
            (ends.names, format!("mig-{}", self.store.next_number(&MIGRATIONS).await?));
        let mut migration =
            MIGRATIONS.create(&id, Migration { from, to, planned_at: self.env.now(), plan });
        let mut batch = Batch::default();
        batch.save(&mut migration)?;
        self.store.commit(batch).await?;
        self.propose_what_is_due(&lock, &id, false, job).await?;
        self.migration_view(&migration, job).await
    }

    pub async fn check_parity(&self, request: CheckParity, job: &Job) -> Result<MigrationView> {
        self.env.ensure_no_reviewer()?;
        let lock = self.locks.lock(LockOn::Requests, job).await?;
        let migration = self.records.find(&MIGRATIONS, "migration", &request.migration).await?;
        let before = self.migration_view(&migration, job).await?;
        let is_meant =
            |wave: &&WaveView| request.wave.map_or(wave.proposal.is_some(), |it| it == wave.number);
        let moves: Vec<_> = before
            .waves
            .iter()
            .filter(is_meant)
            .flat_map(|wave| &wave.tables)
            .map(|it| it.table.clone())
            .collect();
        if moves.is_empty() {
            let message = format!("{} has no such wave.", migration.key);
            return Err(Error::new(
                Code::NotFound,
                message,
                format!("Choose from 1 to {}.", before.waves.len()),
            ));
        }
        let found = self
            .compare_all(&lock, &migration.key, [&migration.from, &migration.to], &moves, job)
            .await?;
        self.propose_what_is_due(&lock, &migration.key, false, job).await?;
        let (mut view, graph) =
            (self.migration_view(&migration, job).await?, self.catalog.graph(job).await?);
        for shown in view.waves.iter_mut().flat_map(|wave| &mut wave.tables) {
            let fresh = moves.iter().position(|table| *table == shown.table).map(|at| &found[at]);
            if let Some((kept, fresh)) = shown.checks.first_mut().zip(fresh) {
                let Move { asset, key, .. } = &shown.table;
                *kept = self.fit_to_quote(fresh.clone(), graph.get(asset), Some(key));
            }
        }
        Ok(view)
    }

    pub async fn advance_migration(&self, id: &str, job: &Job) -> Result<MigrationView> {
        self.env.ensure_no_reviewer()?;
        let (lock, migration) = (
            self.locks.lock(LockOn::Requests, job).await?,
            self.records.find(&MIGRATIONS, "migration", id).await?,
        );
        self.propose_what_is_due(&lock, &migration.key, true, job).await?;
        self.migration_view(&migration, job).await
    }

    pub async fn migration_view(
        &self,
        migration: &Stored<Migration>,
        job: &Job,
    ) -> Result<MigrationView> {
        let (id, graph, subjects) =
            (&migration.key, self.catalog.graph(job).await?, self.subjects().await?);
        let mut parities: HashMap<_, _> =
            self.store.all(&PARITIES).await?.into_iter().map(|it| (it.key, it.value)).collect();
        let mut waves = Vec::new();
        for (moves, number) in migration.plan.waves.iter().zip(1..) {
            let subject = wave_subject(id, number);
            let view = |table: &Move| MoveView {
                checks: parities.remove(&parity_key(id, table)).unwrap_or_default(),
                table: table.clone(),
            };
            let tables = moves.iter().map(view).collect();
            waves.push(WaveView {
                number,
                is_done: subjects.is_done(&subject),
                proposal: subjects.summary(&subject),
                tables,
            });
        }
        let planned = Planned::of(&waves);
        let source = |asset: &Asset| {
            let (tables, subject) = (tables_under(&graph, asset), source_subject(id, &asset.id));
            tables.iter().find_map(|table| planned.find(table))?;
            let matches = |table: &Asset| {
                planned.find(table).is_some_and(|(wave, it)| {
                    wave.is_done
                        && it.checks.first().is_some_and(|last| last.verdict == Likeness::Same)
                })
            };
            let waits_for: Vec<_> =
                tables.iter().filter(|it| !matches(it)).map(|it| it.name.clone()).collect();
            let is_cleared = waits_for.is_empty() && subjects.is_done(&subject);
            Some(SourceView {
                asset: asset.summary(),
                is_cleared,
                waits_for,
                proposal: subjects.summary(&subject),
            })
        };
        Ok(MigrationView {
            id: id.clone(),
            from: migration.from.clone(),
            to: migration.to.clone(),
            planned_at: migration.planned_at,
            sources: sources(&graph).filter_map(source).collect(),
            caveats: migration.plan.caveats.clone(),
            waves,
        })
    }

    /// What has been turned down or has lapsed is proposed `again` only when a person asks.
    pub async fn propose_what_is_due(
        &self,
        lock: &Lock,
        id: &str,
        again: bool,
        job: &Job,
    ) -> Result<()> {
        let view = self
            .migration_view(&self.records.find(&MIGRATIONS, "migration", id).await?, job)
            .await?;
        let subjects = self.subjects().await?;
        let is_due = |subject: &str| {
            !subjects.is_done(subject)
                && subjects.in_hand(subject).is_none()
                && (again || subjects.latest(subject).is_none())
        };
        if let Some(wave) = view
            .waves
            .iter()
            .find(|wave| !wave.is_done)
            .filter(|it| is_due(&wave_subject(id, it.number)))
        {
            Box::pin(self.propose_wave(lock, &view, wave, job)).await?;
        }
        for source in view
            .sources
            .iter()
            .filter(|it| it.waits_for.is_empty() && is_due(&source_subject(id, &it.asset.id)))
        {
            Box::pin(self.propose_clearance(lock, &view, &source.asset.id, job)).await?;
        }
        Ok(())
    }

    async fn propose_wave(
        &self,
        lock: &Lock,
        view: &MigrationView,
        wave: &WaveView,
        job: &Job,
    ) -> Result<()> {
        let (MigrationView { id, from, to, .. }, number) = (view, wave.number);
        let moves: Vec<_> = wave.tables.iter().map(|it| it.table.clone()).collect();
        let (ends, targets) = (
            self.ends(Some(from), to, job).await?,
            Vec::from_iter(moves.iter().map(|it| it.to.clone())),
        );
        let Ddl { apply, undo, cautions } = ends.sides(job).statements(&moves).await?;
        let shapes = job.unless_cancelled(ends.to.describe(&targets)).await?;
        let created: Vec<_> = targets
            .into_iter()
            .zip(shapes)
            .filter(|(_, shape)| shape.is_none())
            .map(|it| it.0)
            .collect();
        let (names, assets) = (
            words::list(moves.iter().map(|it| &it.name)),
            Vec::from_iter(moves.iter().map(|it| it.asset.clone())),
        );
        let title = format!("Move wave {number} of {} to {to}", view.waves.len());
        let order = if number == 1 {
            "No table of the plan feeds them"
        } else {
            "The wave before them has moved"
        };
        let asked = Ask {
            kind: RequestKind::Migration,
            subject: Some(wave_subject(id, number)),
            title: title_of(&title),
            reason: format!("{id} moves {names} from {from} to {to}. {order}."),
            by: self.identity.actor().await?,
            asset: assets.first().cloned().ok_or_else(|| Error::internal("a wave has no table"))?,
            models: Vec::new(),
        };
        let creation = (!created.is_empty()).then(|| {
            format!(
                "The statements create {} in {to}, without rows.",
                words::count(created.len(), "table")
            )
        });
        let steps = [
            format!(
                "Load the rows into {to} with your own loader, or build the models there with dbt. Nothing changes in {from}."
            ),
            "Countersign then compares each table's schema, row count, aggregates and checksums."
                .to_owned(),
        ];
        let draft = TaskDraft {
            steps: creation.into_iter().chain(steps).collect(),
            changes: Vec::new(),
            undo: "Drops the tables that it created. The wave then no longer counts as moved."
                .to_owned(),
            look: None,
            task: Task {
                outcome: format!("{to} holds the same rows as {from} in {names}."),
                connection: to.clone(),
                statements: apply,
                goal: Goal::Moved {
                    migration: id.clone(),
                    wave: number,
                    from: from.clone(),
                    moves,
                    created,
                },
                undo,
            },
            title,
            assets,
            cautions,
        };
        self.filing.file_task(lock, asked, draft, None, job).await.map(drop)
    }

    async fn propose_clearance(
        &self,
        lock: &Lock,
        view: &MigrationView,
        source: &AssetId,
        job: &Job,
    ) -> Result<()> {
        let (MigrationView { id, from, to, .. }, graph) = (view, self.catalog.graph(job).await?);
        let Some(source) = graph.get(source) else { return Ok(()) };
        let planned = Planned::of(&view.waves);
        let tables: Vec<_> = tables_under(&graph, source)
            .into_iter()
            .filter_map(|it| Some(planned.find(it)?.1))
            .collect();
        let last: Vec<_> =
            tables.iter().filter_map(|it| Some((&it.table, it.checks.first()?))).collect();
        let compared_at = last.iter().map(|(_, parity)| parity.at).min().unwrap_or(self.env.now());
        let look = Verification::of(
            last.iter().map(|(table, parity)| check_of(table, parity)).collect(),
            compared_at,
        );
        let (name, names) = (&source.name, words::list(tables.iter().map(|it| &it.table.name)));
        let title = format!("Clear {name} to move to {to}");
        let asked = Ask {
            kind: RequestKind::Migration,
            subject: Some(source_subject(id, &source.id)),
            title: title_of(&title),
            reason: format!("All that {name} reads is the same in {from} and {to}: {names}."),
            by: self.identity.actor().await?,
            asset: source.id.clone(),
            models: Vec::new(),
        };
        let unclear =
            graph.problems().iter().filter(|problem| problem.asset.as_ref() == Some(&source.id));
        let draft = TaskDraft {
            assets: vec![source.id.clone()],
            steps: vec![
                "Once this is signed, Countersign compares the tables once more.".to_owned(),
                format!("Its owner may then point {name} at {to}, in {}.", source.tool.label()),
            ],
            cautions: unclear
                .map(|problem| format!("It may read more than is known. {}", problem.message))
                .collect(),
            changes: Vec::new(),
            undo: format!("Withdraws the clearance. Point {name} back at {from}."),
            look: Some(look),
            task: Task {
                outcome: format!("{name} is cleared to read from {to}."),
                connection: to.clone(),
                statements: Vec::new(),
                undo: Vec::new(),
                goal: Goal::Cleared {
                    migration: id.clone(),
                    source: source.id.clone(),
                    from: from.clone(),
                    moves: tables.iter().map(|it| it.table.clone()).collect(),
                },
            },
            title,
        };
        self.filing.file_task(lock, asked, draft, None, job).await.map(drop)
    }
}
