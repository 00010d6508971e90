//! Reads `countersign.toml`.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use countersign_api::Deployer;
use countersign_base::{Code, Digest, Error, Result, files, words};
use countersign_baseline::Calendar;
use countersign_connection::Role;
use countersign_detect::{CheckRule, Metric, SpecialDays, TableRule};
use serde::{Deserialize, Serialize};

use super::connections::{ConnectionTable, Entry};

pub(crate) const FILE: &str = "countersign.toml";
const FETCHED: &str = ".countersign/fetched";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub dbt: Dbt,
    /// Further dbt projects, by name.
    pub projects: BTreeMap<String, Dbt>,
    #[serde(rename = "connections")]
    pub(super) connection_tables: BTreeMap<String, ConnectionTable>,
    #[serde(skip)]
    pub connections: BTreeMap<String, Entry>,
    pub bi: Vec<Bi>,
    pub metrics: Vec<Metric>,
    pub checks: Vec<CheckRule>,
    pub tables: Vec<TableRule>,
    #[serde(rename = "calendar")]
    pub holidays: Holidays,
    pub special_days: Vec<SpecialDays>,
    pub store: Option<SharedStore>,
    pub watch: Watch,
    #[serde(skip)]
    pub(super) root: PathBuf,
    /// The project that `dbt` describes.
    #[serde(skip)]
    pub project_name: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Dbt {
    /// A checkout of the dbt project.
    pub project: Option<String>,
    /// The folder with manifest.json: the project's own by default. Alone, it is enough for browsing.
    pub artifacts: Option<String>,
    /// The connection that production's artifacts are fetched from, in place of `artifacts`. Needed when there are several. Empty for none.
    pub artifacts_from: Option<String>,
    /// The connection that holds the project's tables. Needed when there are several. Empty for none.
    pub warehouse: Option<String>,
    /// The connection that reruns go through. Without any, or when empty, they use local dbt.
    pub orchestrator: Option<String>,
    /// The GitHub connection for the project's repository. Otherwise the first. Empty for none.
    pub github: Option<String>,
    /// Where profiles.yml is. Otherwise wherever dbt looks.
    pub profiles_dir: Option<String>,
    /// Production's target. Otherwise the one target that builds the watched tables.
    pub target: Option<String>,
    /// With "ci", your own pipeline runs each repair, and Countersign builds nothing.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub deployed_by: Deployer,
    /// The branch that production is built from. Otherwise the checkout's commit, or with "ci" origin's default branch.
    pub branch: Option<String>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Bi {
    /// A Tableau, Power BI or Superset file, or a folder that is searched for them.
    pub path: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Holidays {
    /// Whose public holidays to expect: a code such as `US` or `DE-BY`, or `none`. Otherwise each series shows its own.
    pub country: Option<String>,
}

/// A team's store on PostgreSQL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct SharedStore {
    /// A postgres:// URL without its password.
    pub url: String,
    /// The variable that holds the password, in place of the keychain.
    pub password_env: Option<String>,
    /// The hash of the ledger's founding entry, so that a new machine need not trust the server.
    pub root: Option<String>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Watch {
    /// The time between checks: 60 by default. With zero, checks run only after a load.
    pub every_minutes: u32,
    /// How long a table that has changed may go without being read whole: 24 by default. With zero, every check reads every table whole.
    pub sweep_hours: u32,
    /// How long an alarm may go unacknowledged before its one reminder: 60 by default. With zero, none is sent.
    pub remind_after_minutes: u32,
}

impl Default for Watch {
    fn default() -> Self {
        Self { every_minutes: 60, sweep_hours: 24, remind_after_minutes: 60 }
    }
}

impl Config {
    pub fn read(root: &Path) -> Result<Self> {
        let config = Self::parse(&files::read_text(&root.join(FILE), files::MIB)?)?;
        Ok(Self { root: root.to_owned(), ..config })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = files::unix_lines(text);
        let at_line = |offset: usize, cause: &str| {
            let line = text.get(..offset).unwrap_or_default().matches('\n').count() + 1;
            format!("{FILE}, line {line}: {}.", cause.trim().trim_end_matches('.'))
        };
        // In a comment it does no harm, and in a value it would be taken for a name.
        let is_garbled = |line: &&str| {
            line.split('#').next().is_some_and(|it| it.contains(char::REPLACEMENT_CHARACTER))
        };
        if let Some(offset) = text.lines().find(is_garbled).and_then(|line| text.find(line)) {
            return Err(Error::new(
                Code::BadConfig,
                at_line(offset, "it is not UTF-8"),
                "Save the file as UTF-8.",
            ));
        }
        // The parser's own report quotes the line, which may hold a password.
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let cause = error.message().split('"').step_by(2).collect::<Vec<_>>().join("…");
            let hint = match cause.contains("`password`") {
                true => "Keep passwords out of the file. Use the keychain, or `password_env`.",
                false => "Correct that line. docs/configuration.md lists every setting.",
            };
            Error::new(
                Code::BadConfig,
                at_line(error.span().unwrap_or_default().start, &cause),
                hint,
            )
        })?;
        for (name, table) in std::mem::take(&mut config.connection_tables) {
            let entry = Entry::read(&name, &table).map_err(|(offset, error)| Error {
                message: at_line(offset, &error.message),
                ..error
            })?;
            config.connections.insert(name, entry);
        }
        config.metrics.iter().try_for_each(Metric::validate)?;
        config.checks.iter().try_for_each(CheckRule::validate)?;
        countersign_detect::calendar(config.holidays.country.as_deref(), &config.special_days, [])?;
        config.ensure_sound_projects()?;
        let mut names = HashSet::new();
        if let Some(metric) = config.metrics.iter().find(|metric| !names.insert(&metric.name)) {
            let message = format!("Two metrics are called {}.", metric.name);
            return Err(Error::new(Code::BadConfig, message, "Give each a name of its own."));
        }
        Ok(config)
    }

    /// A path in the file counts from the workspace, and may have been written on Windows.
    pub fn path(&self, setting: &str) -> PathBuf {
        self.root.join(setting.replace('\\', "/"))
    }

    pub fn project(&self) -> Option<PathBuf> {
        self.dbt.project.as_deref().map(|project| self.path(project))
    }

    pub fn artifacts(&self) -> Option<PathBuf> {
        let named = self.dbt.artifacts.as_deref().map(|artifacts| self.path(artifacts));
        self.fetched_artifacts()
            .or(named)
            .or_else(|| Some(countersign_import_dbt::target_path(&self.project()?)))
    }

    /// Where the artifacts are kept, if they come from a connection. Other settings get another folder.
    pub fn fetched_artifacts(&self) -> Option<PathBuf> {
        let (_, Entry { kind, values, .. }) = self.chosen(Role::Artifacts).ok()??;
        Some(
            self.root
                .join(self.of_project(FETCHED))
                .join(Digest::of(format!("{kind}{values:?}")).short()),
        )
    }

    pub fn calendar(&self) -> Result<Calendar> {
        let zones = self.metrics.iter().filter_map(|metric| metric.timezone.as_deref());
        countersign_detect::calendar(self.holidays.country.as_deref(), &self.special_days, zones)
    }

    pub fn metric(&self, name: &str) -> Result<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name).ok_or_else(|| {
            let hint = "List them with `countersign metrics list`.";
            Error::new(Code::NotFound, format!("There is no metric called \"{name}\"."), hint)
        })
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

    /// Whether `[dbt]` says that no connection of this role is in use.
    pub fn uses_none(&self, role: Role) -> bool {
        self.choice(role).is_some_and(|(_, named)| named == Some(""))
    }

    /// For a role of which one connection is used: its key under `[dbt]`, and what that names.
    pub fn choice(&self, role: Role) -> Option<(&'static str, Option<&str>)> {
        let (key, named) = match role {
            Role::Warehouse => ("warehouse", &self.dbt.warehouse),
            Role::Rerun => ("orchestrator", &self.dbt.orchestrator),
            Role::Artifacts => ("artifacts_from", &self.dbt.artifacts_from),
            Role::Ingestion | Role::Bi | Role::Delivery | Role::Messages | Role::Drafting => {
                return None;
            }
        };
        Some((key, named.as_deref()))
    }

    /// The connection of such a role that `[dbt]` names, or else the only one.
    pub fn chosen(&self, role: Role) -> Result<Option<(&str, &Entry)>> {
        let Some((key, named)) = self.choice(role) else { return Ok(None) };
        let candidates: Vec<_> = self.with_role(role).collect();
        let has_role = |(_, entry): &(_, &Entry)| entry.role().is_none_or(|own| own == role);
        let found = match (named, candidates.as_slice()) {
            (None, []) | (Some(""), _) => return Ok(None),
            // The only one is most likely the first project's, and would run that project's job.
            (None, [only]) => {
                Some(*only).filter(|_| self.project_name.is_empty() || role == Role::Warehouse)
            }
            (None, _) => None,
            (Some(name), _) => self.connection(name).ok().filter(has_role),
        };
        found.map(Some).ok_or_else(|| {
            let hint = match words::list(candidates.iter().map(|(name, _)| name)).as_str() {
                "" => "Add that connection, or take the setting out.".to_owned(),
                names => format!("Set it to one of {names}, or to \"\" for none."),
            };
            Error::new(
                Code::BadConfig,
                format!("`{key}` under [{}] names no such connection.", self.section()),
                hint,
            )
        })
    }
}

pub(crate) fn project_of(config: &Config) -> Result<PathBuf> {
    config.project().ok_or_else(|| {
        Error::new(
            Code::BadConfig,
            "The workspace has no dbt checkout.",
            format!("A fix is written and rehearsed on the project's code, with dbt. Clone it, and set `project` under [{}] in countersign.toml.", config.section()),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_line_and_never_repeats_it() {
        for line in [
            "password = \"hunter2\"",
            "timeout_seconds = \"hunter2\"",
            "url = postgres://a:hunter2@b",
        ] {
            let error =
                Config::parse(&format!("[connections.w]\r\nkind = \"postgres\"\r\n{line}\r\n"))
                    .unwrap_err();
            assert!(error.message.contains("line 3"), "{error:?}");
            assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
        }
    }
}
