//! Rows that an incremental model lacks or holds out of date, and that no future run will put right.

use countersign_base::{Result, words};
use countersign_detect::{CheckKind, table::TimeRole};
use countersign_graph::Asset;
use countersign_sql::time::HOUR;

use super::{Candidate, Candidates, Diagnoser, Fault, WatermarkColumns, Weight};
use crate::{
    CauseKind,
    compare::{Comparable, bracketed, count_of},
    history::full_build,
    overlay::is_sql_model,
};

/// Each model costs several scans, so only the ones furthest upstream are tested.
const MAX_MODELS: usize = 20;
/// A fresh build that moves the number by less than this of its change clears them all at once.
const NEGLIGIBLE: f64 = 0.1;
const TABLE_CHECKS: [CheckKind; 6] = [
    CheckKind::Completeness,
    CheckKind::Consistency,
    CheckKind::Volume,
    CheckKind::Freshness,
    CheckKind::Test,
    CheckKind::Sql,
];

#[derive(Clone)]
pub(crate) struct Skipped<'a> {
    pub model: &'a Asset,
    /// The key of a model that keeps its parent's rows. `None` when it adds them up.
    pub key: Option<Vec<String>>,
    /// The columns upstream that show when the skipped rows arrived or changed.
    pub stamps: Option<WatermarkColumns<'a>>,
    /// The rows are there, but out of date.
    pub are_stale: bool,
    /// Counts the rows at fault.
    pub sql: String,
}

