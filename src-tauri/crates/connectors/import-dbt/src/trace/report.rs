//! Says what could not be traced, and what would fix it.

use countersign_base::{Error, Relation, words};
use countersign_graph::{Asset, Problem, ProblemKind};

const WIDENED: &str = "Until then, a change to any column upstream counts as reaching it.";

/// What became of the lineage of a model without compiled SQL.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Uncompiled {
    Kept,
    FromRawCode,
    Untraced,
}

pub(super) fn not_compiled(mut models: Vec<(String, Uncompiled)>) -> Option<Problem> {
    if models.is_empty() {
        return None;
    }
    models.sort_by(|a, b| a.0.cmp(&b.0));
    let mut message =
        format!("The manifest has no compiled SQL for {}.", words::count(models.len(), "model"));
    let outcomes = [
        (Uncompiled::Untraced, "is unknown"),
        (Uncompiled::Kept, "is kept from an earlier import"),
        (Uncompiled::FromRawCode, "is read from the raw code"),
    ];
    for (outcome, phrase) in outcomes {
        let names =
            words::list(models.iter().filter(|(_, how)| *how == outcome).map(|(name, _)| name));
        if !names.is_empty() {
            message.push_str(&format!(" Column lineage {phrase} for {names}."));
        }
    }
    let hint = "Run `dbt compile` or `dbt docs generate` on the whole project, then sync again.";
    Some(Problem::new(ProblemKind::NotCompiled, message, hint))
}

pub(super) fn python(model: &Asset) -> Problem {
    let message = format!("{} is written in Python, so its columns cannot be traced.", model.name);
    let hint = "Nothing needs fixing. A change to any column upstream counts as reaching it.";
    Problem::new(ProblemKind::UntracedColumns, message, hint).about(model)
}

pub(super) fn unparsable(model: &Asset, error: &Error) -> Problem {
    let message = format!("The columns of {} could not be traced. {}", model.name, error.message);
    Problem::new(ProblemKind::UntracedColumns, message, format!("{} {WIDENED}", error.hint))
        .about(model)
}

/// What is missing from the lineage of a model whose SQL was read.
pub(super) struct Gaps<'a> {
    pub columns: Vec<&'a str>,
    /// An input of a join or a filter is untraced.
    pub rows: bool,
    pub has_unknown_columns: bool,
    pub unknown_tables: &'a [Relation],
    pub unread_parents: Vec<&'a Asset>,
}

impl Gaps<'_> {
    /// Whether the model may read columns that feed none of its listed ones.
    pub fn may_read_more(&self) -> bool {
        self.rows || self.has_unknown_columns || !self.unread_parents.is_empty()
    }

    pub fn problem(&self, model: &Asset) -> Option<Problem> {
        if self.columns.is_empty() && !self.may_read_more() {
            return None;
        }
        let unknown = words::list(self.unknown_tables.iter().map(Relation::to_string));
        let unread = words::list(self.unread_parents.iter().map(|parent| &parent.name));
        let findings = [
            (
                !self.columns.is_empty(),
                format!("The inputs of {} are not all known.", words::list(&self.columns)),
            ),
            (self.rows, "The inputs of a join or a filter are not all known.".to_owned()),
            (self.has_unknown_columns, "A star covers columns that nothing lists.".to_owned()),
            (!unknown.is_empty(), format!("It reads {unknown} without ref() or source().")),
            (
                !unread.is_empty(),
                format!("It depends on {unread}, which its compiled SQL does not read."),
            ),
        ];
        let findings: Vec<_> =
            findings.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text).collect();
        let remedy = match (unknown.is_empty(), unread.is_empty()) {
            (false, _) => "Name every table through ref() or source().",
            (true, false) => {
                "Compile the project after building it, or remove the unused dependency."
            }
            (true, true) => {
                "Build the project and run `dbt docs generate`, so that the catalog is current."
            }
        };
        let message =
            format!("The column lineage of {} is incomplete. {}", model.name, findings.join(" "));
        Some(
            Problem::new(ProblemKind::UntracedColumns, message, format!("{remedy} {WIDENED}"))
                .about(model),
        )
    }
}
