//! Chooses how each model is brought up to date: by an ordinary run if that is enough, by a full
//! refresh if that loses nothing, and otherwise by a repair of its damaged rows.

use countersign_base::{Code, Result, words};
use countersign_dbt::{Compiled, Refresh};
use countersign_graph::Asset;
use countersign_warehouses::ColumnShape;

use super::DryRun;
use crate::{
    Method, Repair,
    compare::have_same_columns,
    history::{Damage, Guard, Held, at_risk, full_build, would_lose},
    investigation::code_of,
    overlay::is_sql_model,
    rerun::{Rebuild, Table},
};

/// Linux passes no longer argument to a program.
const MAX_ARGUMENT_BYTES: usize = 120_000;

/// An incremental model whose table exists.
#[derive(Clone, Copy)]
pub(super) struct Incremental<'m, 'a> {
    pub model: &'a Asset,
    pub full: &'m str,
    pub next: &'m Compiled,
    pub table: Table<'m>,
    pub is_edited: bool,
}

impl<'a> DryRun<'_, 'a> {
    /// Rebuilds the model's stand-in, and notes how the rerun does the same.
    pub(super) async fn rebuild(
        &mut self,
        guard: &Guard<'_, 'a>,
        model: &'a Asset,
        compiled: &Compiled,
        next: Option<&Compiled>,
        is_edited: bool,
    ) -> Result<()> {
        let investigation = self.investigation;
        let heeds_the_flag = compiled.refresh != Refresh::Whole
            || guard.keeps_rows(model)
            || code_of(model).text.to_lowercase().contains("full_refresh");
        let mut rebuild = Rebuild::by_a_run(model, heeds_the_flag);
        rebuild.updates_rows = self.requirements.outdated.contains(&model.id);
        rebuild.removes = self.requirements.removal.clone().filter(|it| it.asset == model.id);
        let masked = self.requirements.only_changes.iter().flatten();
        rebuild.masks.extend(masked.filter(|it| it.asset == model.id).map(|it| it.column.clone()));
        let (full, name) = (full_build(compiled), investigation.table(model));
        let next =
            next.filter(|_| compiled.is_incremental() && investigation.shape(model).is_some());
        let planned = match next.filter(|_| is_sql_model(model)) {
            Some(next) => {
                let rebuilt_columns =
                    &investigation.warehouse.describe_query(&self.overlay.ask(&full)).await?;
                let (dialect, columns) = (investigation.dialect(), investigation.columns(model));
                let table = Table { dialect, name: &name, columns, rebuilt_columns };
                let incremental = Incremental { model, full: &full, next, table, is_edited };
                self.bring_up_to_date(guard, incremental, &mut rebuild).await
            }
            None => self.replace(guard, &rebuild, compiled, is_edited).await,
        };
        match planned {
            Err(error) if error.code == Code::HistoryAtRisk => {
                rebuild.why = Some(error.message.clone());
                self.losses.push(error.message);
                self.overlay.rebuild(model, &format!("select * from {name}"));
            }
            planned => planned?,
        }
        if self.rollback.len() == self.rebuilds.len() {
            let updates_rows = rebuild.updates_rows || rebuild.method == Method::FullRefresh;
            self.rollback.push(Rebuild { updates_rows, ..rebuild.clone() });
        }
        self.rebuilds.push(rebuild);
        Ok(())
    }

    /// For a model that dbt builds in its own way, with no say of ours.
    async fn replace(
        &mut self,
        guard: &Guard<'_, 'a>,
        rebuild: &Rebuild<'a>,
        compiled: &Compiled,
        is_edited: bool,
    ) -> Result<()> {
        let (model, full) = (rebuild.model, full_build(compiled));
        if guard.is_replaced_by_a_run(model, compiled, is_edited) {
            guard.ensure_foreseeable(model)?;
            match guard
                .survey(model, &self.overlay.ask(&full), rebuild.updates_rows, &rebuild.masks)
                .await?
            {
                (_, 0) => {}
                (_, lost) => return Err(would_lose(model, lost)),
            }
        }
        if is_sql_model(model) {
            self.overlay.rebuild(model, &full);
            return Ok(());
        }
        let keeps_rows = guard.keeps_rows(model);
        if keeps_rows && self.investigation.signals.iter().any(|signal| signal.asset == model.id) {
            guard.ensure_foreseeable(model)?;
        }
        let kept = if keeps_rows { " It keeps the rows that it has, right or wrong." } else { "" };
        let name = &model.name;
        self.cautions.push(format!(
            "{name} is a Python model. It is rerun, but could not be rehearsed.{kept}"
        ));
        Ok(())
    }

    async fn bring_up_to_date(
        &mut self,
        guard: &Guard<'_, 'a>,
        incremental: Incremental<'_, 'a>,
        rebuild: &mut Rebuild<'a>,
    ) -> Result<()> {
        let Incremental { model, full, next, table, is_edited } = incremental;
        let rebuilt = self.overlay.ask(full);
        let (held, history) = match guard.keeps_rows(model) {
            true => guard
                .survey(model, &rebuilt, rebuild.updates_rows, &rebuild.masks)
                .await
                .map(|(held, rows)| (Some(held), rows))?,
            false => (None, 0),
        };
        let why = self.beyond_a_run(incremental, history).await?;
        if why.is_some() && held.is_some() {
            guard.ensure_foreseeable(model)?;
        }
        match (why, held.filter(|_| history > 0 || next.refuses_full_refresh)) {
            (None, None) => self.overlay.rebuild(model, full),
            (Some(why), None) => {
                (rebuild.method, rebuild.why) = (Method::FullRefresh, Some(why));
                let is_a_stamp = |it: &&ColumnShape| {
                    it.class.is_time() && self.investigation.is_volatile(model, it)
                };
                let stamps =
                    words::list(table.columns.iter().filter(is_a_stamp).map(|it| &it.name));
                self.cautions.extend((!stamps.is_empty()).then(|| {
                    format!(
                        "In {}, every row's {stamps} is then read from the clock again.",
                        model.name
                    )
                }));
                self.overlay.rebuild(model, full);
            }
            (why, Some(held)) => {
                if next.refresh == Refresh::Batches && is_edited && history > 0 {
                    return Err(at_risk(format!(
                        "{} holds {} that its sources no longer have, and no query can show which \
                         of them its edited batches would overwrite.",
                        model.name,
                        words::count(history, "row")
                    )));
                }
                let repair = match why {
                    Some(why) => self.plan_repair(&held, incremental, why, history).await?,
                    None => None,
                };
                let mut after = self.overlay.clone();
                after.run(model, table, repair.as_ref().map(|(repair, _)| repair), next);
                let rows = after.rows_of(model);
                let lost = match &rebuild.masks[..] {
                    [] => held.lost_in(&rows).await?,
                    masks => guard.survey(model, &rows, rebuild.updates_rows, masks).await?.1,
                };
                match lost {
                    0 => self.overlay = after,
                    lost => return Err(would_lose(model, lost)),
                }
                if let Some((repair, why)) = repair {
                    self.plan_rollback(guard, rebuild, &repair, table).await?;
                    (rebuild.repair, rebuild.why) = (Some(repair.command(table)), Some(why));
                    rebuild.method = Method::Repair(repair);
                }
            }
        }
        if is_edited && next.refresh == Refresh::Rows {
            self.check_soundness(incremental).await?;
        }
        Ok(())
    }

    /// With why it is needed. `None` when all that differs from a full build is history.
    async fn plan_repair(
        &mut self,
        held: &Held<'_>,
        incremental: Incremental<'_, 'a>,
        why: String,
        history: i64,
    ) -> Result<Option<(Repair, String)>> {
        let Incremental { model, full, table, .. } = incremental;
        let obstacle = match history {
            0 => "its config forbids a full refresh".to_owned(),
            rows => format!(
                "a full refresh would lose {} that its sources no longer have",
                words::count(rows, "row")
            ),
        };
        let refuse = |because: &str| {
            at_risk(format!("{} cannot be fixed: {why}, {obstacle}, and {because}.", model.name))
        };
        let reshapes = incremental.changes_columns();
        let shared = |ours: &[ColumnShape], theirs: &[ColumnShape]| -> Vec<ColumnShape> {
            ours.iter()
                .filter(|it| theirs.iter().any(|other| other.name == it.name))
                .cloned()
                .collect()
        };
        let (old, new) = (table.columns, table.rebuilt_columns);
        if reshapes && !have_same_columns(&shared(old, new), &shared(new, old)) {
            return Err(refuse("a column changes its type"));
        }
        let Damage { wrong, reaches } = held.damage(&self.overlay.ask(full)).await?;
        let Some(reach) = reaches.into_iter().next() else {
            let needs_none = wrong == 0 && !reshapes && history > 0;
            return needs_none
                .then_some(None)
                .ok_or_else(|| refuse("no window sets the damaged rows apart"));
        };
        let repair =
            Repair { window: reach.window, key: reach.key, rebuilt: full.to_owned(), reshapes };
        if repair.command(table).iter().any(|word| word.len() > MAX_ARGUMENT_BYTES) {
            return Err(refuse("its SQL is too long for a command line"));
        }
        self.cautions.extend((history > 0).then(|| {
            let rows = words::count(history, "row");
            format!(
                "{} keeps {rows} that cannot be made again exactly as they are, right or wrong.",
                model.name
            )
        }));
        self.cautions.extend((reach.left_out > 0).then(|| {
            let rows = words::count(reach.left_out, "row");
            format!(
                "{} goes on lacking {rows} that a full build has, which lie among its history.",
                model.name
            )
        }));
        Ok(Some((repair, format!("{why}, and {obstacle}"))))
    }

    /// Taking the fix back replaces the same rows, with the old code.
    async fn plan_rollback(
        &mut self,
        guard: &Guard<'_, 'a>,
        rebuild: &Rebuild<'a>,
        repair: &Repair,
        table: Table<'_>,
    ) -> Result<()> {
        let mut back = rebuild.clone();
        if let Some(rebuilt) = guard.old_build(rebuild.model)
            && let Some(columns) = guard.old_columns(&rebuilt).await?
        {
            let table =
                Table { columns: repair.columns(table), rebuilt_columns: &columns, ..table };
            let repair = Repair { rebuilt, ..repair.clone() };
            (back.repair, back.method) = (Some(repair.command(table)), Method::Repair(repair));
            back.why = Some("the fix replaced those".to_owned());
        }
        self.rollback.push(back);
        Ok(())
    }
}

impl Incremental<'_, '_> {
    /// dbt leaves a new column out of an incremental run. That matters only where the fix needs it.
    pub fn changes_columns(self) -> bool {
        let (today, columns) = (self.table.columns, self.table.rebuilt_columns);
        let are_kept = today.iter().all(|old| columns.iter().any(|new| new.name == old.name));
        !are_kept || (self.is_edited && !have_same_columns(today, columns))
    }
}
