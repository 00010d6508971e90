//! Tries the SQL of a metric or a check before it is saved. No row is read.

use countersign_base::{Code, Error, Job, Result};
use countersign_detect::{CheckRule, Metric};
use countersign_sql::{Dialect, ensure_expression, single_query};

use super::Checks;

impl Checks {
    pub async fn try_metric(&self, metric: &Metric, job: &Job) -> Result<()> {
        let Some(value) = &metric.value else { return Ok(()) };
        let parts = [
            ("value", &metric.value),
            ("time", &metric.time),
            ("by", &metric.by),
            ("where", &metric.filter),
        ];
        for (key, sql) in parts.into_iter().filter_map(|(key, sql)| Some((key, sql.as_ref()?))) {
            ensure_expression(&format!("The metric's `{key}`"), sql, self.dialect()?)?;
        }
        let groups = Vec::from_iter(metric.time.iter().chain(&metric.by).zip(1..));
        let list = String::from_iter(
            groups.iter().map(|(sql, place)| format!("({sql}\n) as group_{place}, ")),
        );
        let places = Vec::from_iter(groups.iter().map(|(_, place)| format!("{place}"))).join(", ");
        let filter = metric.filter.as_deref().unwrap_or("true");
        let query = |table: &str| {
            format!(
                "select {list}({value}\n) as metric from {table} where ({filter}\n) group by {places}"
            )
        };
        self.try_on(&metric.asset, "metric", query, job).await
    }

    pub async fn try_rule(&self, rule: &CheckRule, job: &Job) -> Result<()> {
        let Some(sql) = &rule.sql else { return Ok(()) };
        single_query(&sql.replace("{table}", "the_table"), self.dialect()?)?;
        self.try_on(&rule.asset, "check", |table| sql.replace("{table}", table), job).await
    }

    fn dialect(&self) -> Result<Dialect> {
        Ok(Dialect::named(self.env.config()?.warehouse().map_or("", |(_, entry)| &entry.kind)))
    }

    /// A table that this machine cannot read says nothing against the query. The next check will.
    async fn try_on(
        &self,
        asset: &str,
        noun: &str,
        query: impl Fn(&str) -> String,
        job: &Job,
    ) -> Result<()> {
        let graph = self.catalog.graph(job).await?;
        let Some(relation) = &graph.resolve_table(asset)?.relation else { return Ok(()) };
        let Ok(warehouse) = self.connections.warehouse(job).await else {
            return job.ensure_active();
        };
        let table = warehouse.dialect().relation(relation);
        let sql = query(&table);
        match job
            .unless_cancelled(warehouse.describe_query(single_query(&sql, warehouse.dialect())?))
            .await
        {
            Err(error)
                if error.code == Code::QueryFailed
                    && warehouse
                        .describe_query(&format!("select * from {table}"))
                        .await
                        .is_ok() =>
            {
                let message = format!("The warehouse cannot run this {noun}. {}", error.message);
                Err(Error::new(Code::BadInput, message, "Correct its SQL, and save it again."))
            }
            _ => job.ensure_active(),
        }
    }
}
