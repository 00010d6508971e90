//! What every warehouse can be asked.

use async_trait::async_trait;
use countersign_base::{Relation, Result};
use countersign_connection::Health;
use countersign_sql::Dialect;

use crate::{ColumnShape, Cost, Rows, TableShape};

/// A longer result is refused: Countersign asks for aggregates and samples, not for tables.
pub const MAX_ROWS: usize = 1_000_000;

/// Every call is read-only, has a timeout, and stops its query when its future is dropped.
/// Sessions run in UTC, and no call keeps a writer waiting.
#[async_trait]
pub trait Warehouse: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// Runs one query. Anything else is refused before it is sent.
    async fn query(&self, sql: &str) -> Result<Rows>;

    async fn test(&self) -> Result<Health> {
        self.query("select 1").await.map(|_| Health::good("It answers queries."))
    }

    /// As [`Self::query`], with what it has read, where the warehouse tells.
    async fn query_with_cost(&self, sql: &str) -> Result<(Rows, Option<Cost>)> {
        Ok((self.query(sql).await?, None))
    }

    /// The shape of each table, in order. `None` when it does not exist.
    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>>;

    /// The columns that a query would return, without running it.
    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>>;

    /// Fails with `RowsHidden` if a policy may keep rows of the tables from this login, also through
    /// views. Tables that do not exist are passed over.
    ///
    /// The default suits a warehouse that has no such policies, or whose queries fail on meeting one.
    async fn ensure_sees_all_rows(&self, _tables: &[Relation]) -> Result<()> {
        Ok(())
    }

    /// Whether a build may be under way that has dropped views and will make them again.
    ///
    /// The default suits a warehouse where replacing a table leaves its views standing.
    async fn is_building(&self) -> Result<bool> {
        Ok(false)
    }
}
