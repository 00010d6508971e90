//! What a team says in `countersign.toml` about its metrics and checks.

use countersign_base::{Code, Error, Result};
use countersign_baseline::{Grain, Sensitivity};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{CheckKind, CheckResult, CheckStatus};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Metric {
    /// What incidents and receipts call it.
    pub name: String,
    /// A table, by its id or any unambiguous name.
    pub asset: String,
    /// An aggregate, such as `sum(amount)`. Without it, the values are pushed in.
    pub value: Option<String>,
    /// The column, or expression, that puts a row in a bucket.
    pub time: Option<String>,
    /// `hour`, `day` (the default), or `week` from Monday.
    #[schemars(with = "String")]
    #[serde(default)]
    pub grain: Grain,
    /// The column, or expression, that splits the metric into segments.
    pub by: Option<String>,
    /// A condition that rows must meet.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// An IANA name. The default is UTC.
    pub timezone: Option<String>,
    /// `low`, `normal` (the default) or `high`. A higher one alarms at smaller changes.
    #[schemars(with = "Option<String>")]
    pub sensitivity: Option<Sensitivity>,
}

impl Metric {
    /// Whether both are the same series, however they are judged.
    pub fn reads_as(&self, other: &Self) -> bool {
        *self == Self { sensitivity: self.sensitivity, ..other.clone() }
    }

    pub fn zone(&self) -> Result<TimeZone> {
        self.timezone.as_deref().map_or(Ok(TimeZone::UTC), zone)
    }

    /// Whatever in its `by` may be the name of a column.
    pub fn names_in_by(&self) -> impl Iterator<Item = &str> {
        self.by.iter().flat_map(|by| {
            let words = by.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.chain([by.trim_matches(['"', '`'])])
        })
    }

    pub fn is_pushed(&self) -> bool {
        self.value.is_none()
    }

    pub fn validate(&self) -> Result<()> {
        let refuse = |message: String, hint| Err(Error::new(Code::BadConfig, message, hint));
        if self.name.trim().is_empty() {
            return refuse("A metric has no name.".to_owned(), "Give it one, such as gross_sales.");
        }
        if self.value.is_some() != self.time.is_some() {
            let message = format!("The metric {} has only one of `value` and `time`.", self.name);
            return refuse(message, "Give both, or neither if you push its values in.");
        }
        self.zone().map(drop)
    }
}

pub fn zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).map_err(|_| {
        Error::new(
            Code::BadConfig,
            format!("There is no time zone called {name}."),
            "Use an IANA name, such as Europe/Oslo or UTC.",
        )
    })
}

/// Adds, tunes or mutes one check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct CheckRule {
    /// A table, by its id or any unambiguous name.
    pub asset: String,
    /// The kind of check, such as `unique` or `sql`.
    #[schemars(with = "String")]
    pub kind: CheckKind,
    /// The key of `unique`, or the columns of `nulls` and `drift`. Empty means every check of the kind.
    #[serde(default)]
    pub columns: Vec<String>,
    /// Silences the kind on this table, or only on `columns`.
    #[serde(default)]
    pub mute: bool,
    /// `nulls`: the share of rows that may be null, 0 by default. `volume`: how far a day may be off, 0.15 by default.
    /// `drift`: the limit of the stability index.
    pub tolerance: Option<f64>,
    /// `freshness`: how old the newest row may be, on days off too.
    pub max_age_hours: Option<f64>,
    /// `sql`: the check's name. `test` and `metric`: which one to mute. `sales/north` is one segment.
    pub name: Option<String>,
    /// `sql`: a query whose rows are failures. `{table}` stands for the asset's table.
    pub sql: Option<String>,
}

/// Silences the results that a rule on their asset mutes.
pub fn mute(results: &mut [CheckResult], rules: &[&CheckRule]) {
    for result in results {
        if rules.iter().any(|rule| rule.mute && rule.covers(result)) {
            result.status = CheckStatus::Muted;
        }
    }
}

impl CheckRule {
    fn covers(&self, result: &CheckResult) -> bool {
        let is_listed = |column: &String| self.has_column(column);
        // A key is all of its columns, and a part of it is another key.
        let is_whole = self.kind != CheckKind::Unique || self.columns.len() == result.columns.len();
        let is_on_columns =
            !result.columns.is_empty() && is_whole && result.columns.iter().all(is_listed);
        // A metric's subject goes on with its segment.
        let is_named = |name: &String| {
            let rest = result.subject().strip_prefix(name.as_str());
            rest.is_some_and(|rest| {
                rest.is_empty() || self.kind == CheckKind::Metric && rest.starts_with('/')
            })
        };
        self.kind == result.kind
            && self.kind != CheckKind::Scan
            && (self.columns.is_empty() || is_on_columns)
            && self.name.as_ref().is_none_or(is_named)
    }

    /// It silences a check, and adds or tunes none.
    pub fn only_mutes(&self) -> bool {
        self.mute && self.is_bare()
    }

    pub fn is_bare(&self) -> bool {
        self.tolerance.is_none() && self.max_age_hours.is_none() && self.sql.is_none()
    }

    pub(crate) fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.eq_ignore_ascii_case(name))
    }

    pub fn validate(&self) -> Result<()> {
        let fault = match self.kind {
            CheckKind::Sql if self.name.is_none() || self.sql.is_none() && !self.mute => {
                "needs `name` and `sql`"
            }
            CheckKind::Unique | CheckKind::Nulls if !self.mute && self.columns.is_empty() => {
                "needs `columns`"
            }
            _ if self.tolerance.is_some_and(|share| !(0.0..=1.0).contains(&share)) => {
                "needs a `tolerance` between 0 and 1"
            }
            _ if self.max_age_hours.is_some_and(|hours| !(hours > 0.0 && hours < 1e6)) => {
                "needs a `max_age_hours` above 0"
            }
            _ => return Ok(()),
        };
        Err(Error::new(
            Code::BadConfig,
            format!("The {} check on {} {fault}.", self.kind.name(), self.asset),
            "See docs/checks.md for each kind's settings.",
        ))
    }
}

/// How one table is scanned.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TableRule {
    /// A table, by its id or any unambiguous name. Naming it makes it watched.
    pub asset: String,
    /// `false` leaves the table out.
    pub watch: Option<bool>,
    /// The column that says when a row arrived.
    pub time: Option<String>,
    /// Scans only today and this many days before. Over 100 million estimated rows, or 10 GiB in BigQuery's partitions, the default is 7.
    pub window_days: Option<u32>,
}
