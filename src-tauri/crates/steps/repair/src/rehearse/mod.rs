//! Tries a change without making it: dbt compiles a patched copy of the project, and read-only
//! queries show what its models would hold.

mod bystanders;
mod dbt_tests;
mod incremental;
mod method;
mod recurrence;
mod tally;
mod values;

use std::collections::{BTreeSet, HashMap};

use countersign_base::{Code, Error, Result, words};
use countersign_dbt::{Definitions, Footprint};
use countersign_graph::{Asset, AssetId, AssetKind};
use jiff::civil::Date;

use self::{recurrence::Recurrence, tally::Today};
use crate::{
    CauseKind, FileChange, Investigation, Method, Origin, Purpose, Rehearsal, Requirements, Rerun,
    compare::have_same_columns,
    edited::PROJECT_FILE,
    history::Guard,
    investigation::is_query_error,
    overlay::{Overlay, with_fed_models},
    rerun::{Rebuild, Tests},
    watched::Agreement,
};

pub(crate) use values::not_finite;
pub use values::value_at;
pub use values::{changed_values, largest_first, read_metric};

pub(crate) struct Outcome<'a> {
    pub rehearsal: Rehearsal,
    pub rerun: Rerun,
    /// The same, with the old code in each repair.
    pub rollback: Rerun,
    pub cautions: Vec<String>,
    pub overlay: Overlay<'a>,
    /// Every model that the rerun builds, parents first.
    pub models: Vec<&'a Asset>,
}

struct DryRun<'c, 'a> {
    investigation: &'c Investigation<'a>,
    requirements: &'c Requirements,
    overlay: Overlay<'a>,
    report: Rehearsal,
    rebuilds: Vec<Rebuild<'a>>,
    rollback: Vec<Rebuild<'a>>,
    tests: Tests,
    code: Footprint,
    cautions: Vec<String>,
    /// Failures that hold for an undo too.
    losses: Vec<String>,
    /// Taking a change back, or one that was asked for, may remove rows that can be made again.
    may_lose_rows: bool,
    /// How many rows may go because they are copies under keys of their own.
    copies: i64,
    /// The days that the source has corrected, whose true values may well be unusual.
    corrected: &'c [Date],
    today: HashMap<&'a AssetId, Today>,
}

impl<'a> Investigation<'a> {
    pub(crate) async fn rehearse(
        &self,
        origin: Origin<'_>,
        changes: &[FileChange],
        requirements: &Requirements,
    ) -> Result<Outcome<'a>> {
        let (purpose, cause) = (requirements.purpose, origin.cause());
        let caused_by = |kind| cause.filter(|cause| cause.kind == kind);
        let mut edited = self.edited(changes);
        // A change to YAML or to the project's settings can reach a model whose file is untouched.
        let is_indirect =
            edited.is_empty() || changes.iter().any(|change| change.path == PROJECT_FILE);
        edited.extend(self.graph.get(origin.asset()).filter(|_| is_indirect));
        edited.extend(self.wanted.iter().filter_map(|id| self.graph.get(id)));
        let models = with_fed_models(self.graph, &edited);
        let is_free_form =
            cause.is_none_or(|it| matches!(it.kind, CauseKind::CodeChange | CauseKind::FailedRun));
        let recurrence = cause
            .and_then(|cause| Recurrence::of(self, cause, requirements, &models))
            .filter(|_| purpose != Purpose::Undo && !changes.is_empty());
        let under_new_ids = caused_by(CauseKind::DuplicateDelivery).filter(|cause| {
            self.learned_states.get(&cause.asset).is_some_and(|learned| learned.latest.surplus == 0)
        });
        let (rebuilds, rollback, tests, code, cautions, losses) = Default::default();
        let mut dry_run = DryRun {
            investigation: self,
            overlay: Overlay::new(self.dialect()),
            report: Rehearsal {
                passed: false,
                at: self.now,
                failures: Vec::new(),
                incremental_is_enough: false,
                tables: Vec::new(),
                checks: Vec::new(),
                metrics: Vec::new(),
            },
            may_lose_rows: is_free_form
                || purpose == Purpose::Undo
                || requirements.removal.is_some(),
            copies: under_new_ids.and_then(|cause| cause.rows).unwrap_or_default(),
            corrected: caused_by(CauseKind::IncrementalDrift).map_or(&[], |cause| &cause.days),
            today: HashMap::new(),
            requirements,
            rebuilds,
            rollback,
            tests,
            code,
            cautions,
            losses,
        };
        match Box::pin(dry_run.play(changes, &models, &edited, recurrence)).await {
            // An undo brings the fault back on purpose. It only has to run, and keep history.
            Ok(()) if purpose == Purpose::Undo => {
                dry_run.cautions.append(&mut dry_run.report.failures)
            }
            Ok(()) if purpose == Purpose::Fix && !is_free_form && !dry_run.has_effect() => dry_run
                .fail(
                    "The change would fix nothing: every check and value stays as it is."
                        .to_owned(),
                ),
            Ok(()) => {}
            Err(error) if is_query_error(&error) => dry_run.fail(error.message),
            Err(error) => return Err(error),
        }
        let DryRun {
            overlay, mut report, rebuilds, rollback, tests, code, cautions, losses, ..
        } = dry_run;
        report.failures.splice(0..0, losses);
        report.passed = report.failures.is_empty();
        report.incremental_is_enough =
            report.passed && rebuilds.iter().all(|rebuild| rebuild.method == Method::Run);
        let target = self.compiler().ok().and_then(|compiler| compiler.export().target.as_deref());
        // The old code may well fail the tests that the fix is there to pass.
        let rollback = Rerun::of(self.graph, &rollback, Tests::default(), target, Footprint::new());
        let rerun = Rerun::of(self.graph, &rebuilds, tests, target, code);
        Ok(Outcome { rehearsal: report, rerun, rollback, cautions, overlay, models })
    }

    /// Refuses unless dbt would build these models, and read their parents, where they are watched.
    pub(crate) fn ensure_watched(&self, project: &Definitions, models: &[&Asset]) -> Result<()> {
        let used = self.graph.with_ancestors(models.iter().map(|model| &model.id));
        let used: BTreeSet<_> = used.iter().map(|asset| asset.id.as_str()).collect();
        let relations = project.relations().filter(|(id, _)| used.contains(id));
        let target = self.compiler()?.export().target.as_deref();
        Agreement::of(self.graph, relations).refusal(target).map_or(Ok(()), Err)
    }
}

