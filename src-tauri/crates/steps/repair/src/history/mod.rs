//! The guard on history: a row may be replaced only if it can be made again.
//!
//! A row can be made again when the project's code, as it was before the change, gives that very
//! row from today's sources. Whatever else a table holds is history, whatever its columns are
//! called, and must still be there after the rerun.

mod holdings;
mod totals;
mod window;

use countersign_base::{Code, Error, Result, words};
use countersign_dbt::{Compiled, Refresh};
use countersign_graph::Asset;
use countersign_warehouses::ColumnShape;

use self::holdings::{Holdings, Source};
use crate::{
    FileChange, Investigation, Removal,
    compare::bracketed,
    compiler::{Build, Models},
    overlay::{Overlay, is_sql_model},
};

pub(crate) use self::window::Damage;

/// Follows a rerun model by model, parents first.
pub(crate) struct Guard<'c, 'a> {
    investigation: &'c Investigation<'a>,
    reversed: Vec<FileChange>,
    /// The full builds without the change. Empty when that code does not compile.
    old: Models,
    /// The old code over what the incremental models hold today.
    today: Overlay<'a>,
    /// The old code all the way from the sources.
    afresh: Overlay<'a>,
    /// The models so far that keep rows, and those whose rows no query can foretell.
    keepers: Vec<&'a Asset>,
    unforeseen: Vec<&'a Asset>,
    removals: Vec<Removal>,
}

/// One table's rows, with all that could make them again.
pub(crate) struct Held<'g> {
    investigation: &'g Investigation<'g>,
    model: &'g Asset,
    holdings: Holdings,
}

impl<'c, 'a> Guard<'c, 'a> {
    pub async fn new(
        investigation: &'c Investigation<'a>,
        changes: &[FileChange],
        models: &[&'a Asset],
    ) -> Result<Self> {
        let read = investigation.graph.with_ancestors(models.iter().map(|model| &model.id));
        investigation.ensure_sees_all_rows(&read).await?;
        let reversed: Vec<_> = changes.iter().map(FileChange::reversed).collect();
        let is_new = |model: &Asset| {
            changes.iter().any(|it| it.before.is_none() && model.path.as_ref() == Some(&it.path))
        };
        let known: Vec<_> = models.iter().copied().filter(|model| !is_new(model)).collect();
        let old = match investigation
            .compiler()?
            .compile(&reversed, &known, Build::Full, &investigation.job.quiet())
            .await
        {
            Err(error) if error.code == Code::DbtFailed => Models::new(),
            old => old?,
        };
        let (today, afresh) =
            (Overlay::new(investigation.dialect()), Overlay::new(investigation.dialect()));
        Ok(Self {
            investigation,
            reversed,
            old,
            today,
            afresh,
            keepers: Vec::new(),
            unforeseen: Vec::new(),
            removals: Vec::new(),
        })
    }

    /// Lets rows go that the source has deleted.
    pub fn allow<'r>(&mut self, removals: impl IntoIterator<Item = &'r Removal>) {
        self.removals.extend(removals.into_iter().cloned());
    }

    /// Whether the table may hold rows that its next ordinary run, without the change, would keep.
    pub fn keeps_rows(&self, model: &Asset) -> bool {
        if self.investigation.shape(model).is_none_or(|shape| shape.is_view) {
            return false;
        }
        let reads_itself = |old: &Compiled| old.relation.iter().any(|own| old.sql.contains(own));
        let dbt = model.dbt.as_ref().and_then(|dbt| dbt.materialized.as_deref());
        match self.old.get(&model.id) {
            Some(old) => old.refresh != Refresh::Whole || reads_itself(old),
            None => {
                Refresh::of(dbt.unwrap_or_default(), None) != Refresh::Whole
                    || self.reversed.iter().any(|it| model.path.as_ref() == Some(&it.path))
            }
        }
    }

    /// Whether even an ordinary run may replace all that the table has kept so far.
    pub fn is_replaced_by_a_run(&self, model: &Asset, new: &Compiled, is_edited: bool) -> bool {
        let is_changed =
            is_edited || self.old.get(&model.id).is_none_or(|old| old.refresh != new.refresh);
        self.keeps_rows(model) && is_changed && !new.is_incremental()
    }

