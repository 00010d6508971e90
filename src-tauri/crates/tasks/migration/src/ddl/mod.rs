//! Drafts the statements that make empty tables in the target. The owner runs them.

mod types;

use std::collections::{BTreeSet, HashMap};

use countersign_base::{Code, Error, Relation, Result, words};
use countersign_sql::Dialect;
use countersign_warehouses::TableShape;

use crate::{Move, Sides, naming::identity, plan::ensure_apart, shapes};

/// Statements in the target's dialect, without semicolons, in the order to run them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ddl {
    pub apply: Vec<String>,
    /// Drops only what `apply` creates.
    pub undo: Vec<String>,
    pub cautions: Vec<String>,
}

impl Sides<'_> {
    /// For the tables that the target lacks.
    pub async fn statements(&self, moves: &[Move]) -> Result<Ddl> {
        self.job.report(format!("Drafting {}", words::count(moves.len(), "table")));
        self.job.unless_cancelled(self.draft(moves)).await
    }

    async fn draft(&self, moves: &[Move]) -> Result<Ddl> {
        let (dialect, mut ddl) = (self.to.dialect(), Ddl::default());
        ensure_apart(moves, dialect)?;
        let (from, to): (Vec<_>, Vec<_>) =
            moves.iter().map(|it| (it.from.clone(), it.to.clone())).unzip();
        let (sources, targets) =
            tokio::try_join!(self.from.describe(&from), self.to.describe(&to))?;
        let mut schemas = BTreeSet::new();
        for ((table, source), target) in moves.iter().zip(sources).zip(targets) {
            if target.is_some() {
                continue;
            }
            let mut shape = source.ok_or_else(|| shapes::no_such_table(&table.from))?;
            shapes::see_through_domains(self.from, &table.from, &mut shape).await?;
            let schema = [table.to.database(), table.to.schema()].map(Option::unwrap_or_default);
            let schema = Relation::new(schema);
            if table.to.schema().is_some() && schemas.insert(identity(&schema.to_string(), dialect))
            {
                self.create_schema(&schema, &mut ddl).await;
            }
            self.create_table(table, &shape, &mut ddl)?;
        }
        ddl.undo.reverse();
        Ok(ddl)
    }

    async fn create_schema(&self, schema: &Relation, ddl: &mut Ddl) {
        let name = self.to.dialect().relation(schema);
        ddl.apply.push(format!("create schema if not exists {name}"));
        match self.has_schema(schema).await {
            Some(true) => {}
            Some(false) => ddl.undo.push(format!("drop schema if exists {name} restrict")),
            None => ddl.cautions.push(format!(
                "The undo keeps the schema {schema}, because it may have been there before."
            )),
        }
    }

    /// `None` when that cannot be told. The other warehouses hide the schemas that a login may not
    /// use, and Snowflake would drop one with all its tables.
    async fn has_schema(&self, schema: &Relation) -> Option<bool> {
        let dialect = self.to.dialect();
        let name = dialect.literal(schema.table());
        let sql = match dialect {
            Dialect::Postgres => {
                format!(
                    "select count(*) from pg_catalog.pg_namespace where nspname = cast({name} as name)"
                )
            }
            Dialect::DuckDb => format!(
                "select count(*) from duckdb_schemas() \
                 where database_name = current_database() and lower(schema_name) = lower({name})"
            ),
            _ => return None,
        };
        Some(self.to.query(&sql).await.ok()?.into_first().integer(0)? > 0)
    }

    fn create_table(&self, table: &Move, shape: &TableShape, ddl: &mut Ddl) -> Result<()> {
        let (from, to) = (self.from.dialect(), self.to.dialect());
        let (mut lines, mut taken) = (Vec::new(), HashMap::new());
        let mut losses: Vec<(String, Vec<&str>)> = Vec::new();
        for column in &shape.columns {
            let name = self.carried(&column.name);
            if let Some(other) = taken.insert(identity(&name, to), &column.name) {
                return Err(Error::new(
                    Code::Conflict,
                    format!(
                        "The columns {other} and {} of {} would have one name in the target.",
                        column.name, table.from
                    ),
                    "Rename one of them in the source.",
                ));
            }
            let mapped = types::mapped(column, from, to);
            lines.push(format!("    {} {}", to.quote_ident(&name), mapped.data_type));
            let Some(loss) = mapped.loss else { continue };
            let loss = format!("{} becomes {}, {loss}.", column.data_type, mapped.data_type);
            match losses.iter_mut().find(|(known, _)| *known == loss) {
                Some((_, columns)) => columns.push(&column.name),
                None => losses.push((loss, vec![&column.name])),
            }
        }
        if shape.is_view {
            ddl.cautions.push(format!("{} is a view, and becomes a table.", table.name));
        }
        for (loss, columns) in losses {
            ddl.cautions.push(format!("{} ({}): {loss}", table.name, words::list(columns)));
        }
        let name = to.relation(&table.to);
        ddl.apply.push(format!("create table {name} (\n{}\n)", lines.join(",\n")));
        ddl.undo.push(format!("drop table if exists {name}"));
        Ok(())
    }
}
