//! The `[connections]` tables, checked against the catalog of kinds.

use std::collections::BTreeMap;

use countersign_api::Connection;
use countersign_base::{Code, Error, Result};
use countersign_connection::Role;
use toml::{Spanned, Value};

use super::kinds::kind_named;

pub type ConnectionTable = BTreeMap<Spanned<String>, Value>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    /// A kind without a connector is refused when it is used, so that the rest still works.
    pub kind: String,
    pub password_env: Option<String>,
    pub values: BTreeMap<String, String>,
}

impl Entry {
    /// A refusal comes with its place in the file.
    pub fn read(name: &str, table: &ConnectionTable) -> Result<Self, (usize, Error)> {
        let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let text = |value: &Value| match value.as_array() {
            Some(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
            None => text(value),
        };
        let mut values: BTreeMap<_, _> =
            table.iter().map(|(key, value)| (key.get_ref().clone(), text(value))).collect();
        let kind = values.remove("kind").ok_or_else(|| {
            let hint = "List the kinds with `countersign connections kinds`.";
            let error = Error::new(Code::BadConfig, format!("{name} has no `kind`."), hint);
            (table.keys().next().map_or(0, |key| key.span().start), error)
        })?;
        let known = kind_named(&kind).ok();
        for (key, value) in table.iter().filter(|(key, _)| key.get_ref() != "kind") {
            let checked =
                known.map_or(Ok(()), |kind| kind.ensure_takes(key.get_ref(), &text(value)));
            checked.map_err(|error| (key.span().start, error))?;
        }
        let kind = known.map_or(kind, |known| known.name.to_owned());
        Ok(Self { kind, password_env: values.remove("password_env"), values })
    }

    /// With numbers and switches as such, as a person would write them.
    pub fn as_toml(&self) -> toml::Table {
        let typed = |(key, text): (&String, &String)| {
            let field = kind_named(&self.kind).ok().and_then(|kind| kind.field(key));
            let value = match text.parse() {
                Ok(seconds) if key == "timeout_seconds" => Value::Integer(seconds),
                _ if field.is_some_and(|field| field.is_switch) => Value::Boolean(text == "true"),
                _ => text.as_str().into(),
            };
            (key.clone(), value)
        };
        let variable =
            self.password_env.iter().map(|name| ("password_env".to_owned(), name.as_str().into()));
        let kind = ("kind".to_owned(), self.kind.as_str().into());
        [kind].into_iter().chain(self.values.iter().map(typed)).chain(variable).collect()
    }

    pub fn role(&self) -> Option<Role> {
        kind_named(&self.kind).ok().map(|kind| kind.role)
    }
}

impl From<&Connection> for Entry {
    fn from(connection: &Connection) -> Self {
        let Connection { kind, url, path, password_env, timeout_seconds } = connection.clone();
        let timeout = timeout_seconds.map(|seconds| seconds.to_string());
        let values = [("url", url), ("path", path), ("timeout_seconds", timeout)].into_iter();
        let values = values.filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        let kind = kind_named(&kind).map_or(kind, |known| known.name.to_owned());
        Self { kind, password_env, values }
    }
}
