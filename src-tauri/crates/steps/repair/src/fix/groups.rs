//! Filters for models whose rows depend on each other: totals, and window functions. Such a row is
//! right only when its whole group is read again.

use countersign_base::{Error, Result};
use countersign_graph::Asset;
use countersign_sql::{Dialect, template::Template};

use super::{
    columns::Wanted,
    draft::{Draft, cannot_edit},
    merge::{batch_strategy, replaces_by},
    watermark::in_scope,
};
use crate::{Investigation, investigation::code_of};

const UNITS: [&str; 7] = ["year", "quarter", "month", "week", "day", "hour", "minute"];

/// The column of a table upstream that says whose rows belong together, such as a customer's id.
pub(super) type Entity<'a> = (&'a Asset, String);

impl<'a> Investigation<'a> {
    /// What the model's window functions all partition by, unless they only pick among a row's copies.
    pub(super) fn entity_of_windows(&self, model: &'a Asset) -> Option<Entity<'a>> {
        let code = code_of(model);
        let mut partitions = partitions(&code);
        let is_key = |names: &[&str]| {
            self.keys(model).any(|key| {
                key.iter().all(|it| names.iter().any(|name| name.eq_ignore_ascii_case(it)))
            })
        };
        partitions.retain(|names| !is_key(names));
        let shared = partitions
            .first()?
            .iter()
            .filter(|name| partitions.iter().all(|all| all.contains(name)));
        shared.copied().find_map(|name| self.in_a_parent(model, name))
    }

    /// What a model adds up by, if that is no period of time.
    pub(super) fn entity_of_totals(&self, model: &'a Asset) -> Option<Entity<'a>> {
        let key = self
            .keys(model)
            .next()
            .filter(|_| code_of(model).selects().iter().any(|it| it.collapses_rows))?;
        let has_period =
            key.iter().any(|name| self.column(model, name).is_some_and(|it| it.class.is_time()));
        key.iter().filter(|_| !has_period).find_map(|name| self.in_a_parent(model, name))
    }

    fn in_a_parent(&self, model: &Asset, name: &str) -> Option<Entity<'a>> {
        let copied = self.graph.origins(model, &[name.to_owned()]).into_iter().next();
        let namesake = || {
            self.graph
                .parents(&model.id)
                .into_iter()
                .find_map(|it| Some((it, it.column(name)?.name.clone())))
        };
        copied.map(|(parent, names)| (parent, names.concat())).or_else(namesake)
    }

    /// `is_new` is a condition on `source`, which is as the model writes it.
    pub(super) fn whole_entities(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        select: usize,
        (table, column): &Entity<'a>,
        (source, is_new): (&str, &str),
    ) -> Result<String> {
        let entity = in_scope(draft, model, select, Wanted { investigation: self, table, column })?;
        if entity.source != source {
            return Err(apart(model));
        }
        draft.steps.push(format!(
            "{} reads all rows again of each {} that has a new one.",
            model.name, entity.name
        ));
        Ok(format!(
            "{} in (\n\tselect {} from {source}\n\twhere {}\n)",
            entity.sql(),
            entity.name,
            is_new.replace('\n', "\n\t")
        ))
    }

    /// The model deletes and inserts by something coarser than a row, such as a day.
    pub(super) async fn replaces_groups(&self, model: &Asset) -> Result<bool> {
        let key = replaces_by(model);
        let is_time =
            |name: &String| self.column(model, name).is_some_and(|column| column.class.is_time());
        Ok(key.iter().any(is_time)
            && self.count(&self.duplicates_sql(&self.table(model), key)).await? > 0
            && !self.has_nulls(model, key).await?)
    }

    /// A total is right only when all its rows are read, so the run starts at the first period that has a new one.
    pub(super) async fn whole_periods(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        select: usize,
        (source, is_new): (&str, &str),
    ) -> Result<String> {
        // A run that read only part of a partition would overwrite the whole of it.
        if let Some(strategy) = batch_strategy(model) {
            let why = format!(
                "its `{strategy}` strategy needs whole partitions, so widen its filter by those"
            );
            return Err(cannot_edit(model, &why));
        }
        let no_period = || cannot_edit(model, "it adds rows up, but not by a period of time");
        let period = self.event_column(model).ok_or_else(no_period)?;
        let (table, event) = self.time_in_parent(model, &period).ok_or_else(no_period)?;
        let dialect = self.dialect();
        let own = dialect.wall_clock(&dialect.quote_ident(&period), None);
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
        let event =
            in_scope(draft, model, select, Wanted { investigation: self, table, column: &event })?;
        if event.source != source {
            return Err(apart(model));
        }
        Ok(format!(
            "{} >= (\n\tselect {} from {}\n\twhere {}\n)",
            event.sql(),
            dialect.truncate(unit, &format!("min({})", event.name)),
            event.source,
            is_new.replace('\n', "\n\t")
        ))
    }
}

fn apart(model: &Asset) -> Error {
    cannot_edit(model, "what it groups by comes from another table than its rows' load time")
}

/// The plain columns in each `partition by`.
fn partitions<'t>(code: &Template<'t>) -> Vec<Vec<&'t str>> {
    let starts = (0..code.tokens.len())
        .filter(|at| code.is(*at, "partition") && code.is(at + 1, "by") && code.follows(*at, "("));
    let columns = |start: usize| {
        let list = start + 2..code.closing(start - 1);
        let list = list.start
            ..code.top_level(&list).find(|at| code.is(*at, "order rows range")).unwrap_or(list.end);
        let plain =
            code.split(&list, ",").into_iter().filter(|part| code.dotted(part.start) == *part);
        plain.filter_map(|part| code.name(part.end - 1)).collect()
    };
    starts.map(columns).collect()
}
