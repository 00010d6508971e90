//! What a rerun does to each model, and the dbt commands that do it.

mod commands;
mod repair;

use countersign_dbt::Footprint;
use countersign_graph::AssetId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use self::commands::{Rebuild, Tests};
pub use self::repair::Repair;
pub(crate) use self::repair::{Table, Window};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Rerun {
    /// The incremental models that must be rebuilt from scratch.
    pub full_refresh: Vec<String>,
    /// Every model that is run, parents first.
    pub models: Vec<String>,
    /// The arguments of each dbt command, in order.
    pub commands: Vec<Vec<String>>,
    /// Why each full refresh or repair is needed, or that none is.
    pub reasons: Vec<String>,
    /// Absent from a rerun without commands, and from one that release 0.1 planned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub binding: Option<Binding>,
}

/// What the commands stand for. It is signed with them, and checked again before they run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Binding {
    /// dbt's target.
    pub target: Option<String>,
    /// The digest of each model, test, hook, macro and var that the commands execute.
    pub code: Footprint,
    /// Parents first.
    pub steps: Vec<Step>,
    /// The dbt tests that fail with the fix and without it, and so are not run.
    pub skipped_tests: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Step {
    pub asset: AssetId,
    pub method: Method,
    /// Rows that are out of date are the fault, so they may give way to those with their key.
    pub updates_rows: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub removes: Option<Removal>,
    /// The columns that are masked. Their values are meant to go, and so make no row history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub masks: Option<Vec<String>>,
}

/// Rows that the source has deleted. The signature lets at most this many go.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Removal {
    pub asset: AssetId,
    /// Rows whose `column` is before `from` are history, and stay.
    pub column: String,
    /// In SQL.
    pub from: String,
    pub rows: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[ts(rename = "RerunMethod")]
pub enum Method {
    /// An ordinary run.
    Run,
    FullRefresh,
    /// Some rows are replaced, and an ordinary run follows.
    Repair(Repair),
}

impl Rerun {
    pub fn steps(&self) -> &[Step] {
        self.binding.as_ref().map_or(&[], |binding| &binding.steps)
    }

    pub fn removals(&self) -> impl Iterator<Item = &Removal> {
        self.steps().iter().flat_map(|step| &step.removes)
    }

    pub fn repairs_mut(&mut self) -> impl Iterator<Item = &mut Repair> {
        let steps = self.binding.iter_mut().flat_map(|binding| &mut binding.steps);
        steps.filter_map(|step| match &mut step.method {
            Method::Repair(repair) => Some(repair),
            _ => None,
        })
    }

    /// Rewrites each statement that a repair hands to dbt, which renders it as Jinja.
    pub fn edit_statements(&mut self, mut edit: impl FnMut(&str) -> String) {
        self.commands.iter_mut().for_each(|command| repair::edit_statements(command, &mut edit));
    }
}
