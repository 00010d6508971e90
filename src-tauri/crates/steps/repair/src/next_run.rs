//! What an incremental model's table holds after its next run.

use countersign_dbt::Compiled;
use countersign_sql::Dialect;
use countersign_warehouses::ColumnShape;

use crate::compare::bracketed;

#[derive(Clone, Copy)]
pub(crate) struct NextRun<'r> {
    pub dialect: Dialect,
    /// In SQL.
    pub table: &'r str,
    pub columns: &'r [ColumnShape],
    /// As an incremental run compiles it.
    pub model: &'r Compiled,
}

impl NextRun<'_> {
    pub fn outcome(self) -> String {
        let list =
            self.dialect.list(&Vec::from_iter(self.columns.iter().map(|it| it.name.clone())));
        let kept =
            self.replaces().map(|replaces| format!(" where not {replaces}")).unwrap_or_default();
        format!(
            "with next_run as {}\nselect {list} from {} as held{kept}\nunion all\nselect {list} from next_run",
            bracketed(&self.model.sql),
            self.table
        )
    }

    /// The condition that `next_run` replaces a row of `held`. `None` when it only appends.
    pub fn replaces(self) -> Option<String> {
        let equal = |name: &String| {
            let own = self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
            format!(
                "next_run.{0} = held.{0}",
                self.dialect.quote_ident(own.map_or(name, |it| &it.name))
            )
        };
        let same = Vec::from_iter(self.model.replaces_by.iter().map(equal)).join(" and ");
        (!same.is_empty()).then(|| format!("exists (select 1 from next_run where {same})"))
    }
}
