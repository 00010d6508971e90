//! Counts what checks read, and stops them when a connection's daily budget is spent.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, AtomicI64, Ordering},
};

use async_trait::async_trait;
use countersign_api::{DailyBudget, Read};
use countersign_base::{Code, Error, Relation, Result, words};
use countersign_connection::{DAILY_GIB, DAILY_ROWS, Field};
use countersign_ledger::{Author, Event};
use countersign_sql::Dialect;
use countersign_store::Batch;
use countersign_warehouses::{ColumnShape, Cost, Rows, TableShape, Warehouse};
use jiff::tz::TimeZone;

use super::Checks;
use crate::{
    config::{Entry, kind_named},
    records::{SPENDING, Spending},
};

const GIB: f64 = (1_u64 << 30) as f64;

#[derive(Default)]
pub(crate) struct Budget {
    connection: String,
    /// In the one unit that the connection is billed by. Zero in the other.
    pub limit: Cost,
    /// Today, before this run.
    earlier: Cost,
    /// A verification is counted, and never stopped.
    is_enforced: bool,
    read: Mutex<Cost>,
}

impl Budget {
    /// By this run.
    pub fn read(&self) -> Cost {
        *self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn view(&self) -> DailyBudget {
        DailyBudget { limit: as_read(self.limit), spent: as_read(self.spent()) }
    }

    fn spent(&self) -> Cost {
        let mut spent = self.earlier;
        spent += self.read();
        spent
    }

    /// The share of the day's limit that `cost` is.
    pub fn share(&self, cost: Cost) -> f64 {
        match self.limit.bytes {
            0 => cost.rows as f64 / self.limit.rows.max(1) as f64,
            limit => cost.bytes as f64 / limit as f64,
        }
    }

    pub fn refusal(&self) -> Option<Error> {
        let (limit, key) = match self.limit.bytes {
            0 => (words::count(self.limit.rows, "row"), DAILY_ROWS.key),
            bytes => (format!("{} GiB", words::amount(bytes as f64 / GIB)), DAILY_GIB.key),
        };
        (self.is_enforced && self.share(self.spent()) >= 1.0).then(|| {
            Error::new(
                Code::OverBudget,
                format!("Today's budget of {limit} on {} is spent.", self.connection),
                format!("Checks go on at midnight UTC, or when you raise `{key}`."),
            )
        })
    }

    fn charge(&self, cost: Cost) {
        *self.read.lock().unwrap_or_else(PoisonError::into_inner) += cost;
    }
}

/// The warehouse, as the checks of one table or metric see it.
pub(crate) struct Meter<'m> {
    warehouse: &'m dyn Warehouse,
    budget: &'m Budget,
    read: Mutex<Cost>,
    /// The queries whose cost the warehouse has not told.
    untold: AtomicI64,
    has_begun: AtomicBool,
}

impl<'m> Meter<'m> {
    pub fn new(warehouse: &'m dyn Warehouse, budget: &'m Budget) -> Self {
        Self {
            warehouse,
            budget,
            read: Mutex::default(),
            untold: 0.into(),
            has_begun: false.into(),
        }
    }

    /// All that was read. A query whose cost is untold counts for the rows that it `covered`.
    pub fn settle(self, covered: i64) -> Cost {
        let untold = Cost { rows: self.untold.into_inner().saturating_mul(covered), bytes: 0 };
        self.budget.charge(untold);
        let mut read = self.read.into_inner().unwrap_or_else(PoisonError::into_inner);
        read += untold;
        read
    }
}

#[async_trait]
impl Warehouse for Meter<'_> {
    fn dialect(&self) -> Dialect {
        self.warehouse.dialect()
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        // A check that has begun may end, or what it has read would be wasted.
        if !self.has_begun.load(Ordering::Relaxed) {
            self.budget.refusal().map_or(Ok(()), Err)?;
            self.has_begun.store(true, Ordering::Relaxed);
        }
        let answer = self.warehouse.query_with_cost(sql).await;
        match &answer {
            Ok((_, Some(cost))) => {
                self.budget.charge(*cost);
                *self.read.lock().unwrap_or_else(PoisonError::into_inner) += *cost;
            }
            // A query that is refused has read nothing.
            Err(error) if error.code != Code::TimedOut => {}
            _ => drop(self.untold.fetch_add(1, Ordering::Relaxed)),
        }
        Ok(answer?.0)
    }

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        self.warehouse.describe(tables).await
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        self.warehouse.describe_query(sql).await
    }

    async fn ensure_sees_all_rows(&self, tables: &[Relation]) -> Result<()> {
        self.warehouse.ensure_sees_all_rows(tables).await
    }

    async fn is_building(&self) -> Result<bool> {
        self.warehouse.is_building().await
    }
}

impl Checks {
    /// Without a warehouse there is nothing to read, and so nothing to limit.
    pub async fn budget(&self, is_enforced: bool) -> Result<Budget> {
        let config = self.env.config()?;
        let Ok((name, entry)) = config.warehouse() else { return Ok(Budget::default()) };
        Ok(Budget {
            connection: name.to_owned(),
            limit: limit_of(entry),
            earlier: self.spending(name).await?.read,
            is_enforced,
            read: Mutex::default(),
        })
    }

    /// Adds what a run has read to the day's, and tells people once when that spends the budget.
    pub async fn record_spending(&self, budget: &Budget) -> Result<()> {
        let (mut spending, mut batch) =
            (self.spending(&budget.connection).await?, Batch::default());
        let untold = budget.refusal().filter(|_| !spending.is_told);
        if budget.read() == Cost::default() && untold.is_none() {
            return Ok(());
        }
        spending.read += budget.read();
        if let Some(Error { message, hint, .. }) = untold {
            spending.is_told = true;
            batch.log(self.env.entry(
                Author::COUNTERSIGN,
                None,
                format!("{message} {hint}"),
                Event::ChecksBlocked,
            ));
        }
        batch.put(&SPENDING, &budget.connection, &spending)?;
        self.store.commit(batch).await
    }

    async fn spending(&self, connection: &str) -> Result<Spending> {
        let day = TimeZone::UTC.to_datetime(self.env.now()).date();
        let stored = self.store.get_or_default(&SPENDING, connection).await?;
        Ok(if stored.day == day { stored } else { Spending { day, ..Spending::default() } })
    }
}

fn limit_of(entry: &Entry) -> Cost {
    let setting = |field: &Field| -> f64 {
        let text = entry.values.get(field.key).map(String::as_str).or(field.default);
        text.and_then(|text| text.replace('_', "").parse().ok()).unwrap_or_default()
    };
    match kind_named(&entry.kind).is_ok_and(|kind| kind.field(DAILY_GIB.key).is_some()) {
        true => Cost { rows: 0, bytes: (setting(&DAILY_GIB) * GIB).ceil() as i64 },
        false => Cost { rows: setting(&DAILY_ROWS) as i64, bytes: 0 },
    }
}

pub fn as_read(Cost { rows, bytes }: Cost) -> Read {
    Read { rows, bytes }
}
