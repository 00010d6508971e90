//! Plays an incremental model's next run, to tell whether it is enough and whether it is sound.

use countersign_base::{Code, Result, words};
use countersign_dbt::Refresh;

use super::{DryRun, method::Incremental};
use crate::{
    compare::{Comparable, bracketed, count_of},
    next_run::NextRun,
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

impl<'a> DryRun<'_, 'a> {
    /// Why an incremental run is not enough, if it is not. `history` rows are no fault.
    pub(super) async fn beyond_a_run(
        &self,
        incremental: Incremental<'_, 'a>,
        history: i64,
    ) -> Result<Option<String>> {
        let why = match () {
            () if incremental.changes_columns() => "its columns change",
            // A merge updates each copy, and removes none.
            () if self.today.get(&incremental.model.id).is_some_and(|it| it.surplus > Some(0)) => {
                "it holds duplicates that no incremental run removes"
            }
            () if incremental.next.refresh == Refresh::Batches => {
                "dbt decides which batches its next run replaces"
            }
            () => return self.shortfall(incremental, history).await,
        };
        Ok(Some(why.to_owned()))
    }

    /// How the table would differ from a full build after one incremental run.
    async fn shortfall(
        &self,
        incremental: Incremental<'_, 'a>,
        history: i64,
    ) -> Result<Option<String>> {
        let (investigation, Incremental { model, full, .. }) = (self.investigation, incremental);
        let columns = incremental.table.rebuilt_columns;
        let shared = Comparable::of(investigation, model, investigation.columns(model), columns);
        let sql = format!(
            "with rebuilt as {},\nafter_run as {}\nselect ({}), ({})",
            bracketed(full),
            bracketed(&incremental.next_run().outcome()),
            count_of(&shared.lacking("rebuilt", "after_run")),
            count_of(&shared.lacking("after_run", "rebuilt")),
        );
        let row = match investigation.row(&self.overlay.ask(&sql)).await {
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

    /// A run over the fixed table, with nothing new upstream, must leave it as it is.
    pub(super) async fn check_soundness(&mut self, incremental: Incremental<'_, 'a>) -> Result<()> {
        let (investigation, Incremental { model, next, .. }) = (self.investigation, incremental);
        let columns = incremental.table.rebuilt_columns;
        let shared = Comparable::of(investigation, model, columns, columns);
        let replaced = NextRun { columns, ..incremental.next_run() }.replaces();
        let replaced = replaced.as_deref().unwrap_or("false");
        let sql = format!(
            "with next_run as {},\nreplaced as (select * from {} as held where {replaced})\nselect ({}), ({})",
            bracketed(&next.sql),
            investigation.table(model),
            count_of(&shared.lacking("next_run", "replaced")),
            count_of(&shared.lacking("replaced", "next_run")),
        );
        let row = investigation.row(&self.overlay.ask(&sql)).await?;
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
