//! Keeps the values of variables out of an import, also those that nothing here knows.
//!
//! The manifest may have been compiled on another machine. Where a node could have read a
//! variable, its SQL keeps only what the project's own code, or a name in the graph, accounts for.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::LazyLock,
};

use countersign_base::{Result, scrub::WITHHELD};
use countersign_graph::{Asset, AssetKind, Fragment};
use rayon::prelude::*;
use regex::{Captures, Regex};
use serde::Deserialize;

use super::{CALL, SHORTEST_SECRET, Variables};
use crate::{
    artifacts::{self, MANIFEST},
    json::{Entries, Loose, Text},
    manifest::DependsOn,
};

const PROJECT_FILE: &str = "dbt_project.yml";

/// A placeholder, a string, a comment, a quoted name or a word.
static SQL_PIECES: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"'(?:[^']|'')*'|--.*|(?s:/\*.*?\*/)|"[^"]*"|[^\s'"(),;]+"#).ok());
static PROSE_PIECES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\S+").ok());
static VAR_CALLS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\bvar\s*\(").ok());

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Sources<'a> {
    nodes: Entries<'a, Loose<Source<'a>>>,
    macros: Entries<'a, Loose<Source<'a>>>,
    docs: Entries<'a, Loose<Source<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Source<'a> {
    #[serde(alias = "macro_sql", alias = "block_contents")]
    raw_code: Text<'a>,
    depends_on: Loose<DependsOn<'a>>,
    config: Loose<Config<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Config<'a> {
    materialized: Text<'a>,
}

impl Variables {
    /// Comes after tracing, which needs the SQL as dbt compiled it.
    pub fn hide_in(&self, fragment: &mut Fragment, artifacts: &Path) -> Result<()> {
        let calls_var =
            |asset: &Asset| asset.definition.as_ref().is_some_and(|it| calls_var(&it.code));
        if !self.is_any_read && (self.callers.is_some() || !fragment.assets.iter().any(calls_var)) {
            return Ok(());
        }
        let text = artifacts::read(&artifacts.join(MANIFEST))?;
        let sources: Sources<'_> =
            serde_json::from_str(&text).map_err(|cause| artifacts::malformed(MANIFEST, &cause))?;
        let (readers, known) = (self.readers(&sources), self.known_words(&sources, fragment));
        let files = self.callers.iter().flatten().filter(|(_, text)| may_render_prose(text));
        let rendered: HashSet<_> = files.map(|(path, _)| path).collect();
        // A metric's SQL is put together from several files, any of which may have read a variable.
        let may_hold_a_value = |asset: &Asset| {
            let path = asset.dbt.as_ref().and_then(|facts| facts.properties_path.as_ref());
            matches!(asset.kind, AssetKind::Metric | AssetKind::SemanticModel)
                && path.is_some_and(|path| rendered.contains(path))
        };
        let withholds_metrics = fragment.assets.iter().any(may_hold_a_value);
        fragment.assets.par_iter_mut().for_each(|asset| {
            let is_reader = readers.contains(asset.id.as_str());
            let Some(facts) = &mut asset.dbt else { return };
            facts.metric.take_if(|_| withholds_metrics);
            if let Some(sql) = &mut facts.compiled_sql {
                self.scrubber.in_place(sql);
                if is_reader {
                    withhold(sql, &SQL_PIECES, &known);
                }
            }
            let is_rendered =
                facts.properties_path.as_ref().is_some_and(|it| rendered.contains(it));
            let columns = asset.columns.iter_mut().map(|column| &mut column.description);
            let own = asset.url.iter_mut().chain([&mut asset.description]);
            for prose in columns.chain(own) {
                self.scrubber.in_place(prose);
                if is_rendered {
                    withhold(prose, &PROSE_PIECES, &known);
                }
            }
        });
        Ok(())
    }

    /// The nodes and macros that call `env_var()`, or hold the code of one that does.
    fn readers<'s>(&self, sources: &'s Sources<'_>) -> HashSet<&'s str> {
        // Without a checkout there is no telling what the project's `vars` are made from.
        let vars_may_read = self.callers.as_ref().is_none_or(|callers| {
            callers.keys().any(|path| path.ends_with(PROJECT_FILE) || path.ends_with("vars.yml"))
        });
        let (mut waiting, mut users) = (Vec::new(), HashMap::<&str, Vec<&str>>::new());
        let is_inlined = |source: &Source<'_>| &*source.config.materialized == "ephemeral";
        let inlined: HashSet<&str> =
            sources.nodes.0.iter().filter(|(_, it)| is_inlined(it)).map(|(id, _)| &**id).collect();
        for (id, source) in sources.nodes.0.iter().chain(&sources.macros.0) {
            if source.raw_code.contains(CALL) || (vars_may_read && calls_var(&source.raw_code)) {
                waiting.push(&**id);
            }
            let parents = source.depends_on.nodes.iter().filter(|parent| inlined.contains(parent));
            for used in source.depends_on.macros.iter().chain(parents) {
                users.entry(used).or_default().push(id);
            }
        }
        let mut readers = HashSet::new();
        while let Some(id) = waiting.pop() {
            readers.insert(id);
            waiting.extend(users.remove(id).unwrap_or_default());
        }
        readers
    }

    /// In lower case.
    fn known_words(&self, sources: &Sources<'_>, fragment: &Fragment) -> HashSet<String> {
        let code =
            [&sources.nodes, &sources.macros, &sources.docs].into_iter().flat_map(|it| &it.0);
        let files = self.callers.iter().flatten().map(|(_, text)| text.as_str());
        let names = fragment.assets.iter().flat_map(|asset| {
            let parts = asset.relation.iter().flat_map(|relation| relation.parts());
            let columns = asset.columns.iter().map(|column| &column.name);
            parts.chain(columns).chain([&asset.name]).map(String::as_str)
        });
        let ours = ["with dbt cte env var upper lower trim quoted escaped withheld"];
        let texts = code.map(|(_, source)| &*source.raw_code).chain(files).chain(names).chain(ours);
        let texts: Vec<&str> = texts.chain(self.names.iter().map(String::as_str)).collect();
        let distinct = texts.par_iter().fold(HashSet::new, |mut seen, text| {
            seen.extend(words(text));
            seen
        });
        distinct.flatten_iter().map(str::to_lowercase).collect()
    }
}

/// Most YAML reads variables only to say where a table is.
fn may_render_prose(yaml: &str) -> bool {
    let places = ["alias:", "database:", "enabled:", "identifier:", "project:", "schema:"];
    let is_a_place = |line: &str| places.iter().any(|key| line.trim_start().starts_with(key));
    yaml.lines().any(|line| line.contains(CALL) && !is_a_place(line))
}

fn calls_var(code: &str) -> bool {
    VAR_CALLS.as_ref().is_none_or(|calls| calls.is_match(code))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// A piece goes whole, since the known words in it may be part of the value too.
fn withhold(text: &mut String, pieces: &Option<Regex>, known: &HashSet<String>) {
    let Some(pieces) = pieces else { return WITHHELD.clone_into(text) };
    let kept = pieces.replace_all(text, |found: &Captures| {
        let piece = &found[0];
        let is_short = piece.trim_matches('\'').len() <= SHORTEST_SECRET;
        match piece.chars().next() {
            _ if is_short || words(piece).all(|word| known.contains(&word.to_lowercase())) => {
                piece.to_owned()
            }
            Some(quote @ ('\'' | '"')) => format!("{quote}{WITHHELD}{quote}"),
            _ if piece.starts_with("--") || piece.starts_with("/*") => format!("/* {WITHHELD} */"),
            _ => WITHHELD.to_owned(),
        }
    });
    *text = kept.into_owned();
}
