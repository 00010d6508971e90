//! Has the fault strike again. A day of old rows is held back from the source, or made out of date,
//! and then arrives. After one run, each incremental model on the way must equal a full build.

use countersign_base::{Result, words};
use countersign_dbt::Refresh;
use countersign_detect::table::TimeRole;
use countersign_graph::Asset;
use countersign_sql::time::{self, DAY};
use countersign_warehouses::TypeClass;

use super::DryRun;
use crate::{
    Cause, CauseKind, Investigation, Requirements,
    compare::Comparable,
    compiler::Models,
    history::full_build,
    next_run::NextRun,
    overlay::{Overlay, is_sql_model, with_fed_models},
};

pub(super) struct Recurrence<'a> {
    /// Where the rows arrive.
    source: &'a Asset,
    event: String,
    /// The columns that show a row to be new.
    stamps: Vec<String>,
    /// The column that is updated. Without one, the rows are late.
    updated: Option<String>,
    /// The model that went wrong.
    first: &'a Asset,
    /// The rebuilt models and all between them and the source, parents first.
    pub chain: Vec<&'a Asset>,
}

impl<'a> Recurrence<'a> {
    /// `None` for a fault of another kind, and where the rows have no time to pick some by.
    pub fn of(
        investigation: &Investigation<'a>,
        cause: &Cause,
        requirements: &Requirements,
        rebuilt: &[&'a Asset],
    ) -> Option<Self> {
        let is_of_a_kind = matches!(
            cause.kind,
            CauseKind::LateRowsSkipped | CauseKind::LateFilledKey | CauseKind::IncrementalDrift
        );
        let first = investigation
            .graph
            .get(&cause.asset)
            .filter(|_| is_of_a_kind && requirements.removal.is_none())?;
        let by_key = || {
            Some(investigation.root_of(first, investigation.keys(first).next()?.clone()).0)
                .filter(|it| it.id != first.id)
        };
        let by_time = || {
            let parent =
                |(table, time): &(&'a Asset, String)| investigation.time_in_parent(table, time);
            std::iter::successors(
                investigation.time_in_parent(first, &investigation.event_column(first)?),
                parent,
            )
            .last()
            .map(|it| it.0)
        };
        let seen = requirements.stamps.as_ref().and_then(|(table, columns)| {
            Some(investigation.root_of(investigation.graph.get(table)?, columns.clone()))
        });
        let (source, mut stamps) =
            seen.or_else(|| Some((by_key().or_else(by_time)?, Vec::new())))?;
        let event = investigation.event_column(source)?;
        let with_role = |wanted| {
            Vec::from_iter(
                investigation.times(source).into_iter().filter(|it| it.0 == wanted).map(|it| it.1),
            )
        };
        let (loads, updates) = (with_role(TimeRole::Load), with_role(TimeRole::Update));
        let is_late = cause.kind == CauseKind::LateRowsSkipped;
        if stamps.is_empty() {
            stamps = loads;
        }
        if !is_late || stamps.is_empty() {
            stamps.extend(updates);
        }
        // A total that is spoilt by its own run needs no late rows to go wrong again.
        let only_runs = stamps.contains(&event)
            && stamps.len() == 1
            && cause.kind == CauseKind::IncrementalDrift;
        stamps.retain(|name| *name != event || TimeRole::of(source, name) != TimeRole::Event);
        let is_a_value = |name: &String| {
            investigation
                .column(source, name)
                .is_some_and(|it| !it.class.is_time() && it.class != TypeClass::Other)
                && !investigation.keys(source).flatten().any(|key| key == name)
                && investigation
                    .carried(source, name, first)
                    .is_some_and(|own| !investigation.keys(first).flatten().any(|key| *key == own))
        };
        let mut values = investigation.columns(source).iter().map(|it| it.name.clone());
        let updated = values.find(is_a_value).filter(|_| cause.kind == CauseKind::IncrementalDrift);
        let above = investigation.graph.with_ancestors(rebuilt.iter().map(|it| &it.id));
        let mut chain = with_fed_models(investigation.graph, &[rebuilt, &[source]].concat());
        chain.retain(|model| above.iter().any(|it| it.id == model.id));
        (!only_runs).then_some(Self { source, event, stamps, updated, first, chain })
    }
}

impl<'a> DryRun<'_, 'a> {
    pub(super) async fn play_again(
        &mut self,
        recurrence: &Recurrence<'a>,
        full: &Models,
        next: &Models,
    ) -> Result<()> {
        let (investigation, dialect) = (self.investigation, self.investigation.dialect());
        investigation.job.report("Playing the fault again");
        let Some([before, after]) = self.deliveries(recurrence).await? else { return Ok(()) };
        let chain = recurrence
            .chain
            .iter()
            .copied()
            .filter(|it| is_sql_model(it) && it.id != recurrence.source.id);
        let build_all = |overlay: &mut Overlay<'a>, rows: String| {
            overlay.replace(recurrence.source, rows);
            chain.clone().for_each(|model| overlay.rebuild(model, &full_build(&full[&model.id])));
        };
        let mut overlay = Overlay::new(dialect);
        build_all(&mut overlay, after);
        let truth = overlay.clone();
        build_all(&mut overlay, before);
        overlay.replace(
            recurrence.source,
            format!("select * from {}", truth.name(recurrence.source).unwrap_or_default()),
        );

        let (mut played, mut queries) = (Vec::new(), Vec::new());
        for model in chain.clone() {
            let run = next
                .get(&model.id)
                .filter(|it| it.is_incremental() && investigation.shape(model).is_some());
            let Some(run) =
                run.filter(|_| investigation.graph.feeds(&recurrence.first.id, &model.id))
            else {
                overlay.rebuild(model, &full_build(&full[&model.id]));
                continue;
            };
            if run.refresh != Refresh::Rows || run.replaces_only_some {
                let why = if run.replaces_only_some {
                    "its `incremental_predicates` keep it from replacing old rows"
                } else {
                    "dbt decides which batches it replaces"
                };
                self.object_to_relapse(
                    model,
                    format!("{} may go wrong the same way again, since {why}.", model.name),
                    false,
                );
                overlay.rebuild(model, &full_build(&full[&model.id]));
                continue;
            }
            let columns = investigation.warehouse.describe_query(&truth.rows_of(model)).await?;
            overlay.rebuild(
                model,
                &NextRun {
                    dialect,
                    table: &investigation.table(model),
                    columns: &columns,
                    model: run,
                }
                .outcome(),
            );
            let [ours, right] = [&overlay, &truth]
                .map(|it| format!("select * from {}", it.name(model).unwrap_or_default()));
            queries.push(
                Comparable::of(investigation, model, &columns, &columns)
                    .count_differing(&ours, &right),
            );
            played.push(model);
        }
        let happens = if recurrence.updated.is_some() { "change" } else { "come late" };
        for (model, wrong) in played.into_iter().zip(self.count_all(&overlay, &queries).await?) {
            if let wrong @ 1.. = wrong? {
                let finding = format!(
                    "When old rows of {} {happens} again, {} gets {} wrong.",
                    recurrence.source.name,
                    model.name,
                    words::count(wrong, "row")
                );
                let has_own_clock = investigation
                    .columns(model)
                    .iter()
                    .any(|it| it.class == TypeClass::Date && investigation.is_volatile(model, it));
                self.object_to_relapse(model, finding, !has_own_clock);
            }
        }
        Ok(())
    }

