//! Finds dbt and DuckDB: the user's own first, and else a copy that Countersign installs.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use countersign_base::{Code, Error, Job, Result, files};
use countersign_system::{paths, python};

use super::{Dbt, install::Installation, layout::PROJECT_FILE};
use crate::Processes;

const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", "dbt-env"];

#[derive(Debug, Clone)]
pub struct ToolLocator {
    installation: Installation,
    search_path: OsString,
}

/// A dbt that has the DuckDB adapter, and a `duckdb` that reads the files it writes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DuckDbTools {
    pub dbt: PathBuf,
    pub duckdb: PathBuf,
}

impl ToolLocator {
    pub fn new(data_dir: &Path) -> Self {
        let data_dir = paths::absolute(data_dir).unwrap_or_else(|_| data_dir.to_owned());
        Self {
            installation: Installation::under(&data_dir),
            search_path: env::var_os("PATH").unwrap_or_default(),
        }
    }

    /// Looks for programs in these folders in place of `PATH`.
    #[must_use]
    pub fn with_search_path(self, search_path: impl Into<OsString>) -> Self {
        Self { search_path: search_path.into(), ..self }
    }

    /// A desktop starts programs without the shell's environment, so `PATH` seldom has dbt there.
    /// `chosen` goes before it, and the Python environments in `homes` and the user's own after.
    #[must_use]
    pub fn with_usual_places(self, chosen: Option<&Path>, homes: &[&Path]) -> Self {
        let environments = homes.iter().flat_map(|home| ENVIRONMENTS.map(|name| home.join(name)));
        let programs = environments.map(|it| python::program_in(&it, "dbt"));
        let folder_of = |program: PathBuf| program.parent().map(Path::to_owned);
        let first = chosen.map(Path::to_owned).and_then(folder_of);
        let all = first
            .into_iter()
            .chain(env::split_paths(&self.search_path))
            .chain(programs.filter_map(folder_of))
            .chain(python::usual_folders(env::consts::OS, env::home_dir().as_deref()));
        match env::join_paths(all) {
            Ok(search_path) => self.with_search_path(search_path),
            Err(_) => self,
        }
    }

    pub fn dbt(&self) -> Option<PathBuf> {
        self.find("dbt").or_else(|| Some(self.installation.tools()?.dbt))
    }

    pub fn duckdb(&self) -> Option<PathBuf> {
        let users = self.find("duckdb").or_else(|| python::sibling(&self.find("dbt")?, "duckdb"));
        users.map(python::native_duckdb).or_else(|| Some(self.installation.tools()?.duckdb))
    }

    /// Installs both when the user has no such pair.
    pub async fn duckdb_pair(&self, job: &Job) -> Result<DuckDbTools> {
        job.ensure_active()?;
        let users = self.users_pair();
        let has =
            |tools: &DuckDbTools, package| python::package_file(&tools.dbt, package).is_some();
        if let Some(tools) = users.clone().filter(|tools| has(tools, "dbt/adapters/duckdb")) {
            return Ok(tools);
        }
        if let Some(tools) = self.installation.tools() {
            return Ok(tools);
        }
        // Behind a version manager's shim the packages are out of sight, and only dbt can tell.
        if let Some(tools) = users.filter(|tools| !has(tools, "dbt/adapters"))
            && loads_duckdb_adapter(&tools.dbt, job).await?
        {
            return Ok(tools);
        }
        job.unless_cancelled(self.installation.install(&self.pythons(), job)).await
    }

    fn users_pair(&self) -> Option<DuckDbTools> {
        let dbt = self.find("dbt")?;
        // The one installed with dbt is the likeliest to match the adapter's file format.
        let duckdb = python::sibling(&dbt, "duckdb").or_else(|| self.find("duckdb"))?;
        Some(DuckDbTools { dbt, duckdb: python::native_duckdb(duckdb) })
    }

    fn pythons(&self) -> Vec<PathBuf> {
        let names =
            ["python3", "python", "py", "python3.13", "python3.12", "python3.11", "python3.10"];
        names.iter().filter_map(|name| self.find(name)).collect()
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        which::which_in_global(name, Some(&self.search_path)).ok()?.next()
    }
}

/// Has dbt parse an empty project. `dbt --version` would list the adapters, but it goes online.
async fn loads_duckdb_adapter(program: &Path, job: &Job) -> Result<bool> {
    let folder = tempfile::tempdir()
        .map_err(|error| Error::io("create a folder in", &env::temp_dir(), &error))?;
    let project = folder.path().to_owned();
    files::write(&project.join(PROJECT_FILE), "{name: probe, profile: probe}")?;
    let profile = "probe: {target: probe, outputs: {probe: {type: duckdb}}}";
    files::write(&project.join("profiles.yml"), profile)?;
    let dbt = Dbt {
        launcher: Arc::new(Processes),
        code: None,
        program: program.to_owned(),
        profiles_dir: Some(project.clone()),
        target: Some("probe".to_owned()),
        artifacts: Some(project.join("target")),
        project,
    };
    match dbt.run(&["parse".to_owned(), "--profile=probe".to_owned()], job).await {
        Err(error) if error.code == Code::DbtMissing => Ok(false),
        outcome => Ok(outcome?.succeeded),
    }
}
