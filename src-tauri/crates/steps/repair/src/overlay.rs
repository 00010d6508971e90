//! The warehouse as it would be after a rebuild, as CTEs over the tables that it has now.

use std::collections::BTreeSet;

use countersign_base::{Relation, Result};
use countersign_dbt::{Compiled, Refresh};
use countersign_graph::{Asset, AssetKind, Graph, Language};
use countersign_sql::{Dialect, template::retarget};
use countersign_warehouses::{ColumnShape, Warehouse};

use crate::{Repair, compare::bracketed, next_run::NextRun, rerun::Table};

const STAND_IN: &str = "rehearsed_";

#[derive(Clone)]
pub struct Overlay<'a> {
    dialect: Dialect,
    /// Each table with its CTE's name and body, parents first.
    tables: Vec<(&'a Relation, String, String)>,
}

impl<'a> Overlay<'a> {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, tables: Vec::new() }
    }

    /// `sql`, reading the tables rebuilt so far in place of the real ones.
    pub fn retarget(&self, sql: &str) -> String {
        let stand_ins: Vec<_> =
            self.tables.iter().rev().map(|(table, name, _)| (*table, name.clone())).collect();
        retarget(sql, self.dialect, &stand_ins)
    }

    /// From here on the model's table holds the result of `sql`.
    pub fn rebuild(&mut self, model: &'a Asset, sql: &str) {
        self.replace(model, self.retarget(sql));
    }

    /// As [`Self::rebuild`], with a query that reads the real tables.
    pub fn replace(&mut self, table: &'a Asset, sql: String) {
        if let Some(relation) = &table.relation {
            // The number comes first, since PostgreSQL cuts long names short.
            let name = format!("{STAND_IN}{}_{}", self.tables.len() + 1, relation.table());
            self.tables.push((relation, self.dialect.quote_ident(&name), sql));
        }
    }

    /// Plays a repair, if there is one, and the ordinary run that follows it. `table` is as it is today.
    pub(crate) fn run(
        &mut self,
        model: &'a Asset,
        table: Table,
        repair: Option<&Repair>,
        next: &Compiled,
    ) {
        if let Some(repair) = repair {
            self.rebuild(model, &repair.outcome(table));
        }
        let columns = repair.map_or(table.columns, |repair| repair.columns(table));
        let next_run = NextRun { dialect: self.dialect, table: table.name, columns, model: next };
        match next.refresh {
            Refresh::Rows => self.rebuild(model, &next_run.outcome()),
            // Its batches are replaced by what the repair has just put there.
            _ => self.rebuild(model, &format!("select * from {}", table.name)),
        }
    }

    /// The name of the model's stand-in, if it has been rebuilt.
    pub fn name(&self, model: &Asset) -> Option<&str> {
        let table = self.tables.iter().rfind(|table| Some(table.0) == model.relation.as_ref());
        table.map(|(_, name, _)| name.as_str())
    }

    /// A query whose tables are meant as they would be.
    pub fn ask(&self, sql: &str) -> String {
        self.define(&self.retarget(sql))
    }

    /// A query for all that the table would hold.
    pub fn rows_of(&self, table: &Asset) -> String {
        self.ask(&format!("select * from {}", self.name_in_sql(table)))
    }

    /// The columns and the rows that a table would have. Each column is worked out on the way, so
    /// a value that would fail the build fails here.
    pub async fn measure(
        &self,
        warehouse: &dyn Warehouse,
        table: &Asset,
    ) -> Result<(Vec<ColumnShape>, i64)> {
        let columns = warehouse.describe_query(&self.rows_of(table)).await?;
        let filled =
            columns.iter().map(|it| format!(", count({})", self.dialect.quote_ident(&it.name)));
        let counts = format!(
            "select count(*){} from {}",
            String::from_iter(filled),
            self.name_in_sql(table)
        );
        let counts = self.retarget(&counts);
        let row =
            warehouse.query(&format!("{}{counts}", self.with_clause(&counts))).await?.into_first();
        Ok((columns, row.count(0)))
    }

    fn name_in_sql(&self, table: &Asset) -> String {
        table.relation.iter().map(|relation| self.dialect.relation(relation)).collect()
    }

    /// A query that names stand-ins itself, with the CTEs that it needs.
    pub fn define(&self, sql: &str) -> String {
        match self.with_clause(sql) {
            with if with.is_empty() => sql.to_owned(),
            with => format!("{with}select * from {} as answer", bracketed(sql)),
        }
    }

    pub fn with_clause(&self, sql: &str) -> String {
        let (mut needed, mut open) = (BTreeSet::new(), self.named_in(sql));
        while let Some(place) = open.pop() {
            if needed.insert(place) {
                open.extend(self.named_in(&self.tables[place].2));
            }
        }
        let ctes = needed.into_iter().map(|place| {
            let (_, name, body) = &self.tables[place];
            format!("{name} as {}", bracketed(body))
        });
        let ctes = Vec::from_iter(ctes).join(",\n");
        if ctes.is_empty() { ctes } else { format!("with {ctes}\n") }
    }

    /// The places of the stand-ins that `sql` names, by the number in each name.
    fn named_in(&self, sql: &str) -> Vec<usize> {
        let place = |rest: &str| {
            let place = rest.split_once('_')?.0.parse::<usize>().ok()?.checked_sub(1)?;
            sql.contains(&self.tables.get(place)?.1).then_some(place)
        };
        sql.to_ascii_lowercase().split(STAND_IN).skip(1).filter_map(place).collect()
    }
}

/// Whether the model's rows can be told by compiling it and running the query.
pub fn is_sql_model(asset: &Asset) -> bool {
    let is_python = asset.definition.as_ref().is_some_and(|code| code.language == Language::Python);
    asset.kind == AssetKind::Model && !is_python
}

/// `starts` and the models that they feed, parents first.
pub(crate) fn with_fed_models<'a>(graph: &'a Graph, starts: &[&Asset]) -> Vec<&'a Asset> {
    let fed = graph.with_descendants(starts.iter().map(|model| &model.id));
    fed.into_iter()
        .filter(|asset| asset.kind == AssetKind::Model && asset.relation.is_some())
        .collect()
}

#[cfg(test)]
mod tests {
    use countersign_graph::Tool;

    use super::*;

    #[test]
    fn a_query_gets_the_stand_ins_that_it_needs_parents_first() {
        let models = ["a", "unread", "b"].map(|name| Asset {
            relation: Some(Relation::new(["mart", name])),
            ..Asset::new(name, AssetKind::Model, Tool::Dbt, name)
        });
        let mut overlay = Overlay::new(Dialect::Postgres);
        for (model, from) in models.iter().zip(["raw.a", "mart.a", "mart.a"]) {
            overlay.rebuild(model, &format!("select * from {from}"));
        }
        let with = overlay.with_clause(&overlay.retarget("select rehearsed_2_x from mart.b"));
        assert!(with.starts_with("with rehearsed_1_a as"), "{with}");
        assert!(with.contains(",\nrehearsed_3_b as") && !with.contains("unread"), "{with}");
        assert_eq!(overlay.with_clause("select rehearsed_9_a from raw.a"), "");
    }
}
