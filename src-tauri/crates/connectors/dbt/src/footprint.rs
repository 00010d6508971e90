//! Everything of a project that running some of its models would execute.
//!
//! It goes by what the files say, and not by compiled SQL, so it is the same on any machine and at
//! any time. A macro or a var counts when its name is a word of anything that counts.

mod unqueried;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
};

use countersign_base::{Digest, files};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{layout::PROJECT_FILE, stand_ins};

pub use unqueried::{Introspection, Unqueried};

/// The settings of `dbt_project.yml` that bear on every node, and show in none.
const SHARED_SETTINGS: [&str; 5] = ["profile", "dispatch", "flags", "query-comment", "quoting"];
/// dbt calls these by a name that it puts together itself.
const CALLED_BY_DBT: [&str; 2] = ["materialization_", "get_incremental_"];
/// A macro of such a name replaces a function of dbt's context.
const BUILT_IN: [&str; 4] = ["ref", "source", "config", "var"];

/// The digest of each part, by a name that a person can find it by.
pub type Footprint = BTreeMap<String, Digest>;

/// What a parsed project defines.
#[derive(Debug, Deserialize)]
pub struct Definitions {
    metadata: Metadata,
    nodes: BTreeMap<String, Node>,
    #[serde(default)]
    sources: BTreeMap<String, Node>,
    #[serde(default)]
    unit_tests: BTreeMap<String, Value>,
    #[serde(default)]
    macros: BTreeMap<String, Macro>,
    #[serde(skip)]
    settings: Value,
}

#[derive(Debug, Deserialize)]
struct Metadata {
    project_name: Option<String>,
    adapter_type: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Node {
    name: String,
    resource_type: String,
    raw_code: String,
    relation_name: Option<String>,
    config: Value,
    unrendered_config: Value,
    checksum: Value,
    test_metadata: Value,
    attached_node: Option<String>,
    contract: Value,
    constraints: Value,
    columns: BTreeMap<String, Value>,
    depends_on: DependsOn,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct DependsOn {
    nodes: BTreeSet<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Macro {
    name: String,
    package_name: String,
    macro_sql: String,
}

impl Definitions {
    pub(super) fn with_settings_of(mut self, project: &Path) -> Self {
        let read = |name: &str| {
            let text = files::read_text(&project.join(name), 16 * files::MIB).ok()?;
            // What cannot be taken apart counts whole.
            Some(serde_saphyr::from_str(&text).unwrap_or_else(|_| json!({ "flags": text })))
        };
        let [settings, vars]: [Value; 2] =
            [PROJECT_FILE, "vars.yml"].map(|name| read(name).unwrap_or_default());
        let shared = SHARED_SETTINGS.map(|key| settings.get(key));
        self.settings = json!({ "shared": shared, "vars": [settings.get("vars"), vars] });
        self
    }

    /// Each table's name as dbt writes it into SQL, by the unique id of its node.
    pub fn relations(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.nodes.iter().chain(&self.sources);
        all.filter_map(|(id, node)| Some((id.as_str(), node.relation_name.as_deref()?)))
    }

    pub fn has_tests(&self, models: &BTreeSet<&str>) -> bool {
        self.tests_of(models).next().is_some() || self.unit_tests_of(models).next().is_some()
    }

    /// Of the models with these unique ids, their tests, the project's hooks, and all that those call.
    pub fn footprint(&self, models: &BTreeSet<&str>) -> Footprint {
        let mut parts = BTreeMap::new();
        let mut add = |name: String, text: String| {
            parts.entry(name).or_insert_with(String::new).push_str(&text);
        };
        for node in self.executed(models) {
            let kind = if node.resource_type == "operation" { "hook" } else { &node.resource_type };
            add(format!("the {kind} {}", node.name), self.text_of(node));
        }
        for test in self.unit_tests_of(models) {
            let text = json!([test["given"], test["expect"], test["overrides"]]).to_string();
            add(format!("the unit test {}", test["name"].as_str().unwrap_or_default()), text);
        }
        add(format!("the settings of {PROJECT_FILE}"), self.settings["shared"].to_string());
        self.with_calls(&parts, self.overrides())
    }

    /// Of all that decides what these tables hold: their own code, and that of all they are built from.
    pub fn basis<'i>(&'i self, tables: impl IntoIterator<Item = &'i str>) -> Footprint {
        let (mut open, mut seen) = (Vec::from_iter(tables), BTreeSet::new());
        let mut parts = BTreeMap::<_, String>::new();
        while let Some(id) = open.pop() {
            let Some(node) = self.nodes.get(id).filter(|_| seen.insert(id)) else { continue };
            open.extend(node.depends_on.nodes.iter().map(String::as_str));
            let text =
                parts.entry(format!("the {} {}", node.resource_type, node.name)).or_default();
            text.push_str(&self.text_of(node));
            if node.resource_type == "seed" {
                text.push_str(&node.checksum["checksum"].to_string());
            }
        }
        self.with_calls(&parts, self.overrides())
    }

    /// The digests of these parts, and of the macros and vars that they or `called` lead to.
    fn with_calls(&self, parts: &BTreeMap<String, String>, called: Vec<&str>) -> Footprint {
        let texts = parts.values().map(String::as_str).chain(called);
        let (macros, words) = self.called_by(texts);
        let mut footprint: Footprint =
            parts.iter().map(|(name, text)| (name.clone(), digest(text))).collect();
        footprint.extend(macros.iter().map(|it| {
            (format!("the macro {}.{}", it.package_name, it.name), digest(&it.macro_sql))
        }));
        let mut vars = BTreeMap::new();
        let texts = parts.values().chain(macros.iter().map(|it| &it.macro_sql)).map(String::as_str);
        gather_vars(&self.settings["vars"], &Vec::from_iter(texts), &words, &mut vars);
        footprint.extend(
            vars.into_iter().map(|(name, text)| (format!("the var {name}"), digest(&text))),
        );
        footprint
    }

    fn tests_of<'d>(&'d self, models: &BTreeSet<&str>) -> impl Iterator<Item = &'d Node> {
        let is_theirs =
            |node: &&Node| node.depends_on.nodes.iter().any(|it| models.contains(&**it));
        self.nodes.values().filter(|node| node.resource_type == "test").filter(is_theirs)
    }