/// An incremental model beside its full build and its next run.
pub(super) struct Versions<'a> {
    pub model: &'a Asset,
    pub key: Option<Vec<String>>,
    /// In SQL.
    pub table: String,
    /// Defines `rebuilt` and `next_run`.
    pub with: String,
    full: String,
    shared: Comparable,
}

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn drifted_models(&mut self) -> Candidates<'a> {
        let investigation = self.investigation;
        let mut models = self.models_upstream();
        let flagged = [CheckKind::Completeness, CheckKind::Consistency]
            .map(|kind| investigation.failing(kind));
        let is_flagged = |model: &Asset| flagged.iter().flatten().any(|(it, _)| it.id == model.id);
        // One late table can have several models skip rows, and a fix must fix them all.
        models.extend(investigation.upstream().into_iter().filter(|it| !self.feeds_the_number(it)));
        models.retain(|it| {
            it.is_incremental() && is_sql_model(it) && investigation.shape(it).is_some()
        });
        models.truncate(MAX_MODELS);
        if models.is_empty() {
            return Ok(Vec::new());
        }
        let (full, next) =
            investigation.compiler()?.compile_both(&[], &models, investigation.job).await?;
        if !models.iter().any(|model| is_flagged(model))
            && self.share_of_a_fresh_build().await?.is_some_and(|share| share.abs() < NEGLIGIBLE)
        {
            return Ok(Vec::new());
        }
        let mut found: Vec<Candidate> = Vec::new();
        for model in models {
            let is_below_one =
                found.iter().any(|it| investigation.graph.feeds(&it.cause.asset, &model.id));
            let is_settled = found.iter().any(|it| it.weight.settles_it(self.symptom.is_some()));
            let is_wanted = match self.feeds_the_number(model) {
                true => !is_settled || is_flagged(model) && !is_below_one,
                false => is_flagged(model) && !is_settled || !found.is_empty() && !is_below_one,
            };
            if !is_wanted {
                continue;
            }
            let full = full_build(&full[&model.id]);
            let next = self.next_run(model, &full, &next[&model.id].sql);
            let versions = Versions {
                key: investigation.row_key(model).await?,
                table: investigation.table(model),
                with: format!(
                    "with rebuilt as {},\nnext_run as {}\n",
                    bracketed(&full),
                    bracketed(&next)
                ),
                shared: Comparable::of(
                    investigation,
                    model,
                    investigation.columns(model),
                    &investigation.warehouse.describe_query(&full).await?,
                ),
                model,
                full,
            };
            let mut own = Vec::new();
            match &versions.key {
                Some(key) => {
                    own.extend(self.missing_rows(&versions, key).await?);
                    own.extend(self.stale_rows(&versions, key).await?);
                    own.extend(self.deleted_rows(&versions, key).await?);
                }
                None => own.extend(self.wrong_totals(&versions).await?),
            }
            // Late rows put the rows around them out of date, and a few of either are everyday drift.
            own.sort_by_key(|it| {
                std::cmp::Reverse(
                    it.cause.rows.unwrap_or_default()
                        * if it.cause.kind == CauseKind::IncrementalDrift { 1 } else { 10 },
                )
            });
            found.append(&mut own);
        }
        Ok(found)
    }

    async fn missing_rows(
        &mut self,
        versions: &Versions<'a>,
        key: &[String],
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, Versions { model, table, with, .. }) = (self.investigation, versions);
        let (name, columns) = (&model.name, investigation.dialect().list(key));
        let lost = self.lost(versions, &columns);
        let sql = format!("{with}{}", count_of(&lost));
        let skipped = investigation.count(&sql).await?;
        if skipped == 0 {
            self.note(
                model,
                format!("{name} has every row that a full build would give it, or will get it."),
                Some(&sql),
                false,
            );
            return Ok(None);
        }
        let rows = words::count(skipped, "row");
        self.note(
            model,
            format!(
                "{name} lacks {rows} that a full build has, and its next run will not load them."
            ),
            Some(&sql),
            true,
        );
        let mut at_fault = self.rebuilt_rows(versions, key, &lost);
        self.show_rows(at_fault.clone());
        let (lateness, mut missing) =
            (self.lateness(model, Some(key), &at_fault, false).await?, skipped);
        // Part of a late delivery may lie past the watermark by luck. It is missing all the same.
        if let Some(latecomers) = &lateness.latecomers {
            let late = format!(
                "select {columns} from rebuilt where {latecomers}\n{} select {columns} from {table}",
                investigation.dialect().except()
            );
            at_fault = self.rebuilt_rows(versions, key, &format!("({lost})\nunion all\n({late})"));
            let sql = count_of(&at_fault);
            missing = investigation.count(&sql).await?;
            if missing > skipped {
                let more = words::count(missing - skipped, "more row");
                self.note(
                    model,
                    format!(
                        "{name} lacks {more} that came as late, and that its next run would load."
                    ),
                    Some(&sql),
                    true,
                );
            }
        }
        let rows = words::count(missing, "row");
        let (kind, summary) = match &lateness.late_key {
            Some(key) => (
                CauseKind::LateFilledKey,
                format!(
                    "{rows} got their {key} after {name} had loaded that period, and it does not read older rows again."
                ),
            ),
            None if missing > skipped => (
                CauseKind::LateRowsSkipped,
                format!(
                    "{rows} arrived late. {name} has moved past the dates of {}, so it skips them.",
                    words::grouped(skipped)
                ),
            ),
            None => (
                CauseKind::LateRowsSkipped,
                format!("{rows} arrived after {name} had moved past their date, so it skips them."),
            ),
        };
        let mut cause = self.flagged_cause(kind, model, Some(missing), summary);
        self.count_spread(&mut cause, model, &at_fault).await?;
        let weight =
            self.weigh_drift(model, self.with_rows(versions, key, &at_fault), missing).await?;
        let skipped = Skipped {
            model,
            key: Some(key.to_vec()),
            stamps: lateness.stamps,
            are_stale: false,
            sql,
        };
        Ok(Some(Candidate { cause, fault: Fault::Skipped(vec![skipped]), weight }))
    }

    async fn stale_rows(
        &mut self,
        versions: &Versions<'a>,
        key: &[String],
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, Versions { model, table, shared, .. }) = (self.investigation, versions);
        let (name, columns) = (&model.name, investigation.dialect().list(key));
        let intersect = investigation.dialect().intersect();
        let keys = format!(
            "select {columns} from (\n{}\n) as differing\n{intersect} select {columns} from {table}",
            self.lost(versions, &shared.list)
        );
        let at_fault = self.rebuilt_rows(versions, key, &keys);
        let sql = count_of(&at_fault);
        let stale = investigation.count(&sql).await?;
        if stale == 0 {
            self.note(
                model,
                format!("The rows of {name} are as a full build would make them."),
                Some(&sql),
                false,
            );
            return Ok(None);
        }
        let rows = words::count(stale, "row");
        self.note(
            model,
            format!(
                "{name} holds an old version of {rows}, and its next run will not update them."
            ),
            Some(&sql),
            true,
        );
        self.show_rows(at_fault.clone());
        let lateness = self.lateness(model, Some(key), &at_fault, true).await?;
        let (kind, summary) = match &lateness.late_key {
            Some(key) => (
                CauseKind::LateFilledKey,
                format!(
                    "{rows} got their {key} after {name} had loaded that period, and it does not read older rows again."
                ),
            ),
            None => (
                CauseKind::IncrementalDrift,
                format!(
                    "{rows} changed after {name} had loaded them, and it does not read older rows again."
                ),
            ),
        };
        let mut cause = self.flagged_cause(kind, model, Some(stale), summary);
        self.count_spread(&mut cause, model, &at_fault).await?;
        let weight =
            self.weigh_drift(model, self.with_rows(versions, key, &at_fault), stale).await?;
        let skipped = Skipped {
            model,
            key: Some(key.to_vec()),
            stamps: lateness.stamps,
            are_stale: true,
            sql,
        };
        Ok(Some(Candidate { cause, fault: Fault::Skipped(vec![skipped]), weight }))
    }

    async fn wrong_totals(&mut self, versions: &Versions<'a>) -> Result<Option<Candidate<'a>>> {
        let (investigation, Versions { model, with, shared, full, .. }) =
            (self.investigation, versions);
        let (name, lost) = (&model.name, self.lost(versions, &shared.list));
        let (sql, at_fault) = (format!("{with}{}", count_of(&lost)), format!("{with}{lost}"));
        let wrong = investigation.count(&sql).await?;
        if wrong == 0 {
            self.note(
                model,
                format!("The rows of {name} are as a full build would make them."),
                Some(&sql),
                false,
            );
            return Ok(None);
        }
        let rows = words::count(wrong, "row");
        self.note(model, format!("{name} lacks or misstates {rows} of a full build, and its next run will not fix them."), Some(&sql), true);
        self.show_rows(at_fault.clone());
        let spoils = format!("{with}{}", count_of(&shared.lacking("next_run", "rebuilt")));
        let mut stamps = self.stamps_by_name(model);
        let (kind, summary) = if investigation.count(&spoils).await? > 0 {
            self.note(
                model,
                format!("A run of {name} works out other totals than a full build does."),
                Some(&spoils),
                true,
            );
            let own_time = investigation
                .event_column(model)
                .and_then(|time| investigation.time_in_parent(model, &time));
            stamps = stamps
                .or(own_time.map(|(table, time)| WatermarkColumns { table, columns: vec![time] }));
            (
                CauseKind::IncrementalDrift,
                format!(
                    "{name} overwrites each total from only its newest rows, which has spoilt {rows}."
                ),
            )
        } else if self.has_late_rows(stamps.as_ref()).await? {
            (
                CauseKind::LateRowsSkipped,
                format!(
                    "Rows arrived after {name} had moved past their date, which leaves {rows} of it missing or wrong."
                ),
            )
        } else {
            (
                CauseKind::IncrementalDrift,
                format!(
                    "What {rows} of {name} add up has changed since, and it does not read older rows again."
                ),
            )
        };
        let mut cause = self.flagged_cause(kind, model, Some(wrong), summary);
        self.count_spread(&mut cause, model, &at_fault).await?;
        let weight = self.weigh_drift(model, full.clone(), i64::MAX).await?;
        Ok(Some(Candidate {
            cause,
            fault: Fault::Skipped(vec![Skipped {
                model,
                key: None,
                stamps,
                are_stale: false,
                sql,
            }]),
            weight,
        }))
    }

    /// Whether rows were loaded long after they last changed. Without a stamp they may well have been.
    async fn has_late_rows(&self, stamps: Option<&WatermarkColumns<'a>>) -> Result<bool> {
        let (investigation, dialect) = (self.investigation, self.investigation.dialect());
        let Some((WatermarkColumns { table, columns }, event)) =
            stamps.and_then(|it| Some((it, investigation.event_column(it.table)?)))
        else {
            return Ok(true);
        };
        let lag = |name: &String| {
            format!(
                "{} - {}",
                dialect.epoch(&dialect.quote_ident(name)),
                dialect.epoch(&dialect.quote_ident(&event))
            )
        };
        let updates = investigation
            .times(table)
            .into_iter()
            .filter(|(role, name)| *role == TimeRole::Update && *name != columns[0]);
        let unchanged: String =
            updates.map(|(_, name)| format!(" and coalesce({}, 0) < {HOUR}", lag(&name))).collect();
        let sql = format!(
            "select count(*) from {} where {} > {}{unchanged}",
            investigation.table(table),
            lag(&columns[0]),
            2 * HOUR
        );
        Ok(investigation.count(&sql).await? > 0)
    }

    /// `rows` is how many are at fault.
    pub(super) async fn weigh_drift(
        &self,
        model: &'a Asset,
        fixed: String,
        rows: i64,
    ) -> Result<Weight> {
        let investigation = self.investigation;
        let fails_a_check = investigation.signals.iter().any(|signal| {
            let is_its_own = signal.kind != CheckKind::Freshness || signal.asset == model.id;
            TABLE_CHECKS.contains(&signal.kind)
                && is_its_own
                && investigation.graph.feeds(&model.id, &signal.asset)
                && signal.deviation.is_none()
                && rows.saturating_mul(3) >= signal.rows.unwrap_or_default()
        });
        Ok(self.weigh(model, fixed).await?.unwrap_or_default().failing(fails_a_check))
    }

    /// What a full build has, and neither the table nor its next run.
    fn lost(&self, versions: &Versions, columns: &str) -> String {
        let except = self.investigation.dialect().except();
        format!(
            "select {columns} from rebuilt\n{except} select {columns} from {}\n{except} select {columns} from next_run",
            versions.table
        )
    }

    fn rebuilt_rows(&self, versions: &Versions, key: &[String], keys: &str) -> String {
        let key = self.investigation.key_text(key);
        format!(
            "{}select * from rebuilt where {key} in (select {key} from (\n{keys}\n) as wanted)",
            versions.with
        )
    }

    /// The table with `rows` in it, in place of any with their key.
    fn with_rows(&self, versions: &Versions, key: &[String], rows: &str) -> String {
        let (list, key) = (
            self.investigation.list_with(versions.model, |_| None),
            self.investigation.key_text(key),
        );
        let [fixed, held] = [bracketed(rows) + " as fresh", versions.table.clone()]
            .map(|rows| format!("(select *, {key} as countersign_key from {rows})"));
        format!(
            "with fixed as {fixed}\nselect {list} from {held} as held\n\
             where not exists (select 1 from fixed where fixed.countersign_key = held.countersign_key)\n\
             union all\nselect {list} from fixed"
        )
    }

    /// A microbatch model has no filter in its SQL: dbt adds one that starts a batch before the newest.
    fn next_run(&self, model: &Asset, full: &str, next: &str) -> String {
        let dbt = model
            .dbt
            .as_ref()
            .filter(|dbt| dbt.incremental_strategy.as_deref() == Some("microbatch"));
        let Some(time) = dbt.and_then(|dbt| dbt.event_time.as_ref()) else {
            return next.to_owned();
        };
        let day = self.investigation.dialect().truncate("day", &format!("max({time})"));
        let newest = format!("select {day} from {}", self.investigation.table(model));
        format!("select * from {} as batches where {time} >= ({newest})", bracketed(full))
    }
}
