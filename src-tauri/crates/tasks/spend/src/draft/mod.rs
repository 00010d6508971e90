//! The edits and statements that reach a goal. Nothing here applies them.

mod job_label;
mod query_tag;
mod retire;
mod setting;

use countersign_base::{Code, Error, Result};
use countersign_graph::Graph;
use countersign_repair::FileChange;
use countersign_sql::Dialect;

use crate::{SpendGoal, meter::only_on_snowflake};

const PROJECT_FILE: &str = "dbt_project.yml";
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Gives a file of the dbt project, or `None` when there is none at that path.
type Read<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SpendDraft {
    /// What holds afterwards, in one sentence.
    pub outcome: String,
    pub steps: Vec<String>,
    pub changes: Vec<FileChange>,
    /// For the owner to run in the warehouse.
    pub statements: Vec<String>,
    /// The statements that reverse those.
    pub undo: Vec<String>,
}

impl SpendGoal {
    /// A goal that is reached by undo has no changes here: they are the reverse of those it undoes.
    pub fn draft(
        &self,
        graph: &Graph,
        dialect: Dialect,
        read: &dyn Fn(&str) -> Result<Option<String>>,
    ) -> Result<SpendDraft> {
        let undone = |outcome: String, step: &str| SpendDraft {
            outcome,
            steps: vec!["Apply the change to the dbt project.".to_owned(), step.to_owned()],
            ..SpendDraft::default()
        };
        match (self, dialect) {
            (Self::Retired { model, .. }, _) => retire::draft(model, graph, read),
            (Self::Restored { model, .. }, _) => Ok(undone(
                format!("dbt builds {} again.", graph.name(model)),
                "Build the model, to bring its table up to date.",
            )),
            (Self::Tagged { .. }, Dialect::Snowflake) => query_tag::draft(graph, read),
            (Self::Tagged { .. }, Dialect::BigQuery) => job_label::draft(read),
            (Self::Tagged { .. }, _) => Err(Error::new(
                Code::BadConfig,
                "Query tags can be drafted only for Snowflake and BigQuery.",
                "Connect the warehouse that dbt builds in.",
            )),
            (Self::Untagged, _) => Ok(undone(
                "dbt's queries are tagged as they were before.".to_owned(),
                "Deploy it. Queries that have run keep their tags.",
            )),
            (Self::Set { warehouse, setting, from, to }, Dialect::Snowflake) => {
                setting.draft(warehouse, from, to)
            }
            (Self::Set { .. }, _) => Err(only_on_snowflake()),
        }
    }
}

fn required(path: &str, read: Read<'_>) -> Result<String> {
    read(path)?.ok_or_else(|| {
        let message = format!("The dbt project has no file {path}.");
        Error::new(Code::NotFound, message, "Sync the workspace, and measure again.")
    })
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// `text` with more lines, which end as its own do.
fn with_lines_added(text: &str, lines: &[&str]) -> String {
    let end = line_end(text);
    let last_end = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    format!("{text}{last_end}{}{end}", lines.join(end))
}

/// A line of YAML up to its comment.
fn uncommented(line: &str) -> &str {
    let line = line.trim_start_matches(BYTE_ORDER_MARK);
    let starts_a_comment = |at: &usize| *at == 0 || line[..*at].ends_with([' ', '\t']);
    let comment = line.match_indices('#').map(|(at, _)| at).find(starts_a_comment);
    line[..comment.unwrap_or(line.len())].trim_end()
}

/// What follows the key, if the line of YAML starts with it.
fn value_of<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    let (name, value) = uncommented(line).split_once(':')?;
    (name.trim_end().trim_matches(['"', '\'']) == key).then(|| value.trim())
}

fn tagging_steps() -> Vec<String> {
    let steps =
        ["Apply the change to the dbt project.", "Run dbt, so that a tagged query is seen."];
    steps.map(str::to_owned).into()
}
