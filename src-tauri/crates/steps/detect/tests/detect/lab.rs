//! One watched table on a real PostgreSQL, and the means to check it at any moment.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use countersign_base::{Relation, Result};
use countersign_baseline::Calendar;
use countersign_detect::{
    CheckKind, CheckResult, CheckRule, CheckStatus, Metric, TableRule,
    metric::{LearnedMetricState, Source},
    mute,
    table::{Features, LearnedState, Table},
};
use countersign_graph::{Asset, AssetKind, Tool};
use countersign_sql::Dialect;
use countersign_warehouses::{ColumnShape, Postgres, Rows, TableShape, Warehouse};
use jiff::Timestamp;

/// The morning after the last day of [`Lab::with_orders`], and the two that follow.
pub const WEDNESDAY: &str = "2026-03-11T06:00Z";
pub const THURSDAY: &str = "2026-03-12T06:00Z";
pub const FRIDAY: &str = "2026-03-13T06:00Z";

pub fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

pub fn source(name: &str) -> Asset {
    let asset = Asset::new(name, AssetKind::Source, Tool::Dbt, name);
    Asset { relation: Some(Relation::new([name])), ..asset }
}

pub fn rule(kind: CheckKind, columns: &[&str]) -> CheckRule {
    CheckRule {
        asset: "orders".to_owned(),
        kind,
        columns: columns.iter().map(|column| (*column).to_owned()).collect(),
        mute: false,
        tolerance: None,
        max_age_hours: None,
        name: None,
        sql: None,
    }
}

#[derive(Debug)]
pub struct Results(pub Vec<CheckResult>);

impl Results {
    /// `name` is a check's id without its asset, such as `nulls/amount`.
    pub fn get(&self, name: &str) -> &CheckResult {
        let found = self.0.iter().find(|result| name_of(result) == name);
        found.unwrap_or_else(|| panic!("no {name} in {self:#?}"))
    }

    pub fn status(&self, name: &str) -> CheckStatus {
        self.get(name).status
    }

    /// The checks that failed or could not be made.
    pub fn faults(&self) -> Vec<&str> {
        let is_fault = |r: &&CheckResult| r.failed() || r.status == CheckStatus::Unknown;
        self.0.iter().filter(is_fault).map(name_of).collect()
    }

    #[track_caller]
    pub fn assert_healthy(&self) {
        assert!(self.faults().is_empty(), "{self:#?}");
    }

    pub fn keys(&self) -> Vec<&str> {
        let is_key = |r: &&CheckResult| r.kind == CheckKind::Unique && !r.columns.is_empty();
        self.0.iter().filter(is_key).map(CheckResult::subject).collect()
    }
}

fn name_of(result: &CheckResult) -> &str {
    &result.id[result.asset.as_str().len() + 1..]
}

/// What the engine keeps about one table between runs.
pub struct Watch {
    pub asset: Asset,
    pub rules: Vec<CheckRule>,
    pub scan_rule: TableRule,
    pub features: Features,
    pub calendar: Calendar,
    /// As on a warehouse that tells of no writes.
    pub lacks_metadata: bool,
    pub learned: LearnedState,
}

impl Watch {
    pub fn new(name: &str) -> Self {
        let (rules, scan_rule, features, calendar, lacks_metadata, learned) = Default::default();
        Self { asset: source(name), rules, scan_rule, features, calendar, lacks_metadata, learned }
    }

    pub async fn check(&mut self, warehouse: &dyn Warehouse, now: &str) -> Results {
        let mut shapes = warehouse.describe(self.asset.relation.as_slice()).await.unwrap();
        let mut shape = shapes.pop().flatten().unwrap();
        shape.stamp = shape.stamp.filter(|_| !self.lacks_metadata);
        let rules: Vec<_> = self.rules.iter().collect();
        let table = Table {
            warehouse,
            asset: &self.asset,
            shape: &shape,
            rules: &rules,
            scan_rule: Some(&self.scan_rule),
            features: self.features.clone(),
            hints: Default::default(),
            built_until: None,
            now: at(now),
            calendar: &self.calendar,
            stamp: shape.stamp.clone().filter(|_| !shape.is_view),
            parent: None,
            sweep_seconds: 24 * 3600,
        };
        let mut results = table.check(&mut self.learned).await.unwrap();
        self.learned.excuse(&mut results);
        mute(&mut results, &rules);
        Results(results)
    }
}

/// A warehouse that notes each query on its way to the server.
pub struct Lab {
    warehouse: Postgres,
    server: countersign_testkit::Postgres,
    queries: Mutex<Vec<String>>,
    rows_read: AtomicI64,
}

impl Lab {
    /// With an empty table `orders`.
    pub async fn start() -> Self {
        let server = countersign_testkit::Postgres::start();
        server.sql(
            "create table orders (
                ticket serial, customer_id int, amount numeric, coupon text, loaded_at timestamptz)",
        );
        let url = server.reader_url();
        let warehouse = Postgres::connect(&url, None, Duration::from_secs(60)).await.unwrap();
        Self { warehouse, server, queries: Mutex::default(), rows_read: AtomicI64::new(0) }
    }

    /// Eight healthy weeks, already learnt on [`WEDNESDAY`].
    pub async fn with_orders() -> (Self, Watch) {
        let (lab, mut orders) = (Self::start().await, Watch::new("orders"));
        lab.load("2026-01-12", "2026-03-10", 200);
        orders.check(&lab, WEDNESDAY).await.assert_healthy();
        (lab, orders)
    }

    pub fn sql(&self, sql: &str) {
        self.server.sql(sql);
    }

    /// Spreads `rows` orders over each day. Half of them have no coupon.
    pub fn load(&self, first_day: &str, last_day: &str, rows: u32) {
        self.sql(&format!(
            "insert into orders (customer_id, amount, coupon, loaded_at)
             select n % 40, 10 + n % 7, case when n % 2 = 0 then 'spring' end,
                 day + n * interval '1 day' / {rows}
             from generate_series(timestamptz '{first_day}', '{last_day}', '1 day') as day,
                 generate_series(0, {rows} - 1) as n"
        ));
    }

    /// The rows that queries have read since this was last called.
    pub fn take_rows_read(&self) -> i64 {
        self.rows_read.swap(0, Ordering::Relaxed)
    }

    /// Reads and judges a metric on `orders`. `table` is that table's memory, if it has just been checked.
    pub async fn judge(
        &self,
        metric: &Metric,
        learned: &mut LearnedMetricState,
        table: Option<&LearnedState>,
        now: &str,
    ) -> Results {
        let source = Source { warehouse: self, table: "orders", learned: table, built_until: None };
        let (readings, moment) = learned.fetch(metric, source, at(now)).await.unwrap();
        Results(
            learned
                .judge(metric, &"orders".into(), readings, moment, &Calendar::default())
                .unwrap(),
        )
    }

    /// The queries since this was last called.
    pub fn take_queries(&self) -> Vec<String> {
        std::mem::take(&mut self.queries.lock().unwrap())
    }
}

#[async_trait]
impl Warehouse for Lab {
    fn dialect(&self) -> Dialect {
        self.warehouse.dialect()
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        self.queries.lock().unwrap().push(sql.to_owned());
        let (rows, cost) = self.warehouse.query_with_cost(sql).await?;
        self.rows_read.fetch_add(cost.unwrap().rows, Ordering::Relaxed);
        Ok(rows)
    }

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        self.warehouse.describe(tables).await
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        self.warehouse.describe_query(sql).await
    }
}