    pub fn old_build(&self, model: &Asset) -> Option<String> {
        self.old.get(&model.id).filter(|_| is_sql_model(model)).map(full_build)
    }

    /// The columns that the model's query has without the change.
    pub async fn old_columns(&self, sql: &str) -> Result<Option<Vec<ColumnShape>>> {
        Ok(self.source(self.today.ask(sql)).await?.map(|source| source.columns))
    }

    /// The models so far, as full builds without the change.
    pub fn afresh(&self) -> &Overlay<'a> {
        &self.afresh
    }

    /// Moves on past a model.
    pub fn pass(&mut self, model: &'a Asset) {
        let (keeps_rows, old) = (self.keeps_rows(model), self.old_build(model));
        self.keepers.extend(keeps_rows.then_some(model));
        self.unforeseen.extend((!is_sql_model(model)).then_some(model));
        if let Some(old) = old {
            self.afresh.rebuild(model, &old);
            if !keeps_rows {
                self.today.rebuild(model, &old);
            }
        }
    }

    /// Refuses a table that is made from what Python is about to build, or by Python itself.
    pub fn ensure_foreseeable(&self, model: &Asset) -> Result<()> {
        let feeds = |python: &&&Asset| self.investigation.graph.feeds(&python.id, &model.id);
        let python = self.unforeseen.iter().find(feeds).copied();
        match python.or((!is_sql_model(model)).then_some(model)) {
            None => Ok(()),
            Some(python) => Err(at_risk(format!(
                "{} would have to be rebuilt, and no query can show that its rows would come back, \
                 since {} is a Python model.",
                model.name, python.name
            ))),
        }
    }

    /// The table, and how many of its rows are history that `after` lacks. `after` is a query by itself.
    pub async fn survey(
        &self,
        model: &'a Asset,
        after: &str,
        updates_rows: bool,
        masks: &[String],
    ) -> Result<(Held<'_>, i64)> {
        let mut held = self.held(model, updates_rows, &[]).await?;
        let mut lost = match held.lost_in(after).await {
            // The old code may be the fault, and then it vouches for nothing.
            Err(error) if error.code == Code::QueryFailed && !held.holdings.old.is_empty() => {
                held.holdings.old.clear();
                held.lost_in(after).await?
            }
            lost => lost?,
        };
        // This takes dbt another start, so it waits until it can matter.
        if lost > 0
            && let Some(reloaded) = self.reloaded(model, &held.holdings.key).await?
        {
            held.holdings.reloaded = Some(reloaded);
            lost = held.lost_in(after).await?;
        }
        if let Some(removal) =
            self.removals.iter().find(|it| it.asset == model.id).filter(|_| lost > 0)
        {
            held.holdings.removable =
                held.holdings.alias(&removal.column).map(|it| format!("{it} >= {}", removal.from));
            let history = held.lost_in(after).await?;
            if lost - history > removal.rows {
                return Err(would_lose(model, lost - history - removal.rows));
            }
            lost = history;
        }
        // A repair must go on seeing which rows differ in the masked columns, so `held` keeps them.
        if !masks.is_empty() && (lost > 0 || self.key_of(model).is_empty()) {
            let mut unmasked = self.held(model, updates_rows, masks).await?;
            unmasked.holdings.reloaded = held.holdings.reloaded.clone();
            unmasked.holdings.old.truncate(held.holdings.old.len());
            lost = unmasked.lost_in(after).await?;
        }
        Ok((held, lost))
    }

    async fn held(
        &self,
        model: &'a Asset,
        updates_rows: bool,
        masks: &[String],
    ) -> Result<Held<'_>> {
        let investigation = self.investigation;
        let mut old = Vec::new();
        if let Some(sql) = self.old_build(model) {
            old.extend(self.source(self.today.ask(&sql)).await?);
            // After a rerun that broke off, a parent may be fixed and this table not yet.
            if self.keepers.iter().any(|keeper| investigation.graph.feeds(&keeper.id, &model.id)) {
                old.extend(self.source(self.afresh.ask(&sql)).await?);
            }
        }
        let key = self.key_of(model);
        let is_compared = |it: &&ColumnShape| {
            let is_masked = masks.iter().any(|name| name.eq_ignore_ascii_case(&it.name));
            let is_replaceable = investigation.is_volatile(model, it) && !is_a_record(&it.name);
            key.contains(&it.name) || !(is_masked || is_replaceable)
        };
        let (columns, volatile): (Vec<_>, Vec<_>) =
            investigation.columns(model).iter().partition(is_compared);
        let totals = totals::of(investigation.graph, model, &columns, &key);
        let rest = columns.iter().map(|it| it.name.clone()).filter(|it| !totals.all.contains(it));
        let holdings = Holdings {
            dialect: investigation.dialect(),
            table: investigation.table(model),
            counts_copies: key.is_empty() && !masks.is_empty(),
            volatile: volatile.into_iter().filter(|_| key.is_empty()).cloned().collect(),
            key: if key.is_empty() && !totals.all.is_empty() { rest.collect() } else { key },
            columns: columns.into_iter().cloned().collect(),
            totals: totals.telling,
            reloaded: None,
            removable: None,
            updates_rows,
            old,
        };
        Ok(Held { investigation, model, holdings })
    }

    fn key_of(&self, model: &Asset) -> Vec<String> {
        let declared = self.old.get(&model.id).map(|old| &old.replaces_by);
        let spelt = |key: &Vec<String>| {
            let name = |name: &String| Some(self.investigation.column(model, name)?.name.clone());
            key.iter().map(name).collect::<Option<Vec<_>>>().filter(|key| !key.is_empty())
        };
        declared
            .into_iter()
            .chain(self.investigation.keys(model))
            .find_map(spelt)
            .unwrap_or_default()
    }

    /// The rows that the next ordinary run would load anyway, in place of those with their key.
    async fn reloaded(&self, model: &Asset, key: &[String]) -> Result<Option<Source>> {
        let merges = |old: &Compiled| {
            old.refresh == Refresh::Rows
                && old.replaces_by.len() == key.len()
                && old
                    .replaces_by
                    .iter()
                    .zip(key)
                    .all(|(one, other)| one.eq_ignore_ascii_case(other))
        };
        if key.is_empty() || !self.old.get(&model.id).is_some_and(merges) {
            return Ok(None);
        }
        let investigation = self.investigation;
        let next = investigation
            .compiler()?
            .compile(&self.reversed, &[model], Build::Incremental, investigation.job)
            .await?;
        self.source(self.today.ask(&next[&model.id].sql)).await
    }

    /// `None` for a query that the warehouse refuses.
    async fn source(&self, sql: String) -> Result<Option<Source>> {
        match self.investigation.warehouse.describe_query(&sql).await {
            Err(error) if error.code == Code::QueryFailed => Ok(None),
            columns => Ok(Some(Source { columns: columns?, sql })),
        }
    }
}

