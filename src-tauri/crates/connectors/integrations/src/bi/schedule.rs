//! When a BI server refreshes a document, or mails it out.

use croner::Cron;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// The server's id of the document, which is a part of the ids of its assets.
    pub document: String,
    pub is_mail: bool,
    pub when: When,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// The server says only when the next run is.
    Next(Timestamp),
    Cron {
        pattern: String,
        timezone: String,
    },
}

impl Schedule {
    pub fn next_after(&self, now: Timestamp) -> Option<Timestamp> {
        match &self.when {
            When::Next(at) => Some(*at).filter(|at| *at > now),
            When::Cron { pattern, timezone } => {
                let now = now.to_zoned(TimeZone::get(timezone).ok()?);
                Some(
                    pattern
                        .parse::<Cron>()
                        .ok()?
                        .find_next_occurrence(&now, false)
                        .ok()?
                        .timestamp(),
                )
            }
        }
    }
}
