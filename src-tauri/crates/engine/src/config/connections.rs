//! The `[connections]` tables, checked against the catalog of kinds.

use std::collections::BTreeMap;

use countersign_api::Connection;
use countersign_base::{Code, Error, Result, words};
use countersign_remote::kinds::{Kind, Role};
use toml::{Spanned, Value};

use super::Config;

pub(super) type Table = BTreeMap<Spanned<String>, Value>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    /// A kind without a connector is refused when it is used, so that the rest still works.
    pub kind: String,
    pub password_env: Option<String>,
    pub values: BTreeMap<String, String>,
}

impl Entry {
    /// A refusal comes with its place in the file.
    pub(super) fn read(name: &str, table: &Table) -> Result<Self, (usize, Error)> {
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
        let known = Kind::named(&kind).ok();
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
            let field = Kind::named(&self.kind).ok().and_then(|kind| kind.field(key));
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
        Kind::named(&self.kind).ok().map(|kind| kind.role)
    }
}

impl From<&Connection> for Entry {
    fn from(connection: &Connection) -> Self {
        let Connection { kind, url, path, password_env, timeout_seconds } = connection.clone();
        let timeout = timeout_seconds.map(|seconds| seconds.to_string());
        let values = [("url", url), ("path", path), ("timeout_seconds", timeout)].into_iter();
        let values = values.filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        let kind = Kind::named(&kind).map_or(kind, |known| known.name.to_owned());
        Self { kind, password_env, values }
    }
}

impl Config {
    pub fn connection(&self, name: &str) -> Result<(&str, &Entry)> {
        let exact = self.connections.get_key_value(name);
        let alike =
            || self.connections.iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim()));
        exact.or_else(alike).map(|(name, entry)| (name.as_str(), entry)).ok_or_else(|| {
            let message = format!("There is no connection called \"{name}\".");
            Error::new(Code::NotFound, message, "List them with `countersign connections`.")
        })
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (&str, &Entry)> {
        let entries = self.connections.iter().filter(move |(_, entry)| entry.role() == Some(role));
        entries.map(|(name, entry)| (name.as_str(), entry))
    }

    pub fn warehouse(&self) -> Result<(&str, &Entry)> {
        let found = self.chosen(Role::Warehouse)?;
        // A lone connection of an unknown kind is most likely a warehouse that we cannot query.
        let lone = self.connections.iter().filter(|(_, entry)| entry.role().is_none());
        let lone = lone.map(|(name, entry)| (name.as_str(), entry)).next();
        found.or(lone).ok_or_else(|| {
            let hint = "Connect one in Settings, or with `countersign connect`.";
            Error::new(Code::BadConfig, "No warehouse is connected.", hint)
        })
    }

    /// The connection that queues reruns. `None` for local dbt.
    pub fn orchestrator(&self) -> Result<Option<&str>> {
        let found = self.chosen(Role::Rerun)?;
        Ok(found.filter(|(_, entry)| entry.kind != "dbt").map(|(name, _)| name))
    }

    /// The warehouse or the orchestrator that `[dbt]` names, or else the only one.
    pub fn chosen(&self, role: Role) -> Result<Option<(&str, &Entry)>> {
        let (key, named) = match role {
            Role::Warehouse => ("warehouse", self.dbt.warehouse.as_deref()),
            _ => ("orchestrator", self.dbt.orchestrator.as_deref()),
        };
        let candidates: Vec<_> = self.with_role(role).collect();
        let has_role = |(_, entry): &(_, &Entry)| entry.role().is_none_or(|own| own == role);
        let found = match (named, candidates.as_slice()) {
            (None, []) => return Ok(None),
            (None, [only]) => Some(*only),
            (None, _) => None,
            (Some(name), _) => self.connection(name).ok().filter(has_role),
        };
        found.map(Some).ok_or_else(|| {
            let hint = match words::list(candidates.iter().map(|(name, _)| name)).as_str() {
                "" => "Add that connection, or take the setting out.".to_owned(),
                names => format!("Set it to one of {names}."),
            };
            Error::new(
                Code::BadConfig,
                format!("`{key}` under [dbt] names no such connection."),
                hint,
            )
        })
    }
}
