//! The checks of a rehearsal. Each is a query on the real tables, so verification can run it again.

use countersign_base::{Result, words};
use countersign_detect::{CheckKind, table::TimeRole};
use countersign_graph::Asset;

use super::Stage;
use crate::{
    RehearsedCheck,
    compare::{Comparable, count_of},
    future::Future,
    history::{Guard, full_build},
    verify::TOLERANCE,
    workbench::Models,
};

/// Sources delete a few rows by themselves. A fix that loses more than this share is wrong.
const LOSS_TOLERATED: f64 = 0.01;

impl<'a> Stage<'_, 'a> {
    pub(super) async fn check_keys(&mut self, model: &Asset, is_edited: bool) -> Result<()> {
        let case = self.case;
        let table = case.table(model);
        let failing: Vec<_> = case
            .failing(CheckKind::Unique)
            .into_iter()
            .filter(|(table, _)| table.id == model.id)
            .collect();
        let key = failing.first().map(|(_, signal)| &signal.columns).or(case.keys(model).next());
        if let Some(key) = key {
            let label = format!("Duplicate {} in {}", words::list(key), model.name);
            self.check(
                RehearsedCheck::of(model, label, case.duplicates_sql(&table, key)),
                !failing.is_empty(),
            )
            .await?;
            if is_edited || model.is_incremental() {
                self.check_losses(model, key).await?;
            }
        }
        Ok(())
    }

    /// A check that the fix is meant to mend must reach zero. Any other must get no worse.
    pub(super) async fn check(
        &mut self,
        mut check: RehearsedCheck,
        must_clear: bool,
    ) -> Result<()> {
        check.now = self.count_today(&check.sql).await?;
        check.after = self.case.count(&self.future.ask(&check.sql)).await?;
        if check.after > if must_clear { 0 } else { check.now.unwrap_or_default() } {
            self.fail(format!(
                "{}: {} after the fix.",
                check.label,
                words::count(check.after, "row")
            ));
        }
        self.report.checks.push(check);
        Ok(())
    }

    /// Has the verification notice a rerun that has lost rows, however many have landed since.
    pub(super) async fn expect_rows_kept(&mut self, model: &Asset) -> Result<()> {
        let case = self.case;
        let event =
            case.event_column(model).filter(|it| TimeRole::of(model, it) == TimeRole::Event);
        let so_far = event.map(|column| {
            let now = case.dialect().instant(case.clock(model, &column), case.now);
            format!(" where {} < {now}", case.dialect().spell(&column))
        });
        let rows = format!("from {}{}", case.table(model), so_far.unwrap_or_default());
        let Some(kept) =
            self.count_today(&self.future.ask(&format!("select count(*) {rows}"))).await?
        else {
            return Ok(());
        };
        let least = (kept as f64 * (1.0 - TOLERANCE)).ceil();
        let sql =
            format!("select case when count(*) < {least} then {kept} - count(*) else 0 end {rows}");
        let check = RehearsedCheck::of(model, format!("Rows lost from {}", model.name), sql);
        self.report.checks.push(RehearsedCheck { now: Some(0), ..check });
        Ok(())
    }

    /// Where only some columns are meant to change, full builds with and without the change must
    /// agree in all the others.
    pub(super) async fn check_the_rest_stays(
        &mut self,
        guard: &Guard<'_, 'a>,
        models: &[&'a Asset],
        full: &Models,
    ) -> Result<()> {
        let (case, Some(changed)) = (self.case, &self.remit.only_changes) else { return Ok(()) };
        let mut after = Future::new(case.dialect());
        for &model in models {
            if guard.old_build(model).is_none() {
                self.fail(format!(
                    "No query can show that the other values of {} stay as they are.",
                    model.name
                ));
                continue;
            }
            after.rebuild(model, &full_build(&full[&model.id]));
            let [old, new] = [guard.afresh(), &after].map(|future| future.rows_of(model));
            let mut columns = case.warehouse.describe_query(&old).await?;
            columns.retain(|column| {
                !changed
                    .iter()
                    .any(|it| it.asset == model.id && it.column.eq_ignore_ascii_case(&column.name))
            });
            let shared = Comparable::of(case.dialect(), model, &columns, &columns);
            let moved = case.count(&shared.count_differing(&old, &new)).await?;
            if moved > 0 {
                self.fail(format!(
                    "It would also change {} of {} in other columns, since a model filters, joins or groups by these values.",
                    words::count(moved, "row"),
                    model.name
                ));
                return Ok(());
            }
        }
        Ok(())
    }

    async fn check_losses(&mut self, model: &Asset, key: &[String]) -> Result<()> {
        let case = self.case;
        let (list, after) = (case.dialect().list(key), self.future.name(model).unwrap_or_default());
        let (now, except) = (case.table(model), case.dialect().except());
        let lost = format!("select {list} from {now}\n{except}\nselect {list} from {after}");
        let lost =
            self.count_today(&self.future.define(&count_of(&lost))).await?.unwrap_or_default();
        let rows = self.report.tables.last().and_then(|table| table.rows_now).unwrap_or_default();
        let finding =
            format!("{} would lose {} that it has today.", model.name, words::count(lost, "row"));
        if lost as f64 > rows as f64 * LOSS_TOLERATED {
            self.object_to_loss(finding);
        } else if lost > 0 {
            self.cautions.push(finding);
        }
        Ok(())
    }
}

impl RehearsedCheck {
    /// One that has not been run yet.
    pub fn of(asset: &Asset, label: String, sql: String) -> Self {
        Self { asset: asset.id.clone(), label, now: None, after: 0, sql }
    }
}
