//! Has an incremental model load late rows.

use countersign_base::{Result, words};
use countersign_graph::Asset;
use countersign_sql::{Dialect, template::Template};

use super::{
    columns::{InScope, Wanted},
    draft::{Draft, cannot_edit},
    filters::{Filter, filters, widen_guards, write_out},
    merge::{batch_strategy, replaces_by},
};
use crate::{Case, diagnose::Stamps};

const LOOKBACK_DAYS: u32 = 3;
const UNITS: [&str; 7] = ["year", "quarter", "month", "week", "day", "hour", "minute"];

/// What the new filter compares a row's stamp with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// The newest stamp in the model, which gains the column if it lacks it.
    Stamp,
    /// The newest event in the model. No row is loaded before its event, so this is early enough.
    Event,
}

impl<'a> Case<'a> {
    /// Filters by when rows arrived or changed, in place of when they happened.
    pub(super) async fn filter_by_stamp(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        stamps: &Stamps<'a>,
        mark: Mark,
    ) -> Result<()> {
        let wanted: Vec<_> = stamps
            .columns
            .iter()
            .map(|column| Wanted { case: self, table: stamps.table, column })
            .collect();
        let (select, picks_keys) = self.find_filter(draft, model, wanted[0]).await?;
        let mut tests = Vec::new();
        for stamp in &wanted {
            let found = in_scope(draft, model, select, *stamp)?;
            let newest = match mark {
                Mark::Stamp => stamp.export(draft, model)?,
                Mark::Event => self.dialect().spell(
                    &self
                        .event_column(model)
                        .ok_or_else(|| cannot_edit(model, "it has no time column"))?,
                ),
            };
            let since = self.dialect().days_before(&format!("max({newest})"), LOOKBACK_DAYS);
            tests.push((found, format!(">= (select {since} from {{{{ this }}}})")));
        }
        let is_new = |name: fn(&InScope) -> String| {
            let tests: Vec<_> =
                tests.iter().map(|(found, test)| format!("{} {test}", name(found))).collect();
            if tests.len() == 1 {
                tests.concat()
            } else {
                format!("(\n\t{}\n)", tests.join("\n\tor "))
            }
        };
        let key = self
            .row_key(model)
            .await?
            .or_else(|| self.keys(model).next().filter(|_| picks_keys).cloned());
        let condition = match key {
            _ if picks_keys
                && !replaces_by(model).is_empty()
                && batch_strategy(model).is_none() =>
            {
                is_new(InScope::sql)
            }
            Some(key)
                if batch_strategy(model).is_none() && !self.replaces_groups(model).await? =>
            {
                self.merge(draft, model, &key).await?;
                is_new(InScope::sql)
            }
            _ => {
                self.whole_periods(
                    draft,
                    model,
                    select,
                    stamps.table,
                    &is_new(|found| found.name.clone()),
                )
                .await?
            }
        };
        let columns = words::list(&stamps.columns);
        replace_filter(
            draft,
            model,
            select,
            &condition,
            &format!("By {columns}, so that late rows load too."),
        )?;
        draft.steps.push(format!(
            "{} finds new rows by {columns}, looks back {LOOKBACK_DAYS} days, and copes with an empty table.",
            model.name
        ));
        Ok(())
    }

