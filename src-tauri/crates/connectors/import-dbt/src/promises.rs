//! What a project promises about its rows: keys and columns that are never null, from tests,
//! constraints and configs.

use countersign_graph::{Asset, AssetKind, DbtFacts, DbtTest};
use countersign_sql::{
    Dialect,
    template::{Kind, Template},
};

use crate::{
    manifest::{Constraint, Node, TestMetadata},
    names,
};

/// Adapters whose incremental models merge unless told otherwise.
const MERGING_ADAPTERS: [&str; 3] = ["snowflake", "bigquery", "databricks"];

struct Promise {
    columns: Vec<String>,
    unique: bool,
    not_null: bool,
}

impl Promise {
    fn of_constraint(constraint: &Constraint<'_>, columns: Vec<String>) -> Self {
        let kind = &*constraint.kind;
        let unique = matches!(kind, "primary_key" | "unique");
        Self { columns, unique, not_null: matches!(kind, "primary_key" | "not_null") }
    }

    fn of_test(node: &Node<'_>, test: &TestMetadata<'_>, dialect: Dialect) -> Option<Self> {
        let arguments = &test.kwargs;
        if node.config.filter.get().or(arguments.row_condition.get()).is_some() {
            return None;
        }
        let (unique, not_null) = match &*test.name {
            "unique"
            | "unique_key"
            | "unique_combination_of_columns"
            | "expect_column_values_to_be_unique"
            | "expect_compound_columns_to_be_unique" => (true, false),
            "not_null" | "expect_column_values_to_not_be_null" => (false, true),
            "primary_key" => (true, true),
            _ => return None,
        };
        let lists =
            [&arguments.combination_of_columns, &arguments.column_list, &arguments.column_names];
        let listed: Vec<&str> = lists.iter().flat_map(|list| list.iter()).collect();
        let columns = if listed.is_empty() {
            let joined = || joined_columns(tested_column(node).filter(|_| !not_null)?, dialect);
            plain_columns(tested_column(node), dialect).or_else(joined)?
        } else if *arguments.quote_columns {
            listed.iter().map(|name| dialect.fold(name, true)).collect()
        } else {
            plain_columns(listed, dialect)?
        };
        Some(Self { columns, unique, not_null })
    }

    fn record(&self, facts: &mut DbtFacts) {
        let is_same = |key: &Vec<String>| {
            key.len() == self.columns.len() && key.iter().all(|name| self.columns.contains(name))
        };
        if self.unique && !self.columns.is_empty() && !facts.keys.iter().any(is_same) {
            facts.keys.push(self.columns.clone());
        }
        for column in self.columns.iter().filter(|_| self.not_null) {
            if !facts.not_null.contains(column) {
                facts.not_null.push(column.clone());
            }
        }
    }
}

/// Records the node's constraints, and its `unique_key` where dbt merges on it. Other strategies
/// use that key to replace whole groups of rows, and a snapshot keeps many rows for each.
pub(crate) fn from_node(facts: &mut DbtFacts, node: &Node<'_>, adapter: &str, dialect: Dialect) {
    for constraint in node.constraints.iter() {
        let columns = plain_columns(constraint.columns.iter(), dialect).unwrap_or_default();
        Promise::of_constraint(constraint, columns).record(facts);
    }
    for (name, column) in &node.columns.0 {
        for constraint in column.constraints.iter() {
            let name = documented_name(name, *column.quote, dialect);
            Promise::of_constraint(constraint, vec![name]).record(facts);
        }
    }
    let merges = match facts.incremental_strategy.as_deref() {
        None | Some("default") => MERGING_ADAPTERS.contains(&adapter),
        Some(strategy) => strategy == "merge",
    };
    if merges && facts.materialized.as_deref() == Some("incremental") {
        let columns = plain_columns(facts.unique_key.iter().map(String::as_str), dialect);
        Promise { columns: columns.unwrap_or_default(), unique: true, not_null: false }
            .record(facts);
    }
}

