use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// What queries have read. BigQuery counts in bytes, and the other warehouses in rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    pub rows: i64,
    pub bytes: i64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.rows = self.rows.saturating_add(other.rows);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

/// The result of a query. Values come as text, so that no type of any warehouse is unreadable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rows {
    /// May be empty when there are no rows.
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

impl Rows {
    /// The row of an aggregate query. Without one, every value reads as null.
    pub fn into_first(self) -> Row {
        self.rows.into_iter().next().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Row(pub Vec<Option<String>>);

impl Row {
    pub fn text(&self, index: usize) -> Option<&str> {
        self.0.get(index)?.as_deref()
    }

    /// `None` for null, and for anything that is not a finite number.
    pub fn number(&self, index: usize) -> Option<f64> {
        self.text(index)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn integer(&self, index: usize) -> Option<i64> {
        self.text(index)?.parse().ok().or_else(|| Some(self.number(index)?.floor() as i64))
    }

    /// A count, where null means that there was nothing to count.
    pub fn count(&self, index: usize) -> i64 {
        self.integer(index).unwrap_or_default()
    }
}
