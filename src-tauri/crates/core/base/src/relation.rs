use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A table's name in a warehouse: unquoted parts, outermost first, as many as are known.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub struct Relation(Vec<String>);

impl Relation {
    /// Empty parts are dropped, so an unknown database or schema may be passed as `""`.
    pub fn new<S: Into<String>>(parts: impl IntoIterator<Item = S>) -> Self {
        Self(parts.into_iter().map(Into::into).filter(|part| !part.is_empty()).collect())
    }

    pub fn parts(&self) -> &[String] {
        &self.0
    }

    pub fn table(&self) -> &str {
        self.part_from_end(0).unwrap_or_default()
    }

    pub fn schema(&self) -> Option<&str> {
        self.part_from_end(1)
    }

    pub fn database(&self) -> Option<&str> {
        self.part_from_end(2)
    }

    /// Whether both could name one table: the parts that both have agree, whatever their case.
    pub fn may_equal(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().rev().zip(other.0.iter().rev());
        pairs.all(|(ours, theirs)| {
            ours.eq_ignore_ascii_case(theirs) || ours.to_lowercase() == theirs.to_lowercase()
        })
    }

    fn part_from_end(&self, index: usize) -> Option<&str> {
        self.0.iter().rev().nth(index).map(String::as_str)
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}