impl<'a> DryRun<'_, 'a> {
    async fn play(
        &mut self,
        changes: &[FileChange],
        models: &[&'a Asset],
        edited: &[&Asset],
        recurrence: Option<Recurrence<'a>>,
    ) -> Result<()> {
        let (investigation, compiler) = (self.investigation, self.investigation.compiler()?);
        let compiled = recurrence.as_ref().map_or(models, |it| &it.chain);
        let compiled = compiler.compile_both(changes, compiled, investigation.job);
        let ((full, next), mut guard) =
            compiler.together(compiled, Guard::new(investigation, changes, models)).await?;
        guard.allow(&self.requirements.removal);
        let seeds = self.load_seeds(changes).await?;
        let (project, built) =
            (compiler.definitions(changes, investigation.job).await?, [&seeds, models].concat());
        investigation.ensure_watched(&project, &built)?;
        let ids = built.iter().map(|model| model.id.as_str()).collect();
        (self.code, self.tests.exist) = (project.footprint(&ids), project.has_tests(&ids));
        for (step, &model) in models.iter().enumerate() {
            investigation.job.report_step(format!("Rehearsing {}", model.name), step, models.len());
            let is_edited = edited.iter().any(|edited| edited.id == model.id);
            let (full, next) = (&full[&model.id], next.get(&model.id));
            let rebuild = async {
                self.count_as_it_is(model).await?;
                self.rebuild(&guard, model, full, next, is_edited).await?;
                self.describe(model, guard.keeps_rows(model), is_edited).await
            };
            Box::pin(rebuild).await.map_err(|error| would_not_build(model, error))?;
            guard.pass(model);
        }
        investigation.job.report("Counting the rehearsed tables");
        let tests = self.tests_to_run(changes, &built).await;
        Box::pin(self.tally(models, &tests)).await?;
        self.check_the_rest_stays(&guard, models, &full).await?;
        if let Some(recurrence) = recurrence.filter(|_| self.losses.is_empty()) {
            Box::pin(self.play_again(&recurrence, &full, &next)).await?;
        }
        let fed = investigation.graph.with_descendants(models.iter().map(|model| &model.id));
        let snapshots =
            words::list(fed.iter().filter(|a| a.kind == AssetKind::Snapshot).map(|a| &a.name));
        let under_a_mask = self.requirements.only_changes.as_ref().map_or("", |_| {
            " If it checks a masked column, its next run records a change in every row, and later ones only what still shows."
        });
        self.cautions.extend((!snapshots.is_empty()).then(|| {
            format!("Snapshots are not rebuilt, so {snapshots} keeps what it has recorded.{under_a_mask}")
        }));
        self.compare_metrics().await
    }

    async fn load_seeds(&mut self, changes: &[FileChange]) -> Result<Vec<&'a Asset>> {
        let investigation = self.investigation;
        self.overlay = investigation.with_seeds(changes)?;
        let seeds =
            Vec::from_iter(investigation.edited_seeds(changes).into_iter().map(|(seed, _)| seed));
        for &seed in &seeds {
            let mut load = Rebuild::by_a_run(seed, false);
            if !have_same_columns(
                investigation.columns(seed),
                &investigation.warehouse.describe_query(&self.overlay.rows_of(seed)).await?,
            ) {
                (load.method, load.why) =
                    (Method::FullRefresh, Some("its columns change".to_owned()));
            }
            self.rollback.push(load.clone());
            self.rebuilds.push(load);
        }
        Ok(seeds)
    }

    /// `None` when the query cannot run on the tables as they are.
    async fn count_today(&self, sql: &str) -> Result<Option<i64>> {
        match self.investigation.count(sql).await {
            Err(error) if error.code == Code::QueryFailed => Ok(None),
            count => count.map(Some),
        }
    }

    fn has_effect(&self) -> bool {
        let report = &self.report;
        report.checks.iter().any(|check| Some(check.after) != check.now)
            || report.tables.iter().any(|table| Some(table.rows_after) != table.rows_now)
            || !report.metrics.is_empty()
    }

    fn object_to_loss(&mut self, what: String) {
        if self.may_lose_rows { self.cautions.push(what) } else { self.fail(what) }
    }

    fn fail(&mut self, why: String) {
        self.report.failures.push(why);
    }
}

fn would_not_build(model: &Asset, error: Error) -> Error {
    match error.code {
        Code::QueryFailed => {
            Error { message: format!("{} would not build. {}", model.name, error.message), ..error }
        }
        _ => error,
    }
}
