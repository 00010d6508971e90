//! Renders the raw code of a model that dbt has not compiled, when its Jinja only names tables.

use countersign_graph::AssetKind;
use countersign_sql::Dialect;

use super::Estate;
use crate::{names, project::Entry};

/// The SQL of an incremental run. `None` for any Jinja beyond `ref`, `source`, `this`, `config`,
/// comments, and `if is_incremental()` without an `else`.
pub(super) fn render(estate: &Estate<'_>, entry: &Entry) -> Option<String> {
    let mut rest = entry.asset.definition.as_ref()?.code.as_str();
    let mut sql = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once('{') {
        sql.push_str(before);
        rest = match after.chars().next() {
            Some('#') => after.split_once("#}")?.1,
            Some('{') => {
                let (call, after) = tag(&after[1..], "}}")?;
                sql.push_str(&expression(call, estate, entry)?);
                after
            }
            Some('%') => {
                let (statement, after) = tag(&after[1..], "%}")?;
                let words: Vec<_> = statement.split_whitespace().collect();
                let is_plain = matches!(
                    words[..],
                    ["if", "is_incremental()"] | ["endif" | "endsnapshot"] | ["snapshot", _]
                );
                is_plain.then_some(after)?
            }
            _ => {
                sql.push('{');
                after
            }
        };
    }
    Some(sql + rest)
}

/// The inside of a tag and the text after it. A hook in a string may hold tags of its own.
fn tag<'a>(text: &'a str, close: &str) -> Option<(&'a str, &'a str)> {
    let (mut quote, mut depth) = (None, 0_usize);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => _ = characters.next(),
            (Some(open), _) if character == open => quote = None,
            (Some(_), _) => {}
            _ if depth == 0 && text[at..].starts_with(close) => {
                return Some((
                    text[..at].trim_matches(['-', '+']).trim(),
                    &text[at + close.len()..],
                ));
            }
            (None, '\'' | '"') => quote = Some(character),
            (None, '(') => depth += 1,
            (None, ')') => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

fn expression(call: &str, estate: &Estate<'_>, entry: &Entry) -> Option<String> {
    if call == "this" {
        return table_name(entry, estate.dialect);
    }
    let (function, arguments) = call.strip_suffix(')')?.split_once('(')?;
    let is_source = match function.trim_end() {
        "config" => return Some(String::new()),
        "ref" => false,
        "source" => true,
        _ => return None,
    };
    let (mut positional, mut version) = (Vec::new(), None);
    for argument in names::comma_separated(arguments) {
        match argument.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some(("v" | "version", value)) => version = Some(value.trim_matches(['\'', '"'])),
            _ => positional.push(literal(argument)?),
        }
    }
    let (name, group) = (positional.pop()?, positional.pop());
    let is_meant = |Entry { asset, .. }: &&Entry| {
        let Some(facts) = &asset.dbt else { return false };
        let own_group = if is_source {
            facts.source_name.as_deref()
        } else {
            asset.id.as_str().split('.').nth(1)
        };
        facts.name == name
            && (asset.kind == AssetKind::Source) == is_source
            && group.is_none_or(|group| own_group == Some(group))
            && version.is_none_or(|version| facts.version.as_deref() == Some(version))
    };
    let mut meant = entry.parents.iter().map(|at| &estate.entries[*at]).filter(is_meant);
    table_name(meant.next().filter(|_| meant.next().is_none())?, estate.dialect)
}

fn literal(argument: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| {
        argument.strip_prefix(quote)?.strip_suffix(quote).filter(|text| !text.contains(quote))
    })
}

fn table_name(entry: &Entry, dialect: Dialect) -> Option<String> {
    let relation = entry.asset.relation.as_ref().or(entry.cte_names.first());
    let external = || entry.asset.dbt.as_ref()?.relation_sql.clone();
    relation.map(|relation| dialect.relation(relation)).or_else(external)
}
