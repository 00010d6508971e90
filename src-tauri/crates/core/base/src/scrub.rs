//! Puts the name of a variable in place of its value, in text that is stored or sent.

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use regex::{Captures, Regex, RegexBuilder};
use serde_json::value::RawValue;

use crate::{Error, Result};

/// Stands for what may be a variable's value, and cannot be put back.
pub const WITHHELD: &str = "[withheld]";

const PLACEHOLDER: &str = r"\[env_var:(?<name>[\w.-]+)(?:\|(?<spelling>\w+))?\]";
static PLACEHOLDERS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(PLACEHOLDER).ok());

type Spelling = (&'static str, fn(&str) -> String);
/// The ways in which a value gets into SQL.
const SPELLINGS: [Spelling; 6] = [
    ("", str::to_owned),
    ("trim", |value| value.trim().to_owned()),
    ("upper", str::to_uppercase),
    ("lower", str::to_lowercase),
    ("quoted", |value| value.replace('\'', "''")),
    ("escaped", |value| value.replace('\\', "\\\\").replace('\'', "\\'")),
];
/// Logs are cut into lines, so a line of a key is hidden by itself too.
const SHORTEST_LINE: usize = 16;

/// Has no `Debug`, since it holds the values.
#[derive(Default)]
pub struct Scrubber {
    /// By the text that each stands for.
    placeholders: HashMap<String, String>,
    in_text: Option<Regex>,
    in_json: Option<Regex>,
}

impl Scrubber {
    /// From pairs of a name and a value.
    pub fn new<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let mut placeholders = HashMap::new();
        for (name, value) in variables.into_iter().filter(|(_, value)| !value.trim().is_empty()) {
            for (spelling, quote_ident) in SPELLINGS {
                let bar = if spelling.is_empty() { "" } else { "|" };
                let placeholder = format!("[env_var:{name}{bar}{spelling}]");
                placeholders.entry(quote_ident(value)).or_insert(placeholder);
            }
            for line in value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE) {
                placeholders.entry(line.to_owned()).or_insert(WITHHELD.to_owned());
            }
        }
        if placeholders.is_empty() {
            return Ok(Self::default());
        }
        // Replacing a value inside a longer one first would leave the rest of the longer one.
        let mut values: Vec<_> = placeholders.keys().collect();
        values.sort_by_key(|value| Reverse(value.len()));
        let as_json = |value: &&String| {
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            regex::escape(&quoted[1..quoted.len() - 1])
        };
        let in_json = Vec::from_iter(values.iter().map(as_json)).join("|");
        let in_text = Vec::from_iter(values.iter().map(|value| regex::escape(value))).join("|");
        // The parser's message would quote the values.
        let compiled = |pattern: &str| {
            RegexBuilder::new(pattern)
                .size_limit(usize::MAX)
                .build()
                .map_err(|_| Error::internal("a variable is too long to be hidden"))
        };
        Ok(Self {
            in_text: Some(compiled(&format!("{PLACEHOLDER}|{in_text}"))?),
            in_json: Some(compiled(&in_json)?),
            placeholders,
        })
    }

    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(values) = &self.in_text else { return text.into() };
        let (mut scrubbed, mut copied) = (String::new(), 0);
        for found in values.find_iter(text) {
            let Some(placeholder) = self.placeholders.get(found.as_str()) else { continue };
            let is_inside_a_word = text[..found.start()].ends_with(char::is_alphanumeric)
                || text[found.end()..].starts_with(char::is_alphanumeric);
            if !(is_inside_a_word && may_occur_by_chance(found.as_str())) {
                scrubbed.extend([&text[copied..found.start()], placeholder]);
                copied = found.end();
            }
        }
        if copied == 0 { text.into() } else { (scrubbed + &text[copied..]).into() }
    }

    pub fn in_place(&self, text: &mut String) {
        if let Cow::Owned(scrubbed) = self.text(text) {
            *text = scrubbed;
        }
    }

    /// Scrubs the strings of a document that `serde_json` wrote. Its keys stay, and so does
    /// whatever is under a key for which `is_kept`, which is also told the key's depth from 0.
    pub fn json<'t>(
        &self,
        json: &'t str,
        is_kept: &dyn Fn(&str, usize) -> bool,
    ) -> Result<Cow<'t, str>> {
        self.json_at(json, 0, is_kept)
            .map_err(|_| Error::internal("a record could not be scrubbed"))
    }

    fn json_at<'t>(
        &self,
        json: &'t str,
        depth: usize,
        is_kept: &dyn Fn(&str, usize) -> bool,
    ) -> serde_json::Result<Cow<'t, str>> {
        if !self.in_json.as_ref().is_some_and(|values| values.is_match(json)) {
            return Ok(json.into());
        }
        let inner = |raw: &'t RawValue| self.json_at(raw.get(), depth + 1, is_kept);
        Ok(match json.as_bytes().first() {
            Some(b'{') => {
                let mut fields = Vec::new();
                for (key, raw) in serde_json::from_str::<BTreeMap<String, &RawValue>>(json)? {
                    let value = if is_kept(&key, depth) { raw.get().into() } else { inner(raw)? };
                    fields.push(format!("{}:{value}", serde_json::to_string(&key)?));
                }
                format!("{{{}}}", fields.join(",")).into()
            }
            Some(b'[') => {
                let items = serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(inner);
                format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(",")).into()
            }
            Some(b'"') => match serde_json::from_str::<String>(json)? {
                text if may_be_a_variant(&text) => json.into(),
                text => serde_json::to_string(&self.text(&text))?.into(),
            },
            _ => json.into(),
        })
    }
}

