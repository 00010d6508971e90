//! The code of a project that decides what tables hold, and is in no model's query for a full build.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_sql::template::{Kind, Template};
use serde_json::{Value, json};

use super::{BUILT_IN, Definitions, Footprint, Node, words_of};

const INCREMENTAL_SETTINGS: [&str; 8] = [
    "unique_key",
    "incremental_strategy",
    "incremental_predicates",
    "merge_update_columns",
    "merge_exclude_columns",
    "event_time",
    "batch_size",
    "lookback",
];
const SNAPSHOT_SETTINGS: [&str; 7] = [
    "unique_key",
    "strategy",
    "updated_at",
    "check_cols",
    "hard_deletes",
    "invalidate_hard_deletes",
    "dbt_valid_to_current",
];
/// Statements that leave every row as it is.
const UPKEEP: [&str; 6] = ["analyze", "vacuum", "grant ", "revoke ", "comment on", "create index"];
/// What these do shows in a compiled query, in a table's name or in a test.
const SHOWN_OVERRIDES: [&str; 2] = ["generate_", "test_"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unqueried {
    /// The hooks and the `sql_header` of the node with this name.
    Hooks(String),
    /// `on-run-start` and `on-run-end`.
    ProjectHooks,
    /// What the ordinary run of this incremental model reads and replaces.
    Increments(String),
    /// When this snapshot records a row.
    History(String),
    /// A materialization, or a macro in the place of one of dbt's.
    Override(String),
}

/// What a model asks the warehouse while it compiles. The answer is about the tables as they are today.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Introspection {
    Columns,
    Rows,
}

impl Definitions {
    pub fn unqueried_changes(&self, head: &Self) -> Vec<Unqueried> {
        let (before, after) = (self.unqueried(), head.unqueried());
        let remains = |name: &String| head.nodes.values().any(|node| node.name == *name);
        let is_changed = |part: &&Unqueried| match (before.get(*part), after.get(*part), *part) {
            (Some(before), Some(after), _) => before != after,
            // A table's first build is the one that the query shows.
            (.., Unqueried::Increments(_) | Unqueried::History(_)) => false,
            (.., Unqueried::Hooks(name)) => remains(name),
            _ => true,
        };
        let parts = BTreeSet::from_iter(before.keys().chain(after.keys()));
        parts.into_iter().filter(is_changed).cloned().collect()
    }

    pub fn introspection(&self, model: &str) -> Option<Introspection> {
        let (_, words) = self.called_by([self.nodes.get(model)?.raw_code.as_str()]);
        match () {
            () if words.contains("run_query") || words.contains("load_result") => {
                Some(Introspection::Rows)
            }
            () => words.contains("get_columns_in_relation").then_some(Introspection::Columns),
        }
    }

    /// The model's tests that have this column's name in their SQL, their filter or their arguments.
    pub fn tests_naming(&self, model: &str, column: &str) -> Vec<&str> {
        let names_it = |test: &&Node| {
            // A relationship's `field` is in the table that it points to, and all else in its own.
            let is_own = test.attached_node.as_deref().is_none_or(|it| it == model);
            let is_target = !is_own || test.depends_on.nodes.len() == 1;
            let arguments = test.test_metadata["kwargs"].as_object().into_iter().flatten();
            let arguments = arguments.filter(|(key, _)| match key.as_str() {
                "model" | "to" | "values" => false,
                "field" => is_target,
                _ => is_own,
            });
            let mut texts = Vec::from_iter(arguments.map(|(_, value)| text_in(value)));
            texts.extend(is_own.then(|| text_in(&test.config["where"])));
            texts.extend(test.test_metadata.is_null().then(|| test.raw_code.clone()));
            texts.iter().flat_map(|it| words_of(it)).any(|it| it.eq_ignore_ascii_case(column))
        };
        self.tests_of(&[model].into()).filter(names_it).map(|it| it.name.as_str()).collect()
    }