    /// For rows that show no sign of being late: loads every key that the model lacks.
    pub(super) async fn filter_by_absence(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        key: &[String],
    ) -> Result<()> {
        if let Some(strategy) = batch_strategy(model) {
            let why =
                format!("its `{strategy}` strategy needs whole partitions, and not single rows");
            return Err(cannot_edit(model, &why));
        }
        let origin = self.graph.stored_origins(model, key).into_iter().next();
        let (table, theirs) = origin.ok_or_else(|| {
            cannot_edit(model, "its key is computed, and nothing upstream says when a row arrived")
        })?;
        if self.has_nulls(table, &theirs).await? {
            return Err(cannot_edit(
                model,
                "its key has nulls, and nothing upstream says when a row arrived",
            ));
        }
        let wanted: Vec<_> =
            theirs.iter().map(|column| Wanted { case: self, table, column }).collect();
        let (select, _) = self.find_filter(draft, model, wanted[0]).await?;
        let found = wanted
            .iter()
            .map(|column| in_scope(draft, model, select, *column))
            .collect::<Result<Vec<_>>>()?;
        let join = |part: &dyn Fn(&InScope, String) -> String, separator: &str| {
            let parts =
                found.iter().zip(key).map(|(found, own)| part(found, self.dialect().spell(own)));
            parts.collect::<Vec<_>>().join(separator)
        };
        // Any other filter is about to go, and then its rows are read in every run.
        if filters(&Template::new(&draft.code(model)?)).len() > 1 {
            self.merge(draft, model, key).await?;
        }
        let condition = if replaces_by(model).is_empty() {
            let matches =
                join(&|found, own| format!("loaded.{own} = {}", found.qualified()), " and ");
            format!("not exists (select 1 from {{{{ this }}}} as loaded where {matches})")
        } else {
            // The old filter stays, as it brings updates. PostgreSQL plans `or not exists` badly.
            let text = draft.code(model)?;
            let code = Template::new(&text);
            let old: Vec<_> =
                filter_of(&code, model, select)?.conditions.iter().map(|c| code.slice(c)).collect();
            let keys = format!(
                "select {} from {} as {}",
                join(&|found, _| found.name.clone(), ", "),
                found[0].source,
                found[0].qualifier
            );
            let (except, loaded) = (self.dialect().except(), self.dialect().list(key));
            let missing = format!("({keys} {except} select {loaded} from {{{{ this }}}})");
            self.dialect().is_among(
                &Vec::from_iter(found.iter().map(InScope::sql)),
                &format!("\n\t{keys} where {}\n\tunion all\n\t{missing}\n", old.join(" and ")),
            )
        };
        replace_filter(
            draft,
            model,
            select,
            &condition,
            "Every row that is missing, however late it is.",
        )?;
        draft.steps.push(format!(
            "{} loads every {} that it lacks, however late.",
            model.name,
            words::list(key)
        ));
        draft.cautions.push(format!(
            "Each run of {} compares all its keys, since no column says when a row became ready.",
            model.name
        ));
        Ok(())
    }

    /// Whether the model's filter goes by the stamp already.
    pub(super) fn follows_stamp(
        &self,
        draft: &Draft,
        model: &Asset,
        stamps: &Stamps<'a>,
    ) -> Result<bool> {
        let wanted = Wanted { case: self, table: stamps.table, column: &stamps.columns[0] };
        let names: Vec<_> = self
            .graph
            .parents(&model.id)
            .into_iter()
            .filter_map(|parent| wanted.carried_by(parent))
            .collect();
        let text = draft.code(model)?;
        let code = Template::new(&text);
        let is_stamp =
            |at: usize| names.iter().any(|name| code.tokens[at].text.eq_ignore_ascii_case(name));
        let filters = filters(&code);
        Ok(!filters.is_empty()
            && filters.iter().all(|f| f.conditions.iter().any(|c| code.top_level(c).any(is_stamp))))
    }

    /// The filtered select that reads the wanted column's table, and whether it only picks keys.
    async fn find_filter(
        &self,
        draft: &mut Draft<'_>,
        model: &Asset,
        wanted: Wanted<'_>,
    ) -> Result<(usize, bool)> {
        if model
            .dbt
            .as_ref()
            .is_some_and(|dbt| dbt.incremental_strategy.as_deref() == Some("microbatch"))
        {
            return Err(cannot_edit(
                model,
                "dbt filters its batches by event time. Raise its `lookback`, or rerun the days with --event-time-start",
            ));
        }
        draft.edit(model, |editor| {
            widen_guards(editor);
            Ok(())
        })?;
        if filters(&Template::new(&draft.code(model)?)).is_empty() {
            let (full, next) = self.bench()?.compile_both(&[], &[model], self.job).await?;
            draft.edit(model, |editor| {
                write_out(editor, &full[&model.id].sql, &next[&model.id].sql)
                    .ok_or_else(|| no_filter(model))
            })?;
        }
        let text = draft.code(model)?;
        let code = Template::new(&text);
        let (selects, mut filters) = (code.selects(), filters(&code));
        filters.sort_by_key(|filter| (!filter.picks_keys, selects[filter.select].collapses_rows));
        for filter in filters {
            if wanted.provide(draft, model, filter.select)?.is_some() {
                return Ok((filter.select, filter.picks_keys));
            }
        }
        Err(no_filter(model))
    }

