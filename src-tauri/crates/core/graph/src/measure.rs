//! Numbers that a team has defined already, where they are one aggregate over one table.

use serde::{Deserialize, Serialize};

use crate::AssetId;

/// A metric of dbt's semantic layer, in the warehouse's own SQL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetricSql {
    pub table: AssetId,
    pub value: String,
    pub time: String,
    pub filter: Option<String>,
    /// Its times are whole weeks.
    pub is_weekly: bool,
}

/// An aggregate over the rows of a BI dataset. Only the linked graph knows the table behind that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measure {
    pub name: String,
    pub dataset: AssetId,
    pub value: Vec<Term>,
    /// The dataset's column that the BI tool dates it by.
    pub time: Option<String>,
}

/// A piece of SQL that is not yet spelt for a warehouse.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    Sql(String),
    Text(String),
    /// A column of the dataset.
    Column(String, Holds),
}

/// What a column must hold in the warehouse. A BI tool may have converted it on the way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    Anything,
    Numbers,
    Texts,
    Flags,
    Times,
}

impl Holds {
    /// From the name of a type in any warehouse or BI tool. `None` for a type such as JSON.
    pub fn of_type(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let has = |words: &str| words.split(' ').any(|word| name.contains(word));
        Some(match () {
            () if has("[ array struct map interval point") || name == "time" => return None,
            () if has("date timestamp") => Self::Times,
            () if has("bool") => Self::Flags,
            () if has("char text string") => Self::Texts,
            () if has("int num dec float double real") => Self::Numbers,
            () => return None,
        })
    }
}