    /// Whether a model looks through dbt's `graph`, so that any other's settings can change its query.
    pub fn reads_its_graph(&self) -> bool {
        let models = self.nodes.values().filter(|it| it.resource_type == "model");
        let codes = Vec::from_iter(models.map(|it| it.raw_code.as_str()));
        let macros = self.called_by(codes.clone()).0.into_iter().map(|it| it.macro_sql.as_str());
        let marks = ["graph.nodes", "graph.sources", "graph["];
        macros.chain(codes).any(|text| marks.iter().any(|mark| text.contains(mark)))
    }

    fn unqueried(&self) -> BTreeMap<Unqueried, Footprint> {
        let mut texts = BTreeMap::<_, String>::new();
        let mut add = |part, text: &str| texts.entry(part).or_default().push_str(text);
        for node in self.nodes.values() {
            let name = || node.name.clone();
            hooks(node).for_each(|sql| add(Unqueried::Hooks(name()), sql));
            match (node.resource_type.as_str(), node.config["materialized"].as_str()) {
                ("operation", _) if !is_upkeep(&node.raw_code) => {
                    add(Unqueried::ProjectHooks, &node.raw_code);
                }
                ("snapshot", _) => {
                    add(Unqueried::History(name()), &settings(node, &SNAPSHOT_SETTINGS));
                }
                (_, Some("incremental")) => {
                    add(Unqueried::Increments(name()), &self.increments(node));
                }
                _ => {}
            }
        }
        let is_shown = |name: &str| {
            BUILT_IN.contains(&name) || SHOWN_OVERRIDES.iter().any(|it| name.starts_with(it))
        };
        for name in self.overrides().into_iter().filter(|name| !is_shown(name)) {
            add(Unqueried::Override(name.to_owned()), name);
        }
        // A folder's hook is the same text on each of its models.
        let mut known = HashMap::new();
        let with_calls = |(part, text): (Unqueried, String)| {
            let footprint = known.entry(text).or_insert_with_key(|text| {
                self.with_calls(&[(String::new(), text.clone())].into(), Vec::new())
            });
            (part, footprint.clone())
        };
        texts.into_iter().map(with_calls).collect()
    }

    fn increments(&self, model: &Node) -> String {
        let macros = self.called_by([model.raw_code.as_str()]).0;
        let texts = macros.iter().map(|it| &it.macro_sql).chain([&model.raw_code]);
        let words = texts.flat_map(|it| incremental_parts(it)).flat_map(spelled_alike);
        settings(model, &INCREMENTAL_SETTINGS) + &Vec::from_iter(words).join(" ")
    }
}

/// Its tokens, whatever its comments, its layout and the case of its words.
fn spelled_alike(code: &str) -> impl Iterator<Item = String> {
    Template::new(code).tokens.into_iter().map(|token| match token.kind {
        Kind::Word => token.text.to_lowercase(),
        Kind::Expression | Kind::Tag => Vec::from_iter(token.text.split_whitespace()).join(" "),
        _ => token.text.to_owned(),
    })
}