impl Held<'_> {
    /// How many rows of history `after` lacks.
    pub async fn lost_in(&self, after: &str) -> Result<i64> {
        self.investigation.count(&self.holdings.count_lost(&self.described(after).await?)).await
    }

    async fn described(&self, sql: &str) -> Result<Source> {
        Ok(Source {
            columns: self.investigation.warehouse.describe_query(sql).await?,
            sql: sql.to_owned(),
        })
    }
}

/// A column that is filled from the clock is mostly a stamp of the build. These say when something happened.
fn is_a_record(column: &str) -> bool {
    let marks = ["first", "seen", "since", "valid", "effective", "cohort"];
    words::of_name(column).iter().any(|word| marks.contains(&word.as_str()))
}

/// What a full refresh would build. A microbatch model loads nothing from before its `begin`.
pub(crate) fn full_build(model: &Compiled) -> String {
    let Some((time, begin)) = &model.begins else { return model.sql.clone() };
    let begin = begin.replace('T', " ").replace('\'', "");
    let begin = begin.trim_end_matches(" 00:00:00");
    format!("select * from {} as batches where {time} >= '{begin}'", bracketed(&model.sql))
}

pub(crate) fn would_lose(model: &Asset, rows: i64) -> Error {
    at_risk(format!(
        "The rerun would lose {} of {} that cannot be made again from its sources.",
        words::count(rows, "row"),
        model.name
    ))
}

pub(crate) fn at_risk(message: String) -> Error {
    let hint = "Propose the fix again, so that only the damaged rows are replaced.";
    Error::new(Code::HistoryAtRisk, message, hint)
}
