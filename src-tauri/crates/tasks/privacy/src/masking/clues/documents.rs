//! Takes JSON, XML, structs and arrays apart. No parser is used, since a long document is cut short.

use std::{borrow::Cow, collections::BTreeMap, sync::LazyLock};

use regex::Regex;

/// A document's first keys are enough, and some have a key for every row.
const MAX_KEYS: usize = 200;
/// As in `{"key": "phone", "value": …}`.
const NAMING_KEYS: [&str; 7] = ["key", "name", "field", "type", "label", "attribute", "property"];
/// As in `{"phone": {"number": …}}`.
const PART_KEYS: [&str; 6] = ["value", "number", "first", "last", "full", "line1"];

/// A key, and its value or the first of its values. It has none where an object follows.
static JSON: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"["']([^"']{1,64})["']\s*:\s*\[?\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|\{|([^\s,{}\[\]][^,{}\]]*))"#).ok()
});
static XML: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"<([\w:.-]+)[^<>]*>([^<]+)</|([\w:.-]+)="([^"]*)""#).ok());

pub type Fields<'t> = BTreeMap<String, Vec<&'t str>>;

/// The text that bytes spell, and a document without the quoting of those that it holds as strings.
pub fn unwrapped(value: &str) -> Cow<'_, str> {
    let bytes = value.strip_prefix(r"\x").and_then(|digits| hex::decode(digits).ok());
    match bytes.and_then(|it| String::from_utf8(it).ok()) {
        Some(text) => text.into(),
        None if value.starts_with(['{', '[', '"']) && value.contains(r#"\""#) => {
            value.replace('\\', "").replace("\"{", "{").replace("\"[", "[").into()
        }
        None => value.into(),
    }
}

/// The values, with an array's elements in its place, and each field's values by its name.
pub fn taken_apart<'t>(values: impl Iterator<Item = &'t str>) -> (Vec<&'t str>, Fields<'t>) {
    let (mut plain, mut fields) = (Vec::new(), Fields::new());
    for value in values {
        let found = fields_of(value);
        if found.is_empty() && value.starts_with(['{', '[']) {
            let elements =
                value.split(',').map(|it| it.trim_matches(['{', '}', '[', ']', '"', '\'', ' ']));
            plain.extend(elements.filter(|it| !it.is_empty()));
        } else {
            plain.push(value);
        }
        for (key, value) in found.into_iter().filter(|it| !matches!(it.1, "" | "null" | "NULL")) {
            if fields.len() < MAX_KEYS || fields.contains_key(&key) {
                fields.entry(key).or_default().push(value);
            }
        }
    }
    (plain, fields)
}

fn fields_of(document: &str) -> Vec<(String, &str)> {
    let pattern = match document.as_bytes().first() {
        Some(b'{' | b'[') => &JSON,
        Some(b'<') => &XML,
        _ => return Vec::new(),
    };
    let (mut fields, mut parent) = (Vec::new(), "");
    for field in pattern.iter().flat_map(|it| it.captures_iter(document)) {
        let mut parts = field.iter().skip(1).flatten().map(|it| it.as_str().trim());
        match (parts.next().unwrap_or_default(), parts.next()) {
            (key, None) => parent = key,
            (key, Some(value)) if NAMING_KEYS.contains(&key) => {
                parent = value;
                fields.push((key.to_owned(), value));
            }
            (key, Some(value)) if PART_KEYS.contains(&key) => {
                fields.push((format!("{parent} {key}"), value));
            }
            (key, Some(value)) => fields.push((key.to_owned(), value)),
        }
    }
    fields
}
