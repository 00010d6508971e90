//! The last look before a signed rerun: is it still the code that was signed, on the tables that
//! are watched, and would it still keep their history?

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Job, Result, words};
use countersign_graph::{Asset, AssetKind};

use crate::{
    Binding, DbtCompiler, FileChange, Investigation, Method, Rerun, Step,
    compiler::Models,
    history::{Guard, full_build, would_lose},
    overlay::{is_sql_model, with_fed_models},
    rerun::Table,
};

const PARTS_NAMED: usize = 5;

impl Rerun {
    pub fn bound(&self) -> Result<&Binding> {
        self.binding.as_ref().ok_or_else(|| {
            outdated(
                "It was signed before signatures covered all the code that a rerun executes."
                    .to_owned(),
            )
        })
    }
}

impl DbtCompiler {
    /// Refuses unless the commit, with `changes` made, would execute exactly the signed code.
    pub async fn ensure_signed_code(
        &self,
        changes: &[FileChange],
        rerun: &Rerun,
        job: &Job,
    ) -> Result<()> {
        let Binding { target, code, steps, .. } = rerun.bound()?;
        if let Some((signed, ours)) = target.as_ref().zip(self.export().target.as_ref())
            && signed != ours
        {
            return Err(outdated(format!(
                "It was signed for the target {signed}, and production's is {ours}."
            )));
        }
        let is_foreign = |it: &&FileChange| {
            self.read(&it.path).ok().is_none_or(|now| now != it.before && now != it.after)
        };
        let models = steps.iter().map(|step| step.asset.as_str()).collect();
        let now = self.definitions(changes, job).await?.footprint(&models);
        let parts = code.keys().chain(now.keys()).filter(|part| code.get(*part) != now.get(*part));
        let parts: BTreeSet<_> =
            parts.chain(changes.iter().filter(is_foreign).map(|it| &it.path)).collect();
        if parts.is_empty() {
            return Ok(());
        }
        let more = parts.len().checked_sub(PARTS_NAMED).filter(|more| *more > 0);
        let named = parts.into_iter().take(PARTS_NAMED).cloned();
        let named = words::list(named.chain(more.map(|more| format!("{more} more"))));
        Err(outdated(format!(
            "The code that it would run has changed since it was rehearsed, in {named}."
        )))
    }
}

impl<'a> Investigation<'a> {
    /// `changes` lead to the code that is about to run, and `signed` is what `changes` were signed with.
    pub async fn preflight(
        &self,
        changes: &[FileChange],
        rerun: &Rerun,
        signed: (&[FileChange], &Rerun),
    ) -> Result<()> {
        let compiler = self.compiler()?;
        let is_a_seed =
            |step: &&Step| self.graph.get(&step.asset).is_some_and(|it| it.kind == AssetKind::Seed);
        let (seeds, steps): (Vec<_>, Vec<_>) = rerun.bound()?.steps.iter().partition(is_a_seed);
        let model = |step: &Step| {
            self.graph
                .get(&step.asset)
                .ok_or_else(|| outdated(format!("{} is no longer in the project.", step.asset)))
        };
        let models = steps.iter().copied().map(model).collect::<Result<Vec<_>>>()?;
        let built =
            [seeds.into_iter().map(model).collect::<Result<Vec<_>>>()?, models.clone()].concat();
        self.job.report("Checking that the rerun is still the one that was signed");
        let compiled = compiler
            .together(
                compiler.compile_both(changes, &models, self.job),
                Guard::new(self, changes, &models),
            )
            .await;
        // A model that no longer compiles has most likely been changed, and that says more.
        compiler.ensure_signed_code(signed.0, signed.1, self.job).await?;
        let ((full, next), mut guard) = compiled?;
        guard.allow(rerun.removals());
        self.ensure_watched(&*compiler.definitions(changes, self.job).await?, &built)?;
        self.ensure_no_new_readers(&built)?;
        self.job.report("Checking that the rerun loses no history");
        Box::pin(self.ensure_history_stays(
            guard,
            steps.into_iter().zip(models),
            [&full, &next],
            changes,
        ))
        .await
    }

    /// A view on a rebuilt table is dropped with it, and a table would stay wrong.
    fn ensure_no_new_readers(&self, models: &[&Asset]) -> Result<()> {
        let is_new =
            |it: &&Asset| self.shape(it).is_some() && models.iter().all(|known| known.id != it.id);
        match with_fed_models(self.graph, models).into_iter().find(is_new) {
            None => Ok(()),
            Some(new) => Err(outdated(format!(
                "{} now reads what it rebuilds, and is not in its rerun.",
                new.name
            ))),
        }
    }

    async fn ensure_history_stays(
        &self,
        mut guard: Guard<'_, 'a>,
        steps: impl Iterator<Item = (&Step, &'a Asset)>,
        [full, next]: [&Models; 2],
        changes: &[FileChange],
    ) -> Result<()> {
        let (mut overlay, edited) = (self.with_seeds(changes)?, self.edited(changes));
        for (Step { method, updates_rows, masks, .. }, model) in steps {
            let (compiled, name) = (&full[&model.id], self.table(model));
            let is_edited = edited.iter().any(|it| it.id == model.id);
            let next =
                next.get(&model.id).filter(|it| it.is_incremental() && self.shape(model).is_some());
            let is_replaced =
                *method != Method::Run || guard.is_replaced_by_a_run(model, compiled, is_edited);
            if is_replaced && self.shape(model).is_none() {
                return Err(outdated(format!(
                    "The login no longer sees the table of {}.",
                    model.name
                )));
            }
            if is_replaced && guard.keeps_rows(model) {
                guard.ensure_foreseeable(model)?;
            }
            match (method, next) {
                _ if !is_sql_model(model) => {}
                (Method::FullRefresh, _) | (_, None) => {
                    overlay.rebuild(model, &full_build(compiled))
                }
                (_, Some(next)) => {
                    let repair =
                        if let Method::Repair(repair) = method { Some(repair) } else { None };
                    let rebuilt = repair.map_or(&compiled.sql, |repair| &repair.rebuilt);
                    let rebuilt_columns =
                        &self.warehouse.describe_query(&overlay.ask(rebuilt)).await?;
                    let table = Table {
                        dialect: self.dialect(),
                        name: &name,
                        columns: self.columns(model),
                        rebuilt_columns,
                    };
                    overlay.run(model, table, repair, next);
                }
            }
            if guard.keeps_rows(model) && is_sql_model(model) && (is_replaced || next.is_some()) {
                let masks = masks.as_deref().unwrap_or_default();
                match guard.survey(model, &overlay.rows_of(model), *updates_rows, masks).await? {
                    (_, 0) => {}
                    (_, lost) => return Err(would_lose(model, lost)),
                }
            }
            guard.pass(model);
        }
        Ok(())
    }
}

fn outdated(message: String) -> Error {
    Error::new(
        Code::CodeChanged,
        message,
        "Propose the fix again, for a new rehearsal and signature.",
    )
}
