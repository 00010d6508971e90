//! The tables that a query reads.

use std::ops::ControlFlow;

use countersign_base::{Relation, Result};
use sqlparser::ast::{Query, TableFactor, Visit, Visitor};

use crate::{Dialect, parse};

/// Each table once, as the query spells it. CTEs, aliases and table functions are not tables.
pub fn tables_read(sql: &str, dialect: Dialect) -> Result<Vec<Relation>> {
    let mut finder = Finder { dialect, scopes: Vec::new(), tables: Vec::new() };
    parse::with_room_for(sql, || {
        let _ = parse::query(sql, dialect)?.visit(&mut finder);
        Ok(finder.tables)
    })
}

struct Finder {
    dialect: Dialect,
    scopes: Vec<Scope>,
    tables: Vec<Relation>,
}

/// The CTEs of one query. Each becomes visible once its own body has been visited.
struct Scope {
    names: Vec<String>,
    visited: usize,
    recursive: bool,
}

impl Scope {
    fn defines(&self, name: &str) -> bool {
        let visible = if self.recursive { self.names.len() } else { self.visited };
        self.names.iter().take(visible).any(|cte| cte.eq_ignore_ascii_case(name))
    }
}

impl Visitor for Finder {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        self.scopes.push(Scope {
            names: ctes.map(|cte| cte.alias.name.value.clone()).collect(),
            visited: 0,
            recursive: self.dialect == Dialect::SqlServer
                || query.with.as_ref().is_some_and(|with| with.recursive),
        });
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.scopes.pop();
        // A query's CTE bodies are the first of its subqueries to be visited.
        if let Some(outer) = self.scopes.last_mut() {
            outer.visited += 1;
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, args: None, .. } = factor {
            let parts = name.0.iter().filter_map(|part| part.as_ident());
            let table = Relation::new(parts.map(|part| part.value.as_str()));
            let is_cte = table.schema().is_none()
                && self.scopes.iter().any(|scope| scope.defines(table.table()));
            if !is_cte && !self.tables.contains(&table) {
                self.tables.push(table);
            }
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cte_hides_a_table_only_after_its_own_body() {
        let sql = "with orders as (select * from orders), late as (select * from orders) \
                   select * from late l join raw.r r on true where exists (select from generate_series(1, 2))";
        let tables = tables_read(sql, Dialect::Postgres).unwrap();
        assert_eq!(tables, [Relation::new(["orders"]), Relation::new(["raw", "r"])]);
    }
}
