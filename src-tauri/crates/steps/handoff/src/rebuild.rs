//! What is known of the rebuild that the BI tools must catch up with.

use async_trait::async_trait;
use countersign_base::Result;
use countersign_graph::{Asset, Graph};
use jiff::{Timestamp, civil::Date};

pub struct Rebuild<'a> {
    pub graph: &'a Graph,
    pub now: Timestamp,
    /// The days of the fault, which stand for the rows that change where those cannot be read.
    pub days: &'a [Date],
    pub rows: &'a dyn ChangedRows,
}

/// Writes a query from the changed rows, a column and their table, each as SQL.
pub type Question<'q> = &'q (dyn Fn(&str, &str, &str) -> String + Sync);

/// The rows that a fix adds, removes or changes in the tables that a BI asset reads.
#[async_trait]
pub trait ChangedRows: Sync {
    /// The first column of each answer, for every table that `reader` reads. Without a `column`, the
    /// question gets the table's event time. `None` when it could not be told.
    async fn ask(
        &self,
        reader: &Asset,
        column: Option<&str>,
        question: Question<'_>,
    ) -> Result<Option<Vec<String>>>;

    /// The days on which a metric of those tables was out of its range.
    fn flagged_days(&self, reader: &Asset) -> Vec<Date>;
}