    /// It fails the fix on the way to a number or a check, and wherever `is_certain`.
    fn object_to_relapse(&mut self, model: &Asset, finding: String, is_certain: bool) {
        let investigation = self.investigation;
        let mut watched = investigation
            .metrics
            .iter()
            .map(|it| &it.asset)
            .chain(investigation.signals.iter().map(|it| &it.asset));
        match is_certain || watched.any(|table| investigation.graph.feeds(&model.id, table)) {
            true => self.fail(finding),
            false => self.cautions.push(finding),
        }
    }

    /// The source before and after a day of rows from the middle of its span arrives.
    async fn deliveries(&self, recurrence: &Recurrence<'a>) -> Result<Option<[String; 2]>> {
        let (investigation, dialect, Recurrence { source, event, stamps, updated, .. }) =
            (self.investigation, self.investigation.dialect(), recurrence);
        let (table, seconds) =
            (investigation.table(source), dialect.epoch(&dialect.quote_ident(event)));
        let middle = investigation
            .row(&format!("select {} from {table}", dialect.median(&seconds)))
            .await?
            .integer(0);
        let Some(middle) = time::from_epoch(middle) else { return Ok(None) };
        let [start, end] = [-DAY / 2, DAY / 2 + 1].map(|seconds| time::shifted(middle, seconds));
        let is_picked =
            format!("coalesce({}, false)", investigation.during(source, event, start, end));
        let if_picked = |value: String, name: &str| {
            format!("case when {is_picked} then {value} else {} end", dialect.quote_ident(name))
        };
        let before = match updated {
            None => format!(
                "select {} from {table} where not {is_picked}",
                investigation.list_with(source, |_| None)
            ),
            Some(column) => {
                let list = investigation.list_with(source, |it| {
                    (it.name == *column).then(|| if_picked("null".to_owned(), column))
                });
                format!("select {list} from {table}")
            }
        };
        let restamped = investigation.list_with(source, |column| {
            let now = dialect.instant(column.class.clock(), time::shifted(investigation.now, DAY));
            stamps
                .contains(&column.name)
                .then(|| if_picked(format!("cast({now} as {})", column.data_type), &column.name))
        });
        Ok(Some([before, format!("select {restamped} from {table}")]))
    }
}
