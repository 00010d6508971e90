//! A workspace's dbt projects: the one under `[dbt]`, and any under `[projects.NAME]`.

use std::path::{Path, PathBuf};

use countersign_api::Deployer;
use countersign_base::{Code, Error, Result, words};
use countersign_connection::Role;

use super::{
    connections::Entry,
    file::{Config, Dbt},
};

/// The name of the project under `[dbt]`.
pub const FIRST_PROJECT: &str = "";

impl Config {
    pub fn project_names(&self) -> Vec<String> {
        [FIRST_PROJECT.to_owned()].into_iter().chain(self.projects.keys().cloned()).collect()
    }

    /// The settings as each project sees them.
    pub fn of_each_project(root: &Path) -> Result<Vec<Self>> {
        Self::read(root)?
            .project_names()
            .iter()
            .map(|name| Self::read(root)?.narrowed_to(name))
            .collect()
    }

    /// The project that a person means. The one under `[dbt]` goes by its folder's name, or by `dbt`.
    pub fn project_called(&self, name: &str) -> String {
        let folder = self.dbt.project.as_ref().and_then(|it| self.path(it).canonicalize().ok());
        let is_the_first = name == "dbt" || folder.is_some_and(|it| it.ends_with(name));
        if is_the_first && !self.projects.contains_key(name) { FIRST_PROJECT } else { name }
            .to_owned()
    }

    /// With that project in the place of `[dbt]`.
    pub fn narrowed_to(self, name: &str) -> Result<Self> {
        if name == FIRST_PROJECT {
            return Ok(self);
        }
        let own = self.projects.get(name).cloned().ok_or_else(|| {
            let hint = match words::list(self.projects.keys()).as_str() {
                "" => "Add it as [projects.NAME] in countersign.toml.".to_owned(),
                names => format!("The workspace has {names}, and dbt is the one under [dbt]."),
            };
            Error::new(Code::NotFound, format!("There is no project called \"{name}\"."), hint)
        })?;
        let is_beside = self.repository_of(&own) == self.repository_of(&self.dbt);
        let first = self.dbt.clone();
        let dbt = Dbt {
            warehouse: first.warehouse,
            artifacts_from: own.artifacts_from.or(Some(String::new())),
            orchestrator: own.orchestrator.or(first.orchestrator.filter(String::is_empty)),
            github: own.github.or(if is_beside { first.github } else { Some(String::new()) }),
            branch: own.branch.or(first.branch.filter(|_| is_beside)),
            profiles_dir: own.profiles_dir.or(first.profiles_dir),
            target: own.target.or(first.target),
            deployed_by: if first.deployed_by == Deployer::Ci {
                Deployer::Ci
            } else {
                own.deployed_by
            },
            ..own
        };
        Ok(Self { dbt, project_name: name.to_owned(), ..self })
    }

    /// The projects whose code is in the same git repository as the first one's.
    pub fn projects_beside_the_first(&self) -> Vec<String> {
        let beside = self
            .projects
            .iter()
            .filter(|(_, it)| self.repository_of(it) == self.repository_of(&self.dbt));
        [FIRST_PROJECT.to_owned()].into_iter().chain(beside.map(|(name, _)| name.clone())).collect()
    }

    fn repository_of(&self, dbt: &Dbt) -> Option<PathBuf> {
        let folder = self.path(dbt.project.as_ref()?).canonicalize().ok()?;
        folder.ancestors().find(|it| it.join(".git").exists()).map(Path::to_owned)
    }

    /// The GitHub connections that may be the project's.
    pub fn hosts(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.with_role(Role::Delivery)
            .filter(|(name, _)| self.dbt.github.iter().all(|it| it == name))
    }

    /// The project's heading in the file.
    pub fn section(&self) -> String {
        match self.project_name.as_str() {
            FIRST_PROJECT => "dbt".to_owned(),
            name => format!("projects.{name}"),
        }
    }

    /// A folder's name that no other project shares.
    pub fn of_project(&self, folder: &str) -> String {
        match self.project_name.as_str() {
            FIRST_PROJECT => folder.to_owned(),
            name => format!("{folder}-{name}"),
        }
    }

    pub(super) fn ensure_sound_projects(&self) -> Result<()> {
        for (name, dbt) in &self.projects {
            let (fault, hint) = if name.is_empty() || !name.chars().all(is_plain) {
                ("has no plain name", "Use letters, digits, - and _.")
            } else if dbt.warehouse.is_some() {
                ("names a warehouse", "The projects of a workspace share the one under [dbt].")
            } else if [&dbt.project, &dbt.artifacts, &dbt.artifacts_from]
                .iter()
                .all(|it| it.is_none())
            {
                ("does not say where it is", "Set `project`, `artifacts` or `artifacts_from`.")
            } else {
                continue;
            };
            return Err(Error::new(Code::BadConfig, format!("[projects.{name}] {fault}."), hint));
        }
        Ok(())
    }
}

/// A name for the project in that folder.
pub fn project_name(folder: &str) -> String {
    folder.trim_matches(['.', '/', '\\']).replace(|c| !is_plain(c), "_")
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}