/// The warehouse's name for a column in a properties file.
pub(crate) fn documented_name(name: &str, quoted: bool, dialect: Dialect) -> String {
    let as_sql = if quoted { None } else { names::column(name, dialect) };
    as_sql.unwrap_or_else(|| dialect.fold(name, true))
}

/// `None` when any of them is an expression.
fn plain_columns<'a>(
    columns: impl IntoIterator<Item = &'a str>,
    dialect: Dialect,
) -> Option<Vec<String>> {
    columns.into_iter().map(|sql| names::column(sql, dialect)).collect()
}

/// The columns of `a || '-' || b` or `concat(a, b)`. If that is unique, so are they together.
fn joined_columns(sql: &str, dialect: Dialect) -> Option<Vec<String>> {
    let (code, mut columns) = (Template::new(sql), Vec::new());
    for (at, token) in code.tokens.iter().enumerate() {
        match token.kind {
            _ if code.follows(at, ":: as") || token.is("|| :: ( ) , as") => {}
            Kind::Literal => {}
            Kind::Word if code.is(at + 1, "(") => {
                token.is("concat concat_ws cast coalesce md5").then_some(())?;
            }
            Kind::Word | Kind::QuotedName => columns.push(names::column(token.text, dialect)?),
            _ => return None,
        }
    }
    (columns.len() > 1).then_some(columns)
}

fn tested_column<'a>(node: &'a Node<'_>) -> Option<&'a str> {
    let argument = node.test_metadata.as_ref().and_then(|test| test.kwargs.column_name.get());
    argument.or(node.column_name.get())
}

/// A test that is not yet tied to the assets that it tests.
pub(crate) struct Test {
    pub summary: DbtTest,
    pub reads: Vec<String>,
    attached_to: Option<String>,
    /// The `ref()` or `source()` call of a generic test.
    subject: Option<String>,
    promise: Option<Promise>,
}

impl Test {
    pub fn new(id: &str, node: &Node<'_>, dialect: Dialect) -> Self {
        let generic = node.test_metadata.as_ref();
        let kind = generic.and_then(|test| test.name.owned());
        let column = |sql: &str| names::column(sql, dialect).unwrap_or_else(|| sql.to_owned());
        Self {
            summary: DbtTest {
                id: id.to_owned(),
                name: node.name.to_string(),
                kind: kind.or_else(|| id.starts_with("unit_test.").then(|| "unit".to_owned())),
                column: tested_column(node).map(column),
                last_run: None,
            },
            reads: node.depends_on.nodes.iter().map(str::to_owned).collect(),
            attached_to: node.attached_node.owned(),
            subject: generic
                .and_then(|test| test.kwargs.model.get())
                .map(|call| call.replace('"', "'")),
            promise: generic.and_then(|test| Promise::of_test(node, test, dialect)),
        }
    }

    /// Adds the test to `asset`, one of those it reads, unless it only looks values up there.
    pub fn attach(&self, asset: &mut Asset) {
        let Some(facts) = &mut asset.dbt else { return };
        let is_subject = match (&self.attached_to, &self.subject) {
            _ if self.reads.len() == 1 => true,
            (Some(id), _) => id == asset.id.as_str(),
            (None, Some(call)) => {
                let mut names = facts.source_name.iter().chain([&facts.name]);
                call.contains("source(") == (asset.kind == AssetKind::Source)
                    && names.all(|name| call.contains(&format!("'{name}'")))
            }
            (None, None) => true,
        };
        if is_subject {
            facts.tests.push(self.summary.clone());
            if let Some(promise) = &self.promise {
                promise.record(facts);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_are_only_joined_are_a_key() {
        let key = |sql| joined_columns(sql, Dialect::Postgres).map(|names| names.join(" "));
        for sql in ["a || '-' || b", "concat(a, '_', cast(b as varchar(9)))", "(a::text || \"b\")"]
        {
            assert_eq!(key(sql).as_deref(), Some("a b"), "{sql}");
        }
        assert_eq!([key("a + b"), key("random() || a || b"), key("lower(a)")], [None, None, None]);
    }
}
