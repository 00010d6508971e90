//! Counts each table as it is and as it would be. All that would be is counted in one query, so
//! that a shared parent is worked out once.

use countersign_base::{Code, Result, words};
use countersign_dbt::CompiledTest;
use countersign_detect::{
    CheckKind,
    table::{TimeRole, surplus_sql},
};
use countersign_graph::Asset;

use super::{DryRun, would_not_build};
use crate::{
    RehearsedCheck, RehearsedTable,
    compare::count_of,
    investigation::is_query_error,
    overlay::{Overlay, is_sql_model},
    verify::TOLERANCE,
};

/// Sources delete a few rows by themselves. A fix that loses more than this share is wrong.
const LOSS_TOLERATED: f64 = 0.01;
const COUNTS_AT_ONCE: usize = 400;

/// A table before the change, and what is to be counted of it after.
#[derive(Default)]
pub(super) struct Today {
    /// `None` when it cannot be read.
    rows: Option<i64>,
    pub surplus: Option<i64>,
    key: Option<Vec<String>>,
    /// Its key fails its check, which the fix must fix.
    is_failing: bool,
    keeps_rows: bool,
    may_lose_keys: bool,
    /// Counts its rows, and works each column out on the way, so that a value which would fail the build fails here.
    count: String,
}

#[derive(Clone, Copy)]
enum Count<'t, 'a> {
    Rows(&'a Asset),
    Duplicates(&'a Asset),
    LostKeys(&'a Asset),
    RowsSoFar(&'a Asset),
    Proof(&'t RehearsedCheck),
    Test(&'t CompiledTest),
}

impl<'a> DryRun<'_, 'a> {
    pub(super) async fn count_as_it_is(&mut self, model: &'a Asset) -> Result<()> {
        let investigation = self.investigation;
        let failing = investigation
            .failing(CheckKind::Unique)
            .into_iter()
            .find(|(table, _)| table.id == model.id);
        // Masked values need not stay apart, unless the team says that they are a key.
        let is_declared = |key: &Vec<String>| model.dbt.iter().any(|dbt| dbt.keys.contains(key));
        let mut keys =
            investigation.keys(model).filter(|key| !self.rewrites(model, key) || is_declared(key));
        let key = failing.map(|(_, signal)| &signal.columns).or(keys.next());
        let surplus =
            key.map_or("null".to_owned(), |key| surplus_sql(investigation.dialect(), key));
        let row = match investigation
            .row(&format!("select count(*), {surplus} from {}", investigation.table(model)))
            .await
        {
            Err(error) if error.code == Code::QueryFailed => Default::default(),
            row => row?,
        };
        let (rows, surplus) = (row.integer(0), row.integer(1));
        self.today.insert(
            &model.id,
            Today {
                rows,
                surplus,
                key: key.cloned(),
                is_failing: failing.is_some(),
                ..Today::default()
            },
        );
        Ok(())
    }

    fn rewrites(&self, model: &Asset, key: &[String]) -> bool {
        let mut changed = self.requirements.only_changes.iter().flatten();
        changed.any(|it| {
            it.asset == model.id && key.iter().any(|key| key.eq_ignore_ascii_case(&it.column))
        })
    }

    pub(super) async fn describe(
        &mut self,
        model: &'a Asset,
        keeps_rows: bool,
        is_edited: bool,
    ) -> Result<()> {
        let investigation = self.investigation;
        if !is_sql_model(model) {
            self.today.remove(&model.id);
            return Ok(());
        }
        let columns = investigation.warehouse.describe_query(&self.overlay.rows_of(model)).await?;
        let filled = String::from_iter(
            columns
                .iter()
                .map(|it| format!(" + count({})", investigation.dialect().quote_ident(&it.name))),
        );
        let today = self.today.entry(&model.id).or_default();
        today.count =
            format!("select count(*) + 0 * (0{filled}) from {}", investigation.table(model));
        today.key = today
            .key
            .take()
            .filter(|key| key.iter().all(|name| columns.iter().any(|it| it.name == *name)));
        (today.keeps_rows, today.may_lose_keys) =
            (keeps_rows, today.rows.is_some() && (is_edited || model.is_incremental()));
        Ok(())
    }

    pub(super) async fn tally(
        &mut self,
        models: &[&'a Asset],
        tests: &[CompiledTest],
    ) -> Result<()> {
        let (investigation, requirements, mut counts) =
            (self.investigation, self.requirements, Vec::new());
        for (&model, today) in models.iter().filter_map(|it| Some((it, self.today.get(&it.id)?))) {
            let (table, after) =
                (investigation.table(model), self.overlay.name(model).unwrap_or_default());
            counts.push((Count::Rows(model), self.overlay.retarget(&today.count)));
            if let Some(key) = &today.key {
                counts.push((
                    Count::Duplicates(model),
                    self.overlay.retarget(&investigation.duplicates_sql(&table, key)),
                ));
                let (list, except) =
                    (investigation.dialect().list(key), investigation.dialect().except());
                let lost =
                    format!("select {list} from {table}\n{except}\nselect {list} from {after}");
                let may_lose_keys = today.may_lose_keys && !self.rewrites(model, key);
                counts.extend(may_lose_keys.then(|| (Count::LostKeys(model), count_of(&lost))));
            }
            let so_far =
                self.overlay.retarget(&format!("select count(*) {}", self.rows_so_far(model)));
            counts.extend(today.keeps_rows.then_some((Count::RowsSoFar(model), so_far)));
        }
        counts.extend(
            requirements.proofs.iter().map(|it| (Count::Proof(it), self.overlay.retarget(&it.sql))),
        );
        counts.extend(tests.iter().map(|it| {
            (Count::Test(it), self.overlay.retarget(&super::dbt_tests::failures_of(it)))
        }));
        let (counts, queries): (Vec<_>, Vec<_>) = counts.into_iter().unzip();
        for (count, outcome) in
            counts.into_iter().zip(self.count_all(&self.overlay, &queries).await?)
        {
            match (count, outcome) {
                (Count::Test(test), outcome) => self.judge_test(test, outcome.ok()).await?,
                (Count::Rows(model), outcome) => {
                    self.note_rows(model, outcome.map_err(|it| would_not_build(model, it))?)
                }
                (Count::Duplicates(model), outcome) => self.note_duplicates(model, outcome?),
                (Count::Proof(proof), outcome) => {
                    if self.report.checks.iter().all(|own| own.sql != proof.sql) {
                        let now = self.count_today(&proof.sql).await?;
                        self.judge_check(
                            RehearsedCheck { now, after: outcome?, ..proof.clone() },
                            true,
                        );
                    }
                }
                (Count::LostKeys(model), Ok(lost)) => self.note_losses(model, lost),
                (Count::RowsSoFar(model), Ok(kept)) => self.expect_rows_kept(model, kept),
                // The change takes the column away, or gives it another type.
                (Count::LostKeys(_) | Count::RowsSoFar(_), Err(_)) => {}
            }
        }
        Ok(())
    }

    /// Each query gives one number, and names the stand-ins of `overlay`. If the warehouse refuses
    /// them together, they are asked one by one, so that each has its own outcome.
    pub(super) async fn count_all(
        &self,
        overlay: &Overlay<'a>,
        queries: &[String],
    ) -> Result<Vec<Result<i64>>> {
        let ask = async |some: &[String]| {
            let list = Vec::from_iter(some.iter().map(|sql| format!("(\n{sql}\n)"))).join(",\n");
            self.investigation.row(&format!("{}select {list}", overlay.with_clause(&list))).await
        };
        let mut counts = Vec::new();
        for some in queries.chunks(COUNTS_AT_ONCE) {
            match ask(some).await {
                Ok(row) => counts.extend((0..some.len()).map(|place| Ok(row.count(place)))),
                Err(error) if error.code != Code::QueryFailed => return Err(error),
                Err(_) => {
                    for one in some.chunks(1) {
                        match ask(one).await {
                            Err(error)
                                if !is_query_error(&error) || error.code == Code::TimedOut =>
                            {
                                return Err(error);
                            }
                            row => counts.push(row.map(|row| row.count(0))),
                        }
                    }
                }
            }
        }
        Ok(counts)
    }

    fn note_rows(&mut self, model: &Asset, rows_after: i64) {
        let rows_now = self.today.get(&model.id).and_then(|today| today.rows);
        if rows_after == 0 && rows_now > Some(0) {
            self.fail(format!("{} would be empty.", model.name));
        }
        let (asset, name, sql) =
            (model.id.clone(), model.name.clone(), self.overlay.rows_of(model));
        self.report.tables.push(RehearsedTable { asset, name, rows_now, rows_after, sql });
    }

    fn note_duplicates(&mut self, model: &Asset, after: i64) {
        let Some(Today { key: Some(key), surplus, is_failing, .. }) = self.today.get(&model.id)
        else {
            return;
        };
        let label = format!("Duplicate {} in {}", words::list(key), model.name);
        let check = RehearsedCheck::of(
            model,
            label,
            self.investigation.duplicates_sql(&self.investigation.table(model), key),
        );
        self.judge_check(RehearsedCheck { now: *surplus, after, ..check }, *is_failing);
    }

    /// A check that the fix is meant to fix must reach zero. Any other must get no worse.
    fn judge_check(&mut self, check: RehearsedCheck, must_clear: bool) {
        if check.after > if must_clear { 0 } else { check.now.unwrap_or_default() } {
            self.fail(format!(
                "{}: {} after the fix.",
                check.label,
                words::count(check.after, "row")
            ));
        }
        self.report.checks.push(check);
    }

    fn note_losses(&mut self, model: &Asset, lost: i64) {
        let rows = self.today.get(&model.id).and_then(|today| today.rows).unwrap_or_default();
        let finding =
            format!("{} would lose {} that it has today.", model.name, words::count(lost, "row"));
        if (lost - self.copies) as f64 > rows as f64 * LOSS_TOLERATED {
            self.object_to_loss(finding);
        } else if lost > self.copies {
            self.cautions.push(finding);
        }
    }

    /// What follows the select list, for the rows that have happened by now.
    fn rows_so_far(&self, model: &Asset) -> String {
        let investigation = self.investigation;
        let event = investigation
            .event_column(model)
            .filter(|it| TimeRole::of(model, it) == TimeRole::Event);
        let so_far = event.map(|column| {
            let now = investigation
                .dialect()
                .instant(investigation.clock(model, &column), investigation.now);
            format!(" where {} < {now}", investigation.dialect().quote_ident(&column))
        });
        format!("from {}{}", investigation.table(model), so_far.unwrap_or_default())
    }

    /// Has the verification notice a rerun that has lost rows, however many have landed since.
    fn expect_rows_kept(&mut self, model: &Asset, kept: i64) {
        let least = (kept as f64 * (1.0 - TOLERANCE)).ceil();
        let sql = format!(
            "select case when count(*) < {least} then {kept} - count(*) else 0 end {}",
            self.rows_so_far(model)
        );
        let check = RehearsedCheck::of(model, format!("Rows lost from {}", model.name), sql);
        self.report.checks.push(RehearsedCheck { now: Some(0), ..check });
    }
}

impl RehearsedCheck {
    /// One that has not been run yet.
    pub fn of(asset: &Asset, label: String, sql: String) -> Self {
        Self { asset: asset.id.clone(), label, now: None, after: 0, sql }
    }
}
