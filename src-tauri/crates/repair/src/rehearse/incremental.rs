//! Plays an incremental model's next run, to tell whether it is enough and whether it is sound.

use countersign_base::{Code, Result, words};
use countersign_connectors::dbt::Refresh;
use countersign_detect::CheckKind;
use countersign_graph::Asset;

use super::{Stage, method::Incremental};
use crate::{
    compare::{Comparable, bracketed, count_of},
    next_run::NextRun,
    workbench::Build,
};

impl<'m> Incremental<'m, '_> {
    fn next_run(self) -> NextRun<'m> {
        let table = self.table;
        NextRun {
            dialect: table.dialect,
            table: table.name,
            columns: table.columns,
            model: self.next,
        }
    }
}

impl<'a> Stage<'_, 'a> {
    /// Why an incremental run is not enough, if it is not. `history` rows are no fault.
    pub(super) async fn beyond_a_run(
        &self,
        incremental: Incremental<'_, 'a>,
        history: i64,
    ) -> Result<Option<String>> {
        let why = match () {
            () if incremental.changes_columns() => "its columns change",
            // A merge updates each copy, and removes none.
            () if self.has_duplicates(incremental.model).await? => {
                "it holds duplicates that no incremental run removes"
            }
            () if incremental.next.refresh == Refresh::Batches => {
                "dbt decides which batches its next run replaces"
            }
            () => return self.shortfall(incremental, history).await,
        };
        Ok(Some(why.to_owned()))
    }

    async fn has_duplicates(&self, model: &Asset) -> Result<bool> {
        let (case, failing) = (self.case, self.case.failing(CheckKind::Unique));
        let failing = failing.iter().filter(|(table, _)| table.id == model.id);
        // Counted afresh, since a pipeline may have mended the table after its last check.
        for key in failing.map(|(_, check)| &check.columns).chain(case.keys(model).next()) {
            if self.count_today(&case.duplicates_sql(&case.table(model), key)).await? > Some(0) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A full refresh would recover skipped rows whatever the filter, so the filter is tried by
    /// itself: over a table that still lacks them, it must read rows that the old one does not.
    pub(super) async fn check_catching_up(
        &mut self,
        incremental: Incremental<'_, 'a>,
    ) -> Result<()> {
        let (Incremental { model, full, next, .. }, columns) =
            (incremental, incremental.table.rebuilt_columns);
        let case = self.case;
        let Some(key) = case.keys(model).next() else { return Ok(()) };
        let old = case.bench()?.compile(&[], &[model], Build::Incremental, case.job).await?;
        let shared = Comparable::of(case.dialect(), model, case.columns(model), columns);
        let same_key =
            key.iter().map(|name| format!("lacking.{0} = mended.{0}", case.dialect().spell(name)));
        let mut unmended = self.future.clone();
        let rows = format!(
            "with mended as {},\nlacking as ({})\nselect * from mended where not exists (select 1 from lacking where {})",
            bracketed(full),
            shared.lacking("mended", &case.table(model)),
            same_key.collect::<Vec<_>>().join(" and ")
        );
        unmended.rebuild(model, &rows);
        let [new, old] =
            [&next.sql, &old[&model.id].sql].map(|sql| format!("{} as run", bracketed(sql)));
        if self.count_today(&unmended.ask(&count_of(&shared.lacking(&new, &old)))).await? == Some(0)
        {
            self.fail(format!(
                "{} would go on skipping such rows: its filter reads no more than before.",
                model.name
            ));
        }
        Ok(())
    }

    /// How the table would differ from a full build after one incremental run.
    async fn shortfall(
        &self,
        incremental: Incremental<'_, 'a>,
        history: i64,
    ) -> Result<Option<String>> {
        let (case, Incremental { model, full, .. }) = (self.case, incremental);
        let columns = incremental.table.rebuilt_columns;
        let shared = Comparable::of(case.dialect(), model, case.columns(model), columns);
        let sql = format!(
            "with rebuilt as {},\nafter_run as {}\nselect ({}), ({})",
            bracketed(full),
            bracketed(&incremental.next_run().outcome()),
            count_of(&shared.lacking("rebuilt", "after_run")),
            count_of(&shared.lacking("after_run", "rebuilt")),
        );
        let row = match case.row(&self.future.ask(&sql)).await {
            Err(error) if error.code == Code::QueryFailed => {
                return Ok(Some("its next run cannot read the table as it is".to_owned()));
            }
            row => row?,
        };
        Ok(match (row.count(0), row.count(1) - history) {
            (0, ..=0) => None,
            (0, wrong) => Some(format!(
                "an incremental run would leave {} in it that should go",
                words::count(wrong, "row")
            )),
            (missing, _) => Some(format!(
                "an incremental run would leave {} missing or out of date",
                words::count(missing, "row")
            )),
        })
    }

    /// A run over the mended table, with nothing new upstream, must leave it as it is.
    pub(super) async fn check_soundness(&mut self, incremental: Incremental<'_, 'a>) -> Result<()> {
        let (case, Incremental { model, next, .. }) = (self.case, incremental);
        let columns = incremental.table.rebuilt_columns;
        let shared = Comparable::of(case.dialect(), model, columns, columns);
        let replaced = NextRun { columns, ..incremental.next_run() }.replaces();
        let replaced = replaced.as_deref().unwrap_or("false");
        let sql = format!(
            "with next_run as {},\nreplaced as (select * from {} as held where {replaced})\nselect ({}), ({})",
            bracketed(&next.sql),
            case.table(model),
            count_of(&shared.lacking("next_run", "replaced")),
            count_of(&shared.lacking("replaced", "next_run")),
        );
        let row = case.row(&self.future.ask(&sql)).await?;
        let wrong = row.count(0).max(row.count(1));
        if wrong > 0 {
            let rows = words::count(wrong, "row");
            self.fail(format!(
                "The run after the fix would double or spoil {rows} of {}.",
                model.name
            ));
        }
        Ok(())
    }
}
