//! Rows that an incremental model should have, and that no future run will bring in.

use countersign_base::{Result, words};
use countersign_detect::CheckKind;
use countersign_graph::Asset;
use countersign_sql::time;

use super::{Fault, Found, Inquiry, Stamps};
use crate::{
    CauseKind,
    compare::{Comparable, bracketed, count_of},
    future::is_sql_model,
};

/// Each model costs several scans, so only the ones furthest upstream are tested.
const MAX_MODELS: usize = 20;
/// Below this share of the flagged time's rows, lost rows do not explain a signal.
const TELLING_SHARE: f64 = 0.005;

pub(crate) struct Skipped<'a> {
    pub model: &'a Asset,
    /// The key of a model that keeps its parent's rows. `None` when it adds them up.
    pub key: Option<Vec<String>>,
    /// The columns upstream that show when the skipped rows arrived or changed.
    pub stamps: Option<Stamps<'a>>,
    /// The rows are there, but out of date.
    pub are_stale: bool,
    /// Counts the rows at fault.
    pub sql: String,
}

impl<'a> Inquiry<'_, 'a> {
    pub(super) async fn skipped_rows(&mut self) -> Result<Found<'a>> {
        let case = self.case;
        let mut models = case.upstream();
        models.extend(case.graph.with_descendants(case.signals.iter().map(|signal| &signal.asset)));
        let mut seen = std::collections::HashSet::new();
        models.retain(|m| {
            m.is_incremental() && is_sql_model(m) && case.shape(m).is_some() && seen.insert(&m.id)
        });
        models.truncate(MAX_MODELS);
        if models.is_empty() {
            return Ok(None);
        }
        let (full, next) = case.bench()?.compile_both(&[], &models, case.job).await?;
        for model in models {
            let (found, explains) =
                self.skipped_by(model, &full[&model.id].sql, &next[&model.id].sql).await?;
            if explains {
                return Ok(found);
            }
            self.fallback = self.fallback.take().or(found);
        }
        Ok(None)
    }

    /// The fault, and whether it explains the signals.
    async fn skipped_by(
        &mut self,
        model: &'a Asset,
        full: &str,
        next: &str,
    ) -> Result<(Found<'a>, bool)> {
        let (case, name) = (self.case, &model.name);
        let key = case.row_key(model).await?;
        let next = self.next_run(model, full, next);
        let with =
            format!("with rebuilt as {},\nnext_run as {}\n", bracketed(full), bracketed(&next));
        let (dialect, except) = (case.dialect(), case.dialect().except());
        let lost = |columns: &str| {
            format!(
                "select {columns} from rebuilt\n{except} select {columns} from {}\n{except} select {columns} from next_run",
                case.table(model)
            )
        };
        let whole_rows = Comparable::of(
            case.dialect(),
            model,
            case.columns(model),
            &case.warehouse.describe_query(full).await?,
        );
        let by_key = key.iter().map(|key| case.dialect().list(key));
        for (columns, is_by_key) in by_key.map(|key| (key, true)).chain([(whole_rows.list, false)])
        {
            let sql = format!("{with}{}", count_of(&lost(&columns)));
            let count = case.count(&sql).await?;
            let (are_stale, rows) = (!is_by_key && key.is_some(), words::count(count, "row"));
            let finding = match (count, are_stale) {
                (0, false) => {
                    format!("{name} has every row that a full build would give it, or will get it.")
                }
                (0, true) => format!("The rows of {name} are as a full build would make them."),
                (_, false) => format!(
                    "{name} lacks {rows} that a full build has, and its next run will not load them."
                ),
                (_, true) => format!(
                    "{name} holds an old version of {rows}, and its next run will not update them."
                ),
            };
            self.note(model, finding, Some(&sql), count > 0);
            if count == 0 {
                continue;
            }
            let with_keys = |keys: &str| {
                let key: Vec<_> = key.iter().flatten().map(|name| dialect.spell(name)).collect();
                let is_among = dialect.is_among(&key, &format!("\n{keys}\n"));
                format!("{with}select * from rebuilt where {is_among}")
            };
            let mut at_fault = if is_by_key {
                with_keys(&lost(&columns))
            } else {
                format!("{with}{}", lost(&columns))
            };
            let lateness = self.lateness(model, key.as_deref(), &at_fault, are_stale).await?;
            // Part of a late delivery may lie past the watermark by luck. It is missing all the same.
            let mut missing = count;
            if let Some(latecomers) = lateness.latecomers.as_ref().filter(|_| is_by_key) {
                let late = format!(
                    "select {columns} from rebuilt where {latecomers}\n{except} select {columns} from {}",
                    case.table(model)
                );
                at_fault = with_keys(&format!("({})\nunion all\n({late})", lost(&columns)));
                let sql = count_of(&at_fault);
                missing = case.count(&sql).await?;
                if missing > count {
                    let more = words::count(missing - count, "more row");
                    self.note(model, format!("{name} lacks {more} that came as late, and that its next run would load."), Some(&sql), true);
                }
            }
            let (kind, summary) =
                explain(name, lateness.late_key.as_deref(), are_stale, count, missing);
            let mut cause = self.flagged_cause(kind, model, Some(missing), summary);
            self.count_spread(&mut cause, model, &at_fault).await?;
            // Attributes of a joined table drift in every incremental model, and that is no fault.
            if are_stale && lateness.stamps.is_none() && lateness.late_key.is_none() {
                break;
            }
            let explains = self.explains_signals(model, &at_fault).await?;
            let skipped = Skipped { model, key, stamps: lateness.stamps, are_stale, sql };
            return Ok((Some((cause, Fault::Skipped(skipped))), explains));
        }
        Ok((None, false))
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
        let day = self.case.dialect().truncate("day", &format!("max({time})"));
        let newest = format!("select {day} from {}", self.case.table(model));
        format!("select * from {} as batches where {time} >= ({newest})", bracketed(full))
    }

    async fn explains_signals(&self, model: &Asset, at_fault: &str) -> Result<bool> {
        let case = self.case;
        let is_incomplete =
            case.failing(CheckKind::Completeness).iter().any(|(table, _)| table.id == model.id);
        let start = case.flagged_buckets().map(|bucket| bucket.start).min();
        let end = case.flagged_buckets().map(|bucket| bucket.end).max();
        let (Some(start), Some(end), Some(column), false) =
            (start, end, case.event_column(model), is_incomplete)
        else {
            let is_only_stale = case
                .signals
                .iter()
                .all(|signal| signal.kind == CheckKind::Freshness && signal.asset != model.id);
            return Ok(!is_only_stale);
        };
        // A day to spare, since a date or a local day need not start where the bucket does.
        let during = case.during(model, &column, time::shifted(start, -time::DAY), end);
        let lost = case
            .count(&format!("select count(*) from (\n{at_fault}\n) as found where {during}"))
            .await?;
        let held = case
            .count(&format!("select count(*) from {} where {during}", case.table(model)))
            .await?;
        Ok(lost > 0 && lost as f64 >= held as f64 * TELLING_SHARE)
    }
}

fn explain(
    model: &str,
    late_key: Option<&str>,
    are_stale: bool,
    skipped: i64,
    missing: i64,
) -> (CauseKind, String) {
    let rows = words::count(missing, "row");
    let summary = match late_key {
        Some(key) => format!(
            "{rows} got their {key} only after {model} had passed them by, and it never looks back."
        ),
        None if are_stale => {
            format!("{rows} changed after {model} had loaded them, and it never looks back.")
        }
        None if missing > skipped => {
            format!(
                "{rows} arrived late. {model} has moved past the dates of {}, so it skips them.",
                words::grouped(skipped)
            )
        }
        None => {
            format!("{rows} arrived after {model} had moved past their date, so it skips them.")
        }
    };
    (
        if late_key.is_some() { CauseKind::LateFilledKey } else { CauseKind::LateRowsSkipped },
        summary,
    )
}
