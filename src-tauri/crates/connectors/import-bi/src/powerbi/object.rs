//! The tree that TMDL and model.bim both spell, so that one reader serves the two.

use serde_json::Value;

/// An object, or one of its properties.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object {
    pub kind: String,
    pub name: String,
    /// A property's value, or an object's expression.
    pub value: String,
    pub description: String,
    pub children: Vec<Object>,
}

impl Object {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.eq_ignore_ascii_case(kind)
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.is(kind))
    }

    pub fn first(&self, kind: &str) -> Option<&Self> {
        self.all(kind).next()
    }

    /// A property's value, or nothing.
    pub fn get(&self, property: &str) -> &str {
        self.first(property).map_or("", |child| &child.value)
    }

    /// A query of an older file's mashup, which the model's partitions read by its name.
    pub fn mashup_query(name: String, value: String) -> Self {
        Self { kind: "mashupQuery".to_owned(), name, value, ..Self::default() }
    }

    /// Takes in what another file says of the same object.
    pub fn merge(&mut self, other: Self) {
        let texts = [
            (&mut self.name, other.name),
            (&mut self.value, other.value),
            (&mut self.description, other.description),
        ];
        texts.into_iter().filter(|(_, new)| !new.is_empty()).for_each(|(own, new)| *own = new);
        self.children.extend(other.children);
    }

    /// In JSON, a list is named for its items in the plural, and a long text is a list of lines.
    pub fn from_json(kind: &str, json: &Value) -> Self {
        // Each item of a list gets a copy, and no kind that is looked for is longer.
        let kind = &kind[..kind.floor_char_boundary(64)];
        let mut object = Self { kind: kind.to_owned(), ..Self::default() };
        let Value::Object(fields) = json else {
            return Self { value: text(json), ..object };
        };
        for (key, value) in fields {
            match (key.to_lowercase().as_str(), value) {
                ("name", _) => object.name = text(value),
                ("description", _) => object.description = text(value),
                ("expression" | "value", _) => object.value = text(value),
                ("cultures" | "perspectives", _) => {}
                (plural, Value::Array(items)) if items.iter().any(Value::is_object) => {
                    let kind = plural.strip_suffix('s').unwrap_or(plural);
                    object.children.extend(items.iter().map(|item| Self::from_json(kind, item)));
                }
                _ => object.children.push(Self::from_json(key, value)),
            }
        }
        object
    }
}

fn text(json: &Value) -> String {
    match json {
        Value::Null => String::new(),
        Value::String(text) => countersign_base::files::unix_lines(text).into_owned(),
        Value::Array(lines) => lines.iter().map(text).collect::<Vec<_>>().join("\n"),
        // A script that rewrites the model may save 3 as 3.0.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}
