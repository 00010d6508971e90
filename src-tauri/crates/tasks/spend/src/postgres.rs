//! Time spent on statements, from PostgreSQL's `pg_stat_statements`.
//!
//! A statement's text may hold a row's value, so it is searched here and goes no further.

use std::collections::BTreeSet;

use countersign_base::{Relation, Result, words};
use countersign_sql::{Dialect, time};
use countersign_warehouses::Warehouse;
use jiff::Timestamp;

use crate::{
    QuerySpend, SpendUnit,
    meter::{Question, Readers, Reading},
    nodes::Payer,
    period::{day_of, start_of},
    tally::Tally,
};

pub(crate) struct Statements {
    warehouse: Box<dyn Warehouse>,
    schema: String,
}

impl Statements {
    pub async fn find(warehouse: Box<dyn Warehouse>) -> Result<Option<Self>> {
        let sql = "select n.nspname from pg_catalog.pg_extension e join pg_catalog.pg_namespace n on n.oid = e.extnamespace
            where e.extname = 'pg_stat_statements'";
        let schema = warehouse
            .query(sql)
            .await?
            .into_first()
            .text(0)
            .map(|it| Dialect::Postgres.quote_ident(it));
        Ok(schema.map(|schema| Self { warehouse, schema }))
    }

    pub async fn read(&self, question: &Question<'_>) -> Result<Reading> {
        let Question { graph, nodes, period, unread_tables, job, .. } = *question;
        let schema = &self.schema;
        job.report("Reading pg_stat_statements");
        let info = format!(
            "select {}, dealloc from {schema}.pg_stat_statements_info",
            Dialect::Postgres.epoch("stats_reset")
        );
        let info = self.warehouse.query(&info).await?.into_first();
        let reset = time::from_epoch(info.integer(0))
            .unwrap_or(period.since)
            .min(time::shifted(period.until, -1));
        let sql = format!(
            "select s.queryid, coalesce(r.rolname, 'a dropped role'), r.rolname = current_user, s.calls, s.total_exec_time / 1000, s.query
            from {schema}.pg_stat_statements s left join pg_catalog.pg_roles r on r.oid = s.userid
            where s.toplevel and s.dbid = (select oid from pg_catalog.pg_database where datname = current_database())"
        );
        // It keeps one total for each statement, so each second since the reset gets an equal part.
        let seconds_from = |from: Timestamp, to: Timestamp| {
            to.duration_since(from.max(reset)).as_secs_f64().max(0.0)
        };
        let share = |from, to| seconds_from(from, to) / seconds_from(reset, period.until);

        let (mut tally, mut readers) = (Tally::new(SpendUnit::Seconds, period), Readers::default());
        let (mut total, mut hidden) = (0.0, 0);
        for row in self.warehouse.query(&sql).await?.rows {
            let (user, seconds, text) = (
                row.text(1).unwrap_or_default(),
                row.number(4).unwrap_or_default(),
                row.text(5).unwrap_or_default(),
            );
            let payer = match node_of(text) {
                None if row.text(2) == Some("true") => {
                    Payer::Other(format!("Queries of {user}, which is Countersign's role"))
                }
                node => nodes.by_tag(node.unwrap_or_default(), user),
            };
            if matches!(payer, Payer::Untagged(_)) && !is_upkeep(text) || payer.model().is_some() {
                let names =
                    BTreeSet::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_'));
                names.into_iter().for_each(|name| {
                    readers.note(&Relation::new([name]), payer.model(), unread_tables)
                });
            }
            let amount = seconds * share(period.since, period.until);
            match row.text(0) {
                Some(id) => tally.queries.push(QuerySpend {
                    id: id.to_owned(),
                    at: period.until,
                    user: user.to_owned(),
                    warehouse: None,
                    model: payer.model().map(|id| graph.name(id).to_owned()),
                    amount,
                }),
                None => hidden += 1,
            }
            tally.add_to_payer(payer, amount, usize::try_from(row.count(3)).unwrap_or_default());
            total += seconds;
        }
        tally.keep_costliest_queries();
        tally.whole_from = day_of(reset).tomorrow().unwrap_or(day_of(reset));
        for day in period.all_days() {
            let end = time::shifted(start_of(day), time::DAY).min(period.until);
            tally.add_to_day(day, total * share(start_of(day), end));
        }
        let since = format!("pg_stat_statements since {}", day_of(reset));
        tally.caveats.push(format!("These are the seconds in {since}. It keeps no dates, so they are spread evenly over the days."));
        let unknown = Vec::from_iter((hidden > 0).then(|| {
            format!(
                "PostgreSQL hid {} of other roles. Grant Countersign's role `pg_read_all_stats`.",
                words::count(hidden, "statement")
            )
        }));
        readers.cautions.extend(unknown.clone());
        readers.cautions.extend(
            (info.count(1) > 0)
                .then(|| "pg_stat_statements has dropped its rarest statements.".to_owned()),
        );
        let is_whole = readers.cautions.is_empty() && reset <= period.since;
        readers.searched = is_whole.then_some(since);
        readers.cautions.push(
            "Reads by Countersign's own role, inside functions or on a replica are not seen."
                .to_owned(),
        );
        // dbt names its node in every statement by itself, so there is nothing to tag.
        Ok(Reading { tally, sees_every_tag: false, readers, savings: Vec::new(), unknown })
    }
}

/// From the comment that dbt puts on its statements.
fn node_of(statement: &str) -> Option<&str> {
    statement.split_once("\"node_id\": \"")?.1.split('"').next()
}

/// It names a table and reads none of its rows. dbt's comment is only on the first statement of each batch.
fn is_upkeep(statement: &str) -> bool {
    let first = statement.split_whitespace().next().unwrap_or_default().to_lowercase();
    ["alter", "analyze", "comment", "drop", "grant", "revoke", "vacuum"].contains(&first.as_str())
}