    fn unit_tests_of<'d>(&'d self, models: &BTreeSet<&str>) -> impl Iterator<Item = &'d Value> {
        self.unit_tests.values().filter(|test| {
            let tested = test["depends_on"]["nodes"].as_array().into_iter().flatten();
            tested.filter_map(Value::as_str).any(|id| models.contains(id))
        })
    }

    fn executed(&self, models: &BTreeSet<&str>) -> Vec<&Node> {
        let mut nodes: Vec<_> = models.iter().filter_map(|id| self.nodes.get(*id)).collect();
        nodes.extend(self.tests_of(models));
        nodes.extend(self.nodes.values().filter(|node| node.resource_type == "operation"));
        // An ephemeral model has no table, and runs as a part of whatever reads it.
        let (mut inlined, mut next) = (BTreeSet::new(), 0);
        while let Some(&node) = nodes.get(next) {
            let parents = node.depends_on.nodes.iter().filter(|id| inlined.insert(*id));
            let parents = parents.filter_map(|id| self.nodes.get(id));
            nodes.extend(parents.filter(|parent| parent.relation_name.is_none()));
            next += 1;
        }
        nodes
    }

    fn text_of(&self, node: &Node) -> String {
        let parent =
            |id: &String| self.nodes.get(id).or(self.sources.get(id))?.relation_name.clone();
        let reads: Vec<_> = node.depends_on.nodes.iter().map(parent).collect();
        let contract = (node.contract["enforced"] == true).then(|| {
            let column =
                |(name, it): (_, &Value)| json!([name, it["data_type"], it["constraints"]]);
            json!([node.constraints, Vec::from_iter(node.columns.iter().map(column))])
        });
        let arguments = node.test_metadata.get("kwargs");
        let mut facts =
            json!([node.relation_name, reads, node.unrendered_config, arguments, contract]);
        facts.sort_all_objects();
        // In JSON a line break would join the letter n to the next word.
        format!(
            "{}\n{}\n",
            node.raw_code,
            facts.to_string().replace("\\r", "").replace("\\n", "\\n ")
        )
    }

    /// The team's and the packages' macros, by the name that calls them.
    fn their_macros(&self) -> HashMap<&str, Vec<&Macro>> {
        let is_theirs = |it: &&Macro| {
            !self.comes_with_dbt(&it.package_name) && !stand_ins::is_one(&it.macro_sql)
        };
        let mut macros = HashMap::<_, Vec<_>>::new();
        for one in self.macros.values().filter(is_theirs) {
            macros.entry(undispatched(&one.name)).or_default().push(one);
        }
        macros
    }

    /// The names of those that dbt calls of its own accord.
    fn overrides(&self) -> Vec<&str> {
        let dbts = self.macros.values().filter(|it| self.comes_with_dbt(&it.package_name));
        let of_dbt: BTreeSet<_> = dbts.map(|it| undispatched(&it.name)).collect();
        // Only the root project's macros take the place of dbt's without being named.
        let is_own = |it: &&Macro| {
            self.metadata.project_name.as_ref().is_none_or(|own| *own == it.package_name)
        };
        let overrides = self.their_macros().into_iter().filter(|(name, macros)| {
            CALLED_BY_DBT.iter().any(|start| name.starts_with(start))
                || (of_dbt.contains(name) || BUILT_IN.contains(name)) && macros.iter().any(is_own)
        });
        overrides.map(|(name, _)| name).collect()
    }

    /// Those that these texts lead to, and every word on the way.
    fn called_by<'t>(
        &'t self,
        texts: impl IntoIterator<Item = &'t str>,
    ) -> (Vec<&'t Macro>, BTreeSet<&'t str>) {
        let mut uncalled = self.their_macros();
        let mut open = Vec::from_iter(texts.into_iter().flat_map(words_of));
        let (mut called, mut words) = (Vec::new(), BTreeSet::new());
        while let Some(word) = open.pop() {
            if words.insert(word) {
                let macros = uncalled.remove(undispatched(word)).unwrap_or_default();
                open.extend(macros.iter().flat_map(|it| words_of(&it.macro_sql)));
                called.extend(macros);
            }
        }
        (called, words)
    }

    fn comes_with_dbt(&self, package: &str) -> bool {
        let adapter = package.strip_prefix("dbt_");
        package == "dbt"
            || adapter.is_some() && adapter == self.metadata.adapter_type.as_deref()
            // Other adapters are built on these two.
            || matches!(adapter, Some("postgres" | "spark"))
    }
}