fn text_in(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn settings(node: &Node, keys: &[&str]) -> String {
    json!(Vec::from_iter(keys.iter().map(|key| &node.config[key]))).to_string()
}

fn hooks(node: &Node) -> impl Iterator<Item = &str> {
    let hooks = ["pre-hook", "post-hook"].map(|key| node.config[key].as_array());
    let hooks = hooks.into_iter().flatten().flatten().map(|hook| &hook["sql"]);
    hooks.chain([&node.config["sql_header"]]).filter_map(Value::as_str).filter(|it| !is_upkeep(it))
}

fn is_upkeep(sql: &str) -> bool {
    let sql = sql.to_lowercase();
    let mut statements = sql.split(';').map(str::trim).filter(|it| !it.is_empty());
    statements.all(|it| UPKEEP.iter().any(|start| it.starts_with(start)))
}

/// Each `if` block that asks `is_incremental`, or the whole text where it is asked in another way.
fn incremental_parts(code: &str) -> Vec<&str> {
    let (mut parts, mut open) = (Vec::new(), Vec::new());
    for (at, _) in code.match_indices("{%") {
        let tag = code[at..].split("%}").next().unwrap_or_default();
        let asks = tag.contains("is_incremental");
        match (words_of(tag).next(), open.last_mut()) {
            (Some("if"), _) => open.push((at, asks)),
            (Some("elif"), Some(block)) => block.1 |= asks,
            (Some("endif"), _) => {
                parts.extend(open.pop().filter(|block| block.1).map(|block| &code[block.0..at]));
            }
            _ => {}
        }
    }
    let count = |text: &str| text.matches("is_incremental").count();
    if count(&parts.concat()) < count(code) { vec![code] } else { parts }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "select a from t {% if is_incremental() %} where {{ since() }} {% endif %}";

    fn project(pointer: &str, value: Value) -> Definitions {
        let own = |name: &str| json!({ "name": name, "package_name": "shop", "macro_sql": "1" });
        let mut project = json!({
            "metadata": { "project_name": "shop" },
            "nodes": {
                "fct": { "name": "fct", "resource_type": "model", "raw_code": CODE,
                    "config": { "materialized": "incremental", "pre-hook": [{ "sql": "{{ tidy() }}" }] } },
                "log": { "name": "log", "resource_type": "snapshot", "config": { "check_cols": "all" } },
            },
            "macros": { "since": own("since"), "tidy": own("tidy"), "view": own("materialization_view") },
        });
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        project.pointer_mut(parent).unwrap()[key] = value;
        serde_json::from_value(project).unwrap()
    }

    #[test]
    fn a_change_that_no_query_shows_is_found() {
        let [hooks, increments] =
            [Unqueried::Hooks, Unqueried::Increments].map(|it| Some(it("fct".to_owned())));
        let end = json!({ "resource_type": "operation", "raw_code": "delete from fct" });
        let upkeep = json!([{ "sql": "GRANT select on {{ this }} to bi; analyze {{ this }}" }]);
        let cases = [
            ("/nodes/fct/config/post-hook", json!([{ "sql": "delete" }]), hooks.clone()),
            ("/nodes/fct/config/sql_header", json!("set time zone 'CET'"), hooks.clone()),
            ("/macros/tidy/macro_sql", json!("delete"), hooks),
            ("/nodes/end", end, Some(Unqueried::ProjectHooks)),
            ("/nodes/fct/raw_code", json!(CODE.replace("where", "where not")), increments.clone()),
            ("/nodes/fct/config/unique_key", json!("a"), increments.clone()),
            ("/macros/since/macro_sql", json!("2"), increments),
            ("/nodes/log/config/check_cols", json!(["a"]), Some(Unqueried::History("log".into()))),
            (
                "/macros/view/macro_sql",
                json!("2"),
                Some(Unqueried::Override("materialization_view".into())),
            ),
            ("/nodes/fct/config/post-hook", upkeep, None),
            ("/nodes/fct/raw_code", json!(CODE.replace("a from", "a, b\nfrom")), None),
            ("/nodes/fct/config/materialized", json!("table"), None),
            ("/nodes/log/config/tags", json!(["daily"]), None),
        ];
        let base = project("/metadata/user", Value::Null);
        for (pointer, value, part) in cases {
            let found = base.unqueried_changes(&project(pointer, value));
            assert_eq!(found, Vec::from_iter(part), "{pointer}");
        }
    }

    #[test]
    fn a_relationship_names_a_column_of_each_of_its_tables() {
        let test = json!({ "name": "known", "resource_type": "test", "attached_node": "fct",
            "depends_on": { "nodes": ["fct", "log"] }, "config": { "where": "is_open" },
            "test_metadata": { "kwargs": { "column_name": "log_id", "field": "id" } } });
        let project = project("/nodes/known", test);
        let named = |model| {
            let columns = ["log_id", "id", "is_open"].into_iter();
            Vec::from_iter(columns.filter(|it| project.tests_naming(model, it) == ["known"]))
        };
        assert_eq!([named("fct"), named("log")], [vec!["log_id", "is_open"], vec!["id"]]);
    }

    #[test]
    fn what_a_model_asks_as_it_compiles_is_found_through_macros() {
        let asks = |sql: &str| project("/macros/since/macro_sql", json!(sql)).introspection("fct");
        assert_eq!(asks("{{ run_query(sql) }}"), Some(Introspection::Rows));
        assert_eq!(asks("adapter.get_columns_in_relation(t)"), Some(Introspection::Columns));
        assert_eq!(asks("1"), None);
    }
}
