//! Has an incremental model replace a row that it reads again, instead of adding it.

use countersign_base::{Result, words};
use countersign_dbt::Refresh;
use countersign_graph::Asset;
use countersign_sql::{Dialect, template::Select};

use super::{
    draft::{Draft, cannot_edit},
    jinja::configure,
};
use crate::Investigation;

/// The columns by which the model's incremental runs replace rows today.
pub(super) fn replaces_by(model: &Asset) -> &[String] {
    let dbt =
        model.dbt.as_ref().filter(|dbt| dbt.incremental_strategy.as_deref() != Some("append"));
    dbt.map_or(&[], |dbt| &dbt.unique_key)
}

pub(super) fn appends(model: &Asset) -> bool {
    replaces_by(model).is_empty() && batch_strategy(model).is_none()
}

/// A strategy that replaces whole batches or partitions, or one of the team's own. No fix changes it.
pub(super) fn batch_strategy(model: &Asset) -> Option<&str> {
    let strategy = model.dbt.as_ref()?.incremental_strategy.as_deref();
    strategy.filter(|_| Refresh::of("incremental", strategy) == Refresh::Batches)
}

impl Investigation<'_> {
    pub(super) async fn has_nulls(&self, table: &Asset, columns: &[String]) -> Result<bool> {
        let counted = self.learned_states.get(&table.id).filter(|learned| learned.is_whole());
        let nulls = columns.iter().map(|name| counted?.latest.nulls.get(name).copied());
        if let Some(nulls) = nulls.sum::<Option<i64>>() {
            return Ok(nulls > 0);
        }
        let is_null: Vec<_> = columns
            .iter()
            .map(|column| format!("{} is null", self.dialect().quote_ident(column)))
            .collect();
        let sql =
            format!("select count(*) from {} where {}", self.table(table), is_null.join(" or "));
        Ok(self.count(&sql).await? > 0)
    }

    /// Merges on `key` or on another key of the model. A null never matches in a merge, so the
    /// key must have none.
    pub(super) async fn merge(
        &self,
        draft: &mut Draft<'_>,
        model: &Asset,
        key: &[String],
    ) -> Result<()> {
        let today = replaces_by(model);
        if !today.is_empty() && !self.has_nulls(model, today).await? {
            return Ok(());
        }
        let mut chosen = None;
        for key in std::iter::once(key).chain(self.keys(model).map(Vec::as_slice)) {
            if !self.has_nulls(model, key).await? {
                chosen = Some(key.to_vec());
                break;
            }
        }
        let key = match chosen {
            Some(key) => key,
            None if key.len() > 1 => vec![self.add_surrogate(draft, model, key)?],
            None => {
                return Err(cannot_edit(
                    model,
                    &format!("its key {} has nulls, which no merge matches", key.concat()),
                ));
            }
        };
        let keeps_strategy = model
            .dbt
            .as_ref()
            .is_some_and(|dbt| dbt.incremental_strategy.as_deref() == Some("delete+insert"));
        let strategy =
            if keeps_strategy || !self.can_merge().await? { "delete+insert" } else { "merge" };
        self.set_strategy(draft, model, strategy, &key)?;
        let step = format!(
            "{} merges on {}, so a row that is read again replaces itself.",
            model.name,
            words::list(&key)
        );
        draft.steps.push(step);
        Ok(())
    }

    pub(super) fn set_strategy(
        &self,
        draft: &mut Draft<'_>,
        model: &Asset,
        strategy: &str,
        key: &[String],
    ) -> Result<()> {
        if let Some(own) = batch_strategy(model) {
            return Err(cannot_edit(model, &format!("that would take its `{own}` strategy away")));
        }
        let key = key.iter().map(|column| self.dialect().quote_ident(column)).collect();
        draft.edit(model, |editor| {
            configure(
                editor,
                &[("incremental_strategy", vec![strategy.to_owned()]), ("unique_key", key)],
            );
            Ok(())
        })
    }

    async fn can_merge(&self) -> Result<bool> {
        let first_with_merge = match self.dialect() {
            Dialect::Postgres => vec![15],
            Dialect::DuckDb => vec![1, 4],
            _ => return Ok(true),
        };
        let row = self.row("select version()").await?;
        let numbers = row.text(0).unwrap_or_default().split(|c: char| !c.is_ascii_digit());
        let version: Vec<u32> = numbers.filter_map(|number| number.parse().ok()).take(2).collect();
        Ok(version >= first_with_merge)
    }

    fn add_surrogate(
        &self,
        draft: &mut Draft<'_>,
        model: &Asset,
        key: &[String],
    ) -> Result<String> {
        // It is written without quotes, and `unique_key` must name it as it is then filed.
        let name = self.dialect().fold("merge_key", false);
        draft.edit(model, |editor| {
            let code = editor.code;
            for select in code.selects().iter().filter(|select| select.open.is_none()) {
                let value = |column: &String| {
                    value_of(code, select, column)
                        .unwrap_or_else(|| self.dialect().quote_ident(column))
                };
                let digest = self.dialect().fingerprint(&Vec::from_iter(key.iter().map(value)));
                let last = select
                    .items
                    .last()
                    .ok_or_else(|| cannot_edit(model, "its select list is not written out"))?;
                editor.append_item(&last.span, &format!("{digest} as {name}"));
            }
            Ok(())
        })?;
        let step = format!(
            "{} gains {name}, made of {}, since those can be null.",
            model.name,
            words::list(key)
        );
        draft.steps.push(step);
        Ok(name)
    }
}

fn value_of(
    code: &countersign_sql::template::Template,
    select: &Select,
    column: &str,
) -> Option<String> {
    let is_it = |name: usize| code.name(name).is_some_and(|name| name.eq_ignore_ascii_case(column));
    select
        .items
        .iter()
        .find(|item| item.name.is_some_and(is_it))
        .map(|item| code.slice(&item.value).to_owned())
}