fn may_occur_by_chance(value: &str) -> bool {
    let is_of_one_kind =
        value.chars().all(char::is_alphabetic) || value.chars().all(char::is_numeric);
    value.len() < if is_of_one_kind { 12 } else { 8 }
}

/// A record could not be read back without its variants' names.
fn may_be_a_variant(text: &str) -> bool {
    text.len() <= 24 && text.chars().all(|c| c.is_ascii_lowercase() || c == '_')
}

/// `text` with its values back, or else the name of a variable that `value_of` does not know.
pub fn restored(text: &str, value_of: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let Some(placeholders) = &*PLACEHOLDERS else { return Ok(text.to_owned()) };
    let mut missing = None;
    let restored = placeholders.replace_all(text, |found: &Captures| {
        let wanted = found.name("spelling").map_or("", |spelling| spelling.as_str());
        let spelling = SPELLINGS.iter().find(|(spelling, _)| *spelling == wanted);
        let value = value_of(&found["name"])
            .zip(spelling)
            .map(|(value, (_, quote_ident))| quote_ident(&value));
        value.unwrap_or_else(|| missing.insert(found["name"].to_owned()).clone())
    });
    missing.map_or(Ok(restored.into_owned()), Err)
}

/// `text` as a dbt template that reads each variable where its placeholder stands.
pub fn as_jinja(text: &str) -> String {
    let Some(placeholders) = &*PLACEHOLDERS else { return text.to_owned() };
    let call = |found: &Captures| {
        let filters = match found.name("spelling").map_or("", |spelling| spelling.as_str()) {
            "" => String::new(),
            "quoted" => r#" | replace("'", "''")"#.to_owned(),
            "escaped" => r#" | replace("\\", "\\\\") | replace("'", "\\'")"#.to_owned(),
            filter => format!(" | {filter}"),
        };
        format!("{{{{ env_var(\"{}\"){filters} }}}}", &found["name"])
    };
    placeholders.replace_all(text, call).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const SALT: &str = "s4\"lt'\\Zq";

    fn scrubber() -> Scrubber {
        Scrubber::new([("SALT", SALT), ("STATE", "pending"), ("ECHO", "env_var")]).unwrap()
    }

    #[test]
    fn each_spelling_is_hidden_once_and_can_be_put_back() {
        let sql = format!("'{}' || x{}y, depending", SALT.replace('\'', "''"), SALT.to_uppercase());
        let hidden = scrubber().text(&sql).into_owned();
        assert_eq!(hidden, "'[env_var:SALT|quoted]' || x[env_var:SALT|upper]y, depending");
        assert_eq!(scrubber().text(&hidden), hidden);
        assert_eq!(restored(&hidden, |_| Some(SALT.to_owned())), Ok(sql));
        assert_eq!(
            as_jinja(&hidden),
            r#"'{{ env_var("SALT") | replace("'", "''") }}' || x{{ env_var("SALT") | upper }}y, depending"#
        );
        assert_eq!(restored(&hidden, |_| None), Err("SALT".to_owned()));
    }

    #[test]
    fn a_document_keeps_its_shape_and_what_is_signed() {
        let document = |text| json!({"diff": SALT, "status": "pending", "n": 0.1, "more": [{"diff": text}, null]});
        let json = document(SALT).to_string();
        let scrubbed = scrubber().json(&json, &|key, depth| (key, depth) == ("diff", 0)).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&scrubbed).unwrap(), document("[env_var:SALT]"));
    }
}
