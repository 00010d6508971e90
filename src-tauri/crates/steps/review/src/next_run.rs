//! Whether the head's next ordinary run would fail on the tables that exist today.
//!
//! A full build shows none of this: an incremental model keeps its old columns.

use std::collections::HashMap;

use countersign_base::{Code, Result, words};
use countersign_dbt::Compiled;
use countersign_graph::{AssetId, AssetKind};
use countersign_repair::comparing::Overlay;
use countersign_warehouses::{ColumnShape, TypeClass, Warehouse};

use super::{Comparison, columns::is_read_alike, measure::Measured};

impl Comparison<'_> {
    pub(super) async fn next_run_failures(
        &self,
        warehouse: &dyn Warehouse,
        measured: &Measured,
        unknown: &mut Vec<String>,
    ) -> Result<HashMap<AssetId, String>> {
        let mut failures = HashMap::new();
        let next = match self.next_runs {
            Ok(next) if next.is_empty() => return Ok(failures),
            Ok(next) => next,
            Err(error) => {
                unknown
                    .push(format!("The next ordinary run could not be played. {}", error.message));
                return Ok(failures);
            }
        };
        let (dialect, mut overlay) = (warehouse.dialect(), Overlay::new(warehouse.dialect()));
        for model in self
            .head
            .graph
            .with_descendants(self.head.compiled.keys())
            .into_iter()
            .filter(|it| it.kind == AssetKind::Model)
        {
            let (Some(relation), Some(Ok(built))) =
                (&model.relation, measured.after.get(&model.id))
            else {
                continue;
            };
            let next = next.get(&model.id).filter(|it| it.is_incremental());
            let table = match next {
                Some(_) => {
                    warehouse.describe(std::slice::from_ref(relation)).await?.pop().flatten()
                }
                None => None,
            };
            let kept = next.zip(table.filter(|table| !table.is_view));
            let full = &self.head.compiled[&model.id].sql;
            let sql = kept.as_ref().map_or(full, |(next, _)| &next.sql);
            let failure = match warehouse.describe_query(&overlay.ask(sql)).await {
                Err(error) if error.code == Code::QueryFailed => Some(error.message),
                Err(error) => return Err(error),
                Ok(_) => kept
                    .as_ref()
                    .and_then(|(next, table)| misfit(next, &table.columns, &built.columns)),
            };
            match (&kept, &failure) {
                // dbt leaves its new columns out, so those that read it do not get them.
                (Some((next, table)), None) if next.on_schema_change == "ignore" => {
                    let list = dialect
                        .list(&Vec::from_iter(table.columns.iter().map(|it| it.name.clone())));
                    overlay.rebuild(
                        model,
                        &format!("select {list} from {}", dialect.relation(relation)),
                    );
                }
                _ => overlay.rebuild(model, full),
            }
            let hint = match kept {
                Some(_) => "It needs a full refresh, or another `on_schema_change`.",
                None => {
                    "An incremental model that it reads needs a full refresh, or another `on_schema_change`."
                }
            };
            failures.extend(failure.map(|why| {
                let why = why.trim_end_matches('.');
                (model.id.clone(), format!("Its next ordinary run would fail. {why}. {hint}"))
            }));
        }
        Ok(failures)
    }
}

/// Why dbt could not put rows with the `new` columns into a table with the `old` ones.
fn misfit(model: &Compiled, old: &[ColumnShape], new: &[ColumnShape]) -> Option<String> {
    let find = |columns: &[ColumnShape], name: &str| {
        columns.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.class)
    };
    let names = |columns: &[ColumnShape], is_meant: &dyn Fn(&ColumnShape) -> bool| {
        Some(words::list(columns.iter().filter(|it| is_meant(it)).map(|it| &it.name)))
            .filter(|it| !it.is_empty())
    };
    let removed = names(old, &|it| find(new, &it.name).is_none());
    let added = names(new, &|it| find(old, &it.name).is_none());
    let is_strict = model.on_schema_change == "fail";
    let retyped = names(old, &|it| {
        let fits = |class| {
            class == it.class
                || !is_strict && (is_read_alike(class, it.class) || it.class == TypeClass::Text)
        };
        find(new, &it.name).is_some_and(|class| !fits(class))
    });
    let removed =
        removed.map(|names| format!("Its table has {names}, which its query no longer gives."));
    let added = added.map(|names| format!("Its table lacks {names}."));
    let retyped = retyped.map(|names| format!("Its table has another type for {names}."));
    match model.on_schema_change.as_str() {
        "sync_all_columns" => None,
        "append_new_columns" => retyped,
        "fail" => removed.or(added).or(retyped),
        _ => removed.or(retyped),
    }
}

#[cfg(test)]
mod tests {
    use countersign_dbt::Refresh;

    use super::*;

    #[test]
    fn each_on_schema_change_fails_on_its_own_changes() {
        let columns = |list: &str| -> Vec<_> {
            let column = |it: &str| {
                it.split_once(' ').map(|(name, kind)| ColumnShape::new(name.into(), kind.into()))
            };
            list.split(", ").filter_map(column).collect()
        };
        let changes = [
            "id bigint, at date",
            "id bigint",
            "id bigint, at date, new text",
            "id text, at date",
            "id numeric, at timestamp",
        ];
        for (setting, fails) in [
            ("ignore", [false, true, false, true, false]),
            ("fail", [false, true, true, true, true]),
            ("append_new_columns", [false, false, false, true, false]),
            ("sync_all_columns", [false; 5]),
        ] {
            let model = Compiled {
                sql: String::new(),
                relation: None,
                refresh: Refresh::Rows,
                replaces_by: Vec::new(),
                refuses_full_refresh: false,
                replaces_only_some: false,
                on_schema_change: setting.to_owned(),
                begins: None,
                contract: None,
            };
            let found =
                changes.map(|new| misfit(&model, &columns(changes[0]), &columns(new)).is_some());
            assert_eq!(found, fails, "{setting}");
        }
    }
}
