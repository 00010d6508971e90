//! Where a project has dbt put what it generates.

use std::{
    env,
    path::{Path, PathBuf},
};

use countersign_base::files;
use serde::Deserialize;

pub(super) const PROJECT_FILE: &str = "dbt_project.yml";

pub(super) struct Layout {
    project: PathBuf,
    settings: Settings,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Settings {
    target_path: Option<String>,
    log_path: Option<String>,
    macro_paths: Option<Vec<String>>,
    packages_install_path: Option<String>,
}

impl Layout {
    /// An unreadable project file gives the defaults: dbt will say what is wrong with it.
    pub(super) fn of(project: &Path) -> Self {
        let text = files::read_text(&project.join(PROJECT_FILE), 16 * files::MIB).ok();
        let settings = text.and_then(|text| serde_saphyr::from_str(&text).ok());
        Self { project: project.to_owned(), settings: settings.unwrap_or_default() }
    }

    pub(super) fn artifacts(&self) -> PathBuf {
        self.folder("TARGET_PATH", self.settings.target_path.as_deref(), "target")
    }

    pub(super) fn logs(&self) -> PathBuf {
        self.folder("LOG_PATH", self.settings.log_path.as_deref(), "logs")
    }

    /// Relative to the project.
    pub(super) fn packages(&self) -> PathBuf {
        let folder = self.settings.packages_install_path.as_deref().unwrap_or("dbt_packages");
        folder.trim_start_matches("./").into()
    }

    /// Relative to the project.
    pub(super) fn macro_folder(&self) -> &str {
        self.settings.macro_paths.iter().flatten().next().map_or("macros", String::as_str)
    }

    fn folder(&self, variable: &str, setting: Option<&str>, default: &str) -> PathBuf {
        let from_environment = ["DBT_ENGINE_", "DBT_"]
            .iter()
            .find_map(|prefix| env::var(format!("{prefix}{variable}")).ok());
        // Only dbt can say what a templated setting comes to.
        let setting = setting.filter(|path| !path.contains('{'));
        self.project.join(from_environment.as_deref().or(setting).unwrap_or(default))
    }
}
