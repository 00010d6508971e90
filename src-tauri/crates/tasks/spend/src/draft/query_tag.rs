//! Has dbt name each node in Snowflake's query tag, with a macro.

use std::collections::BTreeSet;

use countersign_base::{Code, Error, Result};
use countersign_graph::Graph;
use countersign_repair::FileChange;

use super::{
    PROJECT_FILE, Read, SpendDraft, line_end, required, tagging_steps, uncommented, value_of,
};

/// It wraps a dispatched override. Beside any other, dbt refuses the second macro of the name.
const MACROS: &str = include_str!("query_tag.sql");
const FILE: &str = "set_query_tag.sql";
const USUAL_FILES: [&str; 5] =
    [FILE, "query_tag.sql", "query_tags.sql", "query_tagging.sql", "unset_query_tag.sql"];

pub(super) fn draft(graph: &Graph, read: Read<'_>) -> Result<SpendDraft> {
    let project = required(PROJECT_FILE, read)?;
    let folder = macro_folder(&project)?;
    let path = format!("{folder}/{FILE}");
    let called = graph.assets().filter_map(|it| it.dbt.as_ref()).flat_map(|dbt| &dbt.macro_paths);
    let usual = USUAL_FILES.map(|file| format!("{folder}/{file}"));
    for file in BTreeSet::from_iter(called.chain(&usual)) {
        if read(file)?.is_some_and(|text| *file == path || overrides_tagging(&text)) {
            return Err(Error::new(
                Code::Conflict,
                format!("The project has its own query tags in {file}, and they are left alone."),
                "Have that macro put `model.unique_id` into a JSON tag, under the key `node_id`.",
            ));
        }
    }
    let macros = Vec::from_iter(MACROS.lines().chain([""])).join(line_end(&project));
    Ok(SpendDraft {
        outcome: "Each query that dbt sends to Snowflake for a node names it in its tag."
            .to_owned(),
        steps: tagging_steps(),
        changes: vec![FileChange { path, before: None, after: Some(macros) }],
        ..SpendDraft::default()
    })
}

fn overrides_tagging(macros: &str) -> bool {
    let words = Vec::from_iter(macros.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let words = Vec::from_iter(words.into_iter().filter(|word| !word.is_empty()));
    words.windows(2).any(|pair| matches!(pair, ["macro", "set_query_tag" | "unset_query_tag"]))
}

/// The first of `macro-paths`, in either of YAML's forms of a list.
fn macro_folder(project: &str) -> Result<String> {
    let mut lines = project.lines();
    let Some(value) = lines.find_map(|line| value_of("macro-paths", line)) else {
        return Ok("macros".to_owned());
    };
    let mut items = [value].into_iter().chain(lines.map(uncommented)).map(str::trim);
    let first = items.find(|item| !matches!(*item, "" | "[")).unwrap_or_default();
    let first = first.trim_start_matches(['[', '-', ' ']).split([',', ']']).next();
    let folder = first.unwrap_or_default().trim().trim_matches(['"', '\'']).replace('\\', "/");
    let folder = folder.trim_start_matches("./").trim_end_matches('/');
    let is_inside = folder.split('/').all(|part| !matches!(part, "" | ".."));
    if !is_inside || folder.contains(['{', ':', '*', '&']) {
        return Err(Error::new(
            Code::BadConfig,
            format!("The first of `macro-paths` in {PROJECT_FILE} is not a folder of the project."),
            "List a plain folder first, such as `macros`.",
        ));
    }
    Ok(folder.to_owned())
}
