//! Plays an incremental model's next run, to tell whether it is enough and whether it is sound.

use countersign_base::{Code, Result, words};
use countersign_connectors::{dbt::Compiled, warehouse::ColumnShape};
use countersign_detect::CheckKind;
use countersign_graph::Asset;

use super::Stage;
use crate::{
    compare::{Comparable, bracketed, count_of, have_same_columns},
    workbench::Build,
};

impl<'a> Stage<'_, 'a> {
    /// Rebuilds the model's stand-in, and says why it needs a full refresh if it does.
    pub(super) async fn run_incremental(
        &mut self,
        model: &'a Asset,
        full: &str,
        next: &Compiled,
        is_edited: bool,
    ) -> Result<Option<String>> {
        let case = self.case;
        let columns = case.warehouse.describe_query(&self.future.ask(full)).await?;
        let today = case.columns(model);
        // dbt leaves a new column out of an incremental run. That matters only where the fix needs it.
        let are_kept = today.iter().all(|old| columns.iter().any(|new| new.name == old.name));
        let history = self.history(model, full).await?;
        let full_refresh = match () {
            () if today.is_empty() => Some("it does not exist yet".to_owned()),
            () if !are_kept || (is_edited && !have_same_columns(today, &columns)) => {
                Some("its columns change".to_owned())
            }
            // A merge updates each copy, and removes none.
            () if self.has_duplicates(model).await? => {
                Some("it holds duplicates, which no incremental run removes".to_owned())
            }
            () => self.shortfall(model, full, next, &columns, history).await?,
        };
        if let Some(why) = full_refresh.as_ref().filter(|_| next.refuses_full_refresh) {
            self.fail(format!(
                "{} needs a full refresh, which its config forbids: {why}.",
                model.name
            ));
        }
        if self.must_catch_up == Some(&model.id) {
            self.check_catching_up(model, full, next, &columns).await?;
        }
        match &full_refresh {
            None if history > 0 => self.future.rebuild(model, &self.after_next_run(model, next)),
            _ => self.future.rebuild(model, full),
        }
        if full_refresh.is_some() && history > 0 {
            let rows = words::count(history, "row");
            self.object_to_loss(format!(
                "{} needs a full refresh, which would lose {rows} that its sources no longer have.",
                model.name
            ));
        }
        if is_edited {
            self.check_soundness(model, next, &columns).await?;
        }
        Ok(full_refresh)
    }

    async fn has_duplicates(&self, model: &Asset) -> Result<bool> {
        let Some(key) = self.case.keys(model).next() else { return Ok(false) };
        let is_failing =
            self.case.failing(CheckKind::Unique).iter().any(|(table, _)| table.id == model.id);
        let surplus =
            self.count_today(&self.case.duplicates_sql(&self.case.table(model), key)).await?;
        Ok(is_failing || surplus > Some(0))
    }

    /// A full refresh would recover skipped rows whatever the filter, so the filter is tried by
    /// itself: over a table that still lacks them, it must read rows that the old one does not.
    async fn check_catching_up(
        &mut self,
        model: &'a Asset,
        full: &str,
        next: &Compiled,
        columns: &[ColumnShape],
    ) -> Result<()> {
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

    /// How many of the model's rows are older than any that a full build has.
    async fn history(&self, model: &Asset, full: &str) -> Result<i64> {
        let Some(time) = self.case.event_column(model) else { return Ok(0) };
        let time = self.case.dialect().spell(&time);
        let oldest = format!("select min({time}) from {} as rebuilt", bracketed(full));
        let sql =
            format!("select count(*) from {} where {time} < ({oldest})", self.case.table(model));
        Ok(self.count_today(&self.future.ask(&sql)).await?.unwrap_or_default())
    }

    /// How the table would differ from a full build after one incremental run.
    async fn shortfall(
        &self,
        model: &Asset,
        full: &str,
        next: &Compiled,
        columns: &[ColumnShape],
        history: i64,
    ) -> Result<Option<String>> {
        let case = self.case;
        if model.dbt.as_ref().is_some_and(|dbt| {
            matches!(dbt.incremental_strategy.as_deref(), Some("microbatch" | "insert_overwrite"))
        }) {
            return Ok(Some("dbt decides which batches its next run replaces".to_owned()));
        }
        let shared = Comparable::of(case.dialect(), model, case.columns(model), columns);
        let sql = format!(
            "with rebuilt as {},\nafter_run as {}\nselect ({}), ({})",
            bracketed(full),
            bracketed(&self.after_next_run(model, next)),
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

    fn after_next_run(&self, model: &Asset, next: &Compiled) -> String {
        let case = self.case;
        let names: Vec<String> =
            case.columns(model).iter().map(|column| column.name.clone()).collect();
        let (list, table) = (case.dialect().list(&names), case.table(model));
        let kept = match next.replaces_by.is_empty() {
            true => String::new(),
            false => format!(
                " where not exists (select 1 from next_run where {})",
                self.same_key(model, next, "held")
            ),
        };
        format!(
            "with next_run as {}\nselect {list} from {table} as held{kept}\nunion all\nselect {list} from next_run",
            bracketed(&next.sql)
        )
    }

    fn same_key(&self, model: &Asset, next: &Compiled, other: &str) -> String {
        let equal = |name: &String| {
            let name = self
                .case
                .dialect()
                .spell(self.case.column(model, name).map_or(name, |column| &column.name));
            format!("next_run.{name} = {other}.{name}")
        };
        next.replaces_by.iter().map(equal).collect::<Vec<_>>().join(" and ")
    }

    /// A run over the mended table, with nothing new upstream, must leave it as it is.
    async fn check_soundness(
        &mut self,
        model: &Asset,
        next: &Compiled,
        columns: &[ColumnShape],
    ) -> Result<()> {
        let case = self.case;
        let shared = Comparable::of(case.dialect(), model, columns, columns);
        let replaced = match next.replaces_by.is_empty() {
            true => "false".to_owned(),
            false => format!(
                "exists (select 1 from next_run where {})",
                self.same_key(model, next, "held")
            ),
        };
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