    /// The model deletes and inserts by something coarser than a row, such as a day.
    async fn replaces_groups(&self, model: &Asset) -> Result<bool> {
        let key = replaces_by(model);
        let is_time =
            |name: &String| self.column(model, name).is_some_and(|column| column.class.is_time());
        Ok(key.iter().any(is_time)
            && self.count(&self.duplicates_sql(&self.table(model), key)).await? > 0
            && !self.has_nulls(model, key).await?)
    }

    /// A total is right only when all its rows are read, so the run starts at the first period that has a new one.
    async fn whole_periods(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        select: usize,
        table: &Asset,
        is_new: &str,
    ) -> Result<String> {
        // A run that read only part of a partition would overwrite the whole of it.
        if let Some(strategy) = batch_strategy(model) {
            let why = format!(
                "its `{strategy}` strategy needs whole partitions, so widen its filter by those"
            );
            return Err(cannot_edit(model, &why));
        }
        let no_period = || cannot_edit(model, "it adds rows up, but not by a period of time");
        let (period, event) =
            self.event_column(model).zip(self.event_column(table)).ok_or_else(no_period)?;
        let dialect = self.dialect();
        let own = dialect.wall_clock(&dialect.spell(&period), None);
        let fits = UNITS
            .map(|unit| dialect.count_if(&format!("{} <> {own}", dialect.truncate(unit, &own))));
        let misfits =
            self.row(&format!("select {} from {}", fits.join(", "), self.table(model))).await?;
        let (unit, _) = UNITS
            .iter()
            .zip(0..)
            .find(|(_, index)| misfits.count(*index) == 0)
            .ok_or_else(no_period)?;
        let today = replaces_by(model);
        if today.is_empty() || self.has_nulls(model, today).await? {
            if dialect == Dialect::BigQuery {
                let why = "it adds rows up without a key. Give it `insert_overwrite` by its period";
                return Err(cannot_edit(model, why));
            }
            self.set_strategy(draft, model, "delete+insert", std::slice::from_ref(&period))?;
        }
        draft.steps.push(format!(
            "{} rebuilds each {unit} from the first that has a new row.",
            model.name
        ));
        let event = in_scope(draft, model, select, Wanted { case: self, table, column: &event })?;
        Ok(format!(
            "{} >= (\n\tselect {} from {}\n\twhere {}\n)",
            event.sql(),
            dialect.truncate(unit, &format!("min({})", event.name)),
            event.source,
            is_new.replace('\n', "\n\t")
        ))
    }
}

fn in_scope(draft: &mut Draft, model: &Asset, select: usize, wanted: Wanted) -> Result<InScope> {
    wanted.provide(draft, model, select)?.ok_or_else(|| no_filter(model))
}

fn no_filter(model: &Asset) -> countersign_base::Error {
    cannot_edit(model, "the condition that limits its incremental runs could not be found")
}

fn filter_of(code: &Template, model: &Asset, select: usize) -> Result<Filter> {
    filters(code).into_iter().find(|filter| filter.select == select).ok_or_else(|| no_filter(model))
}

/// Any other filter would hold back what belongs to a late row, so it goes.
fn replace_filter(
    draft: &mut Draft,
    model: &Asset,
    select: usize,
    condition: &str,
    why: &str,
) -> Result<()> {
    let removed = draft.edit(model, |editor| {
        let ours = filter_of(editor.code, model, select)?;
        ours.replace(editor, condition, why);
        let others: Vec<_> = filters(editor.code)
            .into_iter()
            .filter(|other| other.select != select && !other.picks_keys)
            .collect();
        others.iter().for_each(|other| other.remove(editor));
        Ok(others.len())
    })?;
    if removed > 0 {
        let filters = words::count(removed, "other filter");
        draft.cautions.push(format!(
            "{} loses {filters} that would hold late rows back, so its runs read more.",
            model.name
        ));
    }
    Ok(())
}
