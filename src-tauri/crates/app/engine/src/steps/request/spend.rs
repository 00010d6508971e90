//! Measures spend, and proposes the savings that it finds.

use countersign_api::{Goal, RequestKind, SavingView, SpendView, Task};
use countersign_base::{Code, Error, Job, Result};
use countersign_dbt::read_project_file;
use countersign_repair::VerifiedCheck;
use countersign_spend::{Meter, Saving, SpendDraft, SpendGoal, Survey};
use countersign_sql::{
    Dialect,
    time::{self, DAY},
};
use countersign_store::Batch;

use super::Requests;
use crate::{
    config::project_of,
    parts::locks::LockOn,
    records::{Ask, Measured, ONLY, Proposal, RUN_TIMES, SPEND},
    refusals::wrong_state,
    steps::{
        check::run::remember_run_times,
        file::requests::{TaskDraft, title_of},
    },
};

const USUAL_DAYS: u32 = 30;
/// The longest period, with the weeks before it that its baseline learns from.
const DAYS_KEPT: i64 = 240;

fn subject_of(saving: &Saving) -> String {
    format!("spend {}", saving.id)
}

impl Requests {
    pub async fn spend_view(&self) -> Result<SpendView> {
        let Some(Measured { report, savings }) =
            self.store.get(&SPEND, ONLY).await?.map(|it| it.value)
        else {
            return Ok(SpendView { report: None, savings: Vec::new() });
        };
        let subjects = self.subjects().await?;
        let view = |saving| SavingView { proposal: subjects.summary(&subject_of(&saving)), saving };
        let is_shown = |it: &SavingView| it.proposal.is_some() || it.saving.is_worth_a_signature();
        Ok(SpendView {
            report: Some(report),
            savings: savings.into_iter().map(view).filter(is_shown).collect(),
        })
    }

    pub async fn measure_spend(&self, days: Option<u32>, job: &Job) -> Result<SpendView> {
        self.env.ensure_no_reviewer()?;
        self.catalog.sync(job).await?;
        let (graph, mut batch) = (self.catalog.graph(job).await?, Batch::default());
        remember_run_times(&graph, &mut batch)?;
        self.store.commit(batch).await?;

        let (mut runs, mut batch) = (Vec::new(), Batch::default());
        let oldest = time::shifted(self.env.now(), -DAYS_KEPT * DAY);
        for seen in self.store.all(&RUN_TIMES).await? {
            match seen.iter().all(|run| run.at < oldest) {
                true => batch.remove(&RUN_TIMES, &seen.key),
                false => runs.extend(seen.value),
            }
        }
        let meter = match self.connections.warehouse_name() {
            Ok(connection) => self.meter(&connection, job).await,
            // Run times need no connection.
            Err(_) => Ok(None),
        };
        let mut watched: Vec<_> =
            self.diagnoser.watched_metrics(&graph).await?.into_iter().map(|it| it.asset).collect();
        watched.extend(self.granted_tables(&graph).await?);
        let survey = Survey {
            graph: &graph,
            meter: meter.as_ref().map(Option::as_ref).map_err(Error::clone),
            runs: &runs,
            watched: &watched,
            days: days.unwrap_or(USUAL_DAYS),
            now: self.env.now(),
            job,
        };
        let (report, savings) = survey.measure().await?;
        batch.put(&SPEND, ONLY, &Measured { report, savings })?;
        self.store.commit(batch).await?;
        self.spend_view().await
    }

    /// With those that are too small to be offered, which can still be asked for by name.
    pub async fn savings(&self) -> Result<Vec<Saving>> {
        Ok(self.store.get(&SPEND, ONLY).await?.map(|it| it.value.savings).unwrap_or_default())
    }

    pub async fn propose_saving(&self, id: &str, job: &Job) -> Result<Proposal> {
        self.env.ensure_no_reviewer()?;
        let lock = self.locks.lock(LockOn::Requests, job).await?;
        let mut savings = self.savings().await?.into_iter();
        let saving = savings.find(|it| it.id.eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
            let message = format!("The last measurement found no saving called \"{id}\".");
            Error::new(Code::NotFound, message, "List them with `countersign spend`.")
        })?;
        if let Some(open) = self.subjects().await?.in_hand(&subject_of(&saving)) {
            return Ok(open.clone());
        }
        self.catalog.sync(job).await?;
        if let SpendGoal::Retired { model, .. } = &saving.goal
            && self.granted_tables(&*self.catalog.graph(job).await?).await?.contains(model)
        {
            return Err(wrong_state(
                "Somebody has been granted access to it since the measurement.",
                "Wait until that grant has ended.",
            ));
        }
        let SpendDraft { outcome, mut steps, changes, statements, undo } =
            self.draft_saving(&saving.goal, job).await?;
        if !changes.is_empty() {
            job.report("Trying the change with dbt");
            let (_, patched) = self.runner.parsed_with(&changes, job).await?;
            if saving.goal.is_about_dbt()
                && saving
                    .goal
                    .look(&patched, None, self.env.now(), job)
                    .await?
                    .iter()
                    .any(|it| !it.passed)
            {
                return Err(wrong_state(
                    "dbt would go on building the model after the edit.",
                    "Disable it by hand.",
                ));
            }
            steps.push("dbt reads the project without an error with this change made.".to_owned());
        }
        let connection = self.connections.warehouse_name()?;
        let asked = Ask {
            kind: RequestKind::Spend,
            subject: Some(subject_of(&saving)),
            title: title_of(&saving.title),
            reason: saving.basis,
            by: self.identity.actor().await?,
            asset: saving
                .assets
                .first()
                .cloned()
                .unwrap_or_else(|| format!("warehouse:connection:{connection}").into()),
            models: Vec::new(),
        };
        let draft = TaskDraft {
            undo: if changes.is_empty() {
                "Sets the old value again."
            } else {
                "Puts every file back as it was."
            }
            .to_owned(),
            task: Task {
                outcome,
                connection,
                statements,
                undo,
                goal: Goal::Saved { saving: saving.goal },
            },
            title: saving.title,
            assets: saving.assets,
            cautions: saving.cautions,
            look: None,
            steps,
            changes,
        };
        self.filing.file_task(&lock, asked, draft, None, job).await
    }

    pub async fn draft_saving(&self, goal: &SpendGoal, job: &Job) -> Result<SpendDraft> {
        let (config, graph) = (self.env.config()?, self.catalog.graph(job).await?);
        let read = |path: &str| read_project_file(&project_of(&config)?, path);
        goal.draft(&graph, Dialect::named(&config.warehouse()?.1.kind), &read)
    }

    pub async fn look_for_saving(
        &self,
        connection: &str,
        goal: &SpendGoal,
        job: &Job,
    ) -> Result<Vec<VerifiedCheck>> {
        let project = match goal.is_about_dbt() {
            true => self.runner.parsed_with(&[], job).await?.1,
            false => self.catalog.graph(job).await?,
        };
        let meter = if goal.is_about_dbt() { None } else { self.meter(connection, job).await? };
        goal.look(&project, meter.as_ref(), self.env.now(), job).await
    }

    async fn meter(&self, connection: &str, job: &Job) -> Result<Option<Meter>> {
        match self.env.config()?.connection(connection)?.1.kind.as_str() {
            "postgres" => {
                Meter::of_postgres(self.connections.warehouse_named(connection, job).await?).await
            }
            kind if Meter::is_kept_by(kind) => {
                Meter::connect(&self.connections.settings_of(connection).await?)
            }
            _ => Ok(None),
        }
    }
}