/// `postgres__dateadd` is called as `dateadd`.
fn undispatched(name: &str) -> &str {
    name.split_once("__").map_or(name, |(_, rest)| rest)
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A var may stand at the top, or under the name of a package.
fn gather_vars(
    vars: &Value,
    texts: &[&str],
    words: &BTreeSet<&str>,
    found: &mut BTreeMap<String, String>,
) {
    for (name, value) in vars.as_object().into_iter().flatten() {
        // A mapping is a var's value or a package's vars, so it counts only where `var` names it.
        let is_named = match value {
            Value::Object(_) => texts.iter().any(|text| names_var(text, name)),
            _ => words_of(name).all(|word| words.contains(word)),
        };
        match is_named {
            true => found.entry(name.clone()).or_default().push_str(&value.to_string()),
            false => gather_vars(value, texts, words, found),
        }
    }
    vars.as_array().into_iter().flatten().for_each(|file| gather_vars(file, texts, words, found));
}

fn names_var(text: &str, name: &str) -> bool {
    let argument =
        |call: &str| call.trim_start_matches([' ', '\n', '(', '\\', '\'', '"']).starts_with(name);
    text.split("var").skip(1).any(argument)
}

fn digest(text: &str) -> Digest {
    Digest::of(files::unix_lines(text).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footprint(edit: impl FnOnce(&mut Value)) -> Footprint {
        let model = |name: &str, code: &str, parent: &str| {
            json!({ "name": name, "resource_type": "model", "raw_code": code, "relation_name": name,
                "depends_on": { "nodes": [parent] } })
        };
        let own = |name: &str, sql: &str| json!({ "name": name, "package_name": "shop", "macro_sql": sql });
        let mut project = json!({
            "metadata": { "project_name": "shop", "adapter_type": "postgres" },
            "nodes": {
                "stg": model("stg", "select 1", "raw"),
                "inline": { "name": "inline", "resource_type": "model", "raw_code": "select 2" },
                "fct": model("fct", "select {{ cents() }}", "inline"),
                "other": model("other", "select {{ unused() }}", "stg"),
            },
            "macros": {
                "cents": own("cents", "{{ adapter.dispatch('round_off')(var('places')) }}"),
                "round": own("postgres__round_off", "round(x)"),
                "unused": own("unused", "1"),
                "audit": own("audit", "insert into audit"),
                "dbt": { "name": "generate_schema_name", "package_name": "dbt" },
            },
            "vars": { "shop": { "places": 2 }, "region": "eu" },
        });
        project["nodes"]["fct"]["unrendered_config"] = json!({ "post-hook": "{{\naudit() }}" });
        edit(&mut project);
        let mut definitions: Definitions = serde_json::from_value(project.clone()).unwrap();
        definitions.settings = json!({ "vars": [project["vars"]] });
        definitions.footprint(&["fct"].into())
    }

    #[test]
    fn a_tables_basis_is_all_that_it_is_built_from() {
        let basis = |seed: &str, other: &str| {
            let project = json!({ "metadata": {}, "nodes": {
                "rates": { "name": "rates", "resource_type": "seed", "checksum": { "checksum": seed } },
                "stg": { "name": "stg", "resource_type": "model", "depends_on": { "nodes": ["rates"] } },
                "fct": { "name": "fct", "resource_type": "model", "depends_on": { "nodes": ["stg"] } },
                "other": { "name": "other", "raw_code": other, "depends_on": { "nodes": ["stg"] } },
            }});
            serde_json::from_value::<Definitions>(project).unwrap().basis(["fct"])
        };
        assert_eq!(basis("a", "select 1"), basis("a", "select 2"));
        assert_ne!(basis("a", "select 1"), basis("b", "select 1"));
    }

    #[test]
    fn it_changes_with_what_would_run_and_with_nothing_else() {
        let test =
            json!({ "name": "t", "resource_type": "test", "depends_on": { "nodes": ["fct"] } });
        let hook = json!({ "name": "end", "resource_type": "operation", "raw_code": "delete" });
        let schema = json!({ "name": "generate_schema_name", "package_name": "shop" });
        let cases = [
            ("/nodes/fct/raw_code", json!("select 2 * {{ cents() }}"), Some("the model fct")),
            ("/nodes/fct/unrendered_config/sql_header", json!("drop"), Some("the model fct")),
            ("/nodes/fct/relation_name", json!("dev.fct"), Some("the model fct")),
            ("/nodes/inline/raw_code", json!("select 3"), Some("the model inline")),
            ("/nodes/test", test, Some("the test t")),
            ("/nodes/hook", hook, Some("the hook end")),
            ("/macros/round/macro_sql", json!("x"), Some("the macro shop.postgres__round_off")),
            ("/macros/audit/macro_sql", json!("delete"), Some("the macro shop.audit")),
            ("/macros/schema", schema, Some("the macro shop.generate_schema_name")),
            ("/vars/shop/places", json!(0), Some("the var places")),
            ("/vars/region", json!("us"), None),
            ("/nodes/fct/description", json!("Orders"), None),
            ("/nodes/stg/raw_code", json!("select 4"), None),
            ("/nodes/other/raw_code", json!("select 5"), None),
            ("/macros/unused/macro_sql", json!("2"), None),
            ("/macros/dbt/macro_sql", json!("a newer dbt"), None),
        ];
        let signed = footprint(|_| {});
        for (pointer, value, part) in cases {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            let now = footprint(|project| project.pointer_mut(parent).unwrap()[key] = value);
            let changed = now.iter().filter(|(name, digest)| signed.get(*name) != Some(digest));
            let changed: Vec<_> = changed.map(|(name, _)| name.as_str()).collect();
            assert_eq!(changed, Vec::from_iter(part), "{pointer}");
        }
    }
}
