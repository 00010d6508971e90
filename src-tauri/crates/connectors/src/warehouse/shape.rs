use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableShape {
    pub columns: Vec<ColumnShape>,
    /// Column sets under a primary key, a unique constraint or a whole-table unique index.
    pub keys: Vec<Vec<String>>,
    pub is_view: bool,
    /// From the warehouse's statistics, when it has any.
    pub estimated_rows: Option<i64>,
}

impl TableShape {
    /// The column with exactly this name, or else one that differs from it in case.
    pub fn column(&self, name: &str) -> Option<&ColumnShape> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnShape {
    pub name: String,
    /// As the warehouse names it, with its length or precision.
    pub data_type: String,
    pub class: TypeClass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TypeClass {
    /// Also a decimal with no fraction.
    Integer,
    /// A decimal or a float.
    Number,
    /// Also a UUID or an enum.
    Text,
    Boolean,
    Date,
    /// Without a time zone. Countersign reads it as UTC.
    Timestamp,
    TimestampTz,
    /// JSON, arrays, bytes and whatever else may not be comparable.
    Other,
}

impl TypeClass {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::TimestampTz)
    }
}
