//! A throwaway copy of a project, where a change can be compiled before anyone accepts it.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use countersign_base::{Code, Error, Job, Result, files};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::{Mutex, MutexGuard};
use walkdir::{DirEntry, WalkDir};

use super::{Dbt, copy, layout::Layout, results::LARGEST_ARTIFACT};
use crate::{paths, redact::Redactor};

const PARSE_CACHE: &str = "partial_parse.msgpack";
/// dbt's own asks the warehouse whether the table is there.
const OFFLINE_IS_INCREMENTAL: &str = "{% macro is_incremental() %}{{ return(execute and \
    model.config.materialized == 'incremental' and not should_full_refresh()) }}{% endmacro %}";

/// Deleted when dropped.
#[derive(Debug)]
pub struct Scratch {
    dbt: Dbt,
    folder: TempDir,
    /// Two compilations at once would read each other's manifest.
    compiling: Mutex<()>,
    is_offline: bool,
}

#[derive(Deserialize)]
struct Manifest {
    nodes: BTreeMap<String, Node>,
}

#[derive(Deserialize)]
struct Node {
    resource_type: String,
    compiled_code: Option<String>,
    #[serde(default)]
    config: Config,
    #[serde(default)]
    contract: Value,
    #[serde(default)]
    columns: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    materialized: Option<String>,
    incremental_strategy: Option<String>,
    unique_key: Value,
    full_refresh: Option<bool>,
}

/// A model as the copy defines it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compiled {
    pub sql: String,
    pub is_incremental: bool,
    /// The columns by which an incremental run replaces rows. Empty when it only appends.
    pub replaces_by: Vec<String>,
    /// Its config has dbt ignore `--full-refresh`.
    pub refuses_full_refresh: bool,
    /// The columns of its contract, when that is enforced.
    pub contract: Option<Vec<String>>,
}

impl Compiled {
    fn of(node: Node) -> Option<Self> {
        let Config { materialized, incremental_strategy, unique_key, full_refresh } = node.config;
        let key: Vec<&str> = match &unique_key {
            _ if incremental_strategy.as_deref() == Some("append") => Vec::new(),
            Value::String(names) => names.split(',').collect(),
            names => names.as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
        };
        Some(Self {
            sql: node.compiled_code?,
            contract: (node.contract["enforced"] == true)
                .then(|| node.columns.into_keys().collect()),
            refuses_full_refresh: full_refresh == Some(false),
            is_incremental: materialized.as_deref() == Some("incremental"),
            replaces_by: key.iter().map(|name| name.trim().trim_matches('"').to_owned()).collect(),
        })
    }
}

impl Dbt {
    /// Copies the project as it is now, with its installed packages.
    pub fn scratch(&self) -> Result<Scratch> {
        let folder = TempDir::with_prefix("countersign-")
            .map_err(|error| Error::io("create a folder in", &env::temp_dir(), &error))?;
        let project = paths::absolute(&self.project)?;
        let layout = Layout::of(&project);
        let artifacts = paths::absolute(self.artifacts.as_ref().unwrap_or(&layout.artifacts()))?;
        let left_out = [artifacts.clone(), layout.artifacts(), layout.logs(), folder.path().into()];

        let scratch =
            Scratch { dbt: self.clone(), folder, compiling: Mutex::new(()), is_offline: false };
        copy::project(&project, &scratch.project(), &left_out)?;
        files::create_folder(&scratch.artifacts())?;
        // dbt checks the cache against each file's hash. Without it, it only parses for longer.
        fs::copy(artifacts.join(PARSE_CACHE), scratch.artifacts().join(PARSE_CACHE)).ok();
        Ok(scratch)
    }
}

impl Scratch {
    /// The root of the copy.
    pub fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    /// From here on dbt opens no connection, so no macro can run SQL. One that tries fails.
    pub fn go_offline(&mut self) -> Result<()> {
        self.is_offline = true;
        let layout = Layout::of(&self.project());
        let mut macros =
            WalkDir::new(self.project().join(layout.macro_folder())).into_iter().flatten();
        let defines_it = |file: DirEntry| {
            fs::read_to_string(file.path()).is_ok_and(|it| it.contains("macro is_incremental("))
        };
        if macros.any(defines_it) {
            return Ok(());
        }
        let file = format!("{}/countersign_offline.sql", layout.macro_folder());
        self.write(&file, OFFLINE_IS_INCREMENTAL.as_bytes())
    }

    /// Adds or replaces a file. `path` is relative to the project's root.
    pub fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        paths::ensure_inside(path)?;
        files::write(&self.project().join(path), content)
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        paths::ensure_inside(path)?;
        let file = self.project().join(path);
        fs::remove_file(&file).map_err(|error| Error::io("remove", &file, &error))
    }

    /// The selected models, by unique id. No selectors means every model.
    /// With `full_refresh`, incremental models compile as they would for a first build.
    pub async fn compile(
        &self,
        selectors: &[String],
        full_refresh: bool,
        job: &Job,
    ) -> Result<BTreeMap<String, Compiled>> {
        self.compile_with(compile_args(selectors, full_refresh)?, job).await
    }

    /// As for a first build: the models that differ from `other`'s, and all that they feed.
    /// `other` must have been parsed or compiled.
    pub async fn compile_changed(
        &self,
        other: &Self,
        job: &Job,
    ) -> Result<BTreeMap<String, Compiled>> {
        let mut args = compile_args(&["state:modified+,resource_type:model".to_owned()], true)?;
        args.push(format!("--state={}", other.artifacts().display()));
        self.compile_with(args, job).await
    }

    /// Writes a manifest without compiled SQL.
    pub async fn parse(&self, job: &Job) -> Result<()> {
        self.run(&["parse".to_owned()], job).await.map(drop)
    }

    async fn compile_with(
        &self,
        mut args: Vec<String>,
        job: &Job,
    ) -> Result<BTreeMap<String, Compiled>> {
        if self.is_offline {
            args.extend(["--no-introspect", "--no-populate-cache"].map(String::from));
        }
        let _turn = self.run(&args, job).await?;
        compiled_models(&self.artifacts().join("manifest.json"))
    }

    /// The manifest is this run's for as long as the guard is held.
    async fn run(&self, args: &[String], job: &Job) -> Result<MutexGuard<'_, ()>> {
        let mut command = self.dbt.command(args, &self.project(), &self.artifacts())?;
        command.arg("--log-level-file=none").arg("--log-path").arg(self.artifacts());
        // A macro can run SQL while it is compiled. PostgreSQL can be told to refuse its writes.
        let mut options = env::var_os("PGOPTIONS").unwrap_or_default();
        options.push(" -c default_transaction_read_only=on");
        command.env("PGOPTIONS", options);

        let turn = job.unless_cancelled(async { Ok(self.compiling.lock().await) }).await?;
        let (succeeded, log) =
            self.dbt.follow(&mut command, &Redactor::from_environment(), job).await?;
        if !succeeded {
            let copy = self.project().display().to_string();
            let cause = log.complaint().replace(&copy, &self.dbt.project.display().to_string());
            return Err(match self.is_offline && cause.contains("connection never acquired") {
                true => {
                    failed("a model's Jinja asks the warehouse, which a submitted change may not")
                        .with_hint("Leave that model alone, or have a person make the change.")
                }
                false => failed(&cause),
            });
        }
        Ok(turn)
    }

    pub fn artifacts(&self) -> PathBuf {
        self.folder.path().join("target")
    }
}

fn compile_args(selectors: &[String], full_refresh: bool) -> Result<Vec<String>> {
    if let Some(selector) = selectors.iter().find(|s| s.starts_with('-') || s.trim().is_empty()) {
        let message = format!("\"{selector}\" is not a dbt selector.");
        return Err(Error::new(Code::BadInput, message, "Name a model, as in `stg_orders+`."));
    }
    // Compiling a hook would run any query in its macros.
    let fixed = ["compile", "--exclude=resource_type:operation", "--indirect-selection=empty"];
    let mut args = Vec::from(fixed.map(String::from));
    args.extend(full_refresh.then(|| "--full-refresh".to_owned()));
    args.push("--select".to_owned());
    args.extend(selectors.is_empty().then(|| "resource_type:model".to_owned()));
    args.extend_from_slice(selectors);
    Ok(args)
}

fn compiled_models(manifest: &Path) -> Result<BTreeMap<String, Compiled>> {
    let manifest: Manifest = serde_json::from_slice(&files::read(manifest, LARGEST_ARTIFACT)?)
        .map_err(|error| failed(&format!("its manifest is unreadable ({error})")))?;
    let models = manifest.nodes.into_iter().filter(|(_, node)| node.resource_type == "model");
    Ok(models.filter_map(|(id, node)| Some((id, Compiled::of(node)?))).collect())
}

fn failed(cause: &str) -> Error {
    Error::new(
        Code::DbtFailed,
        format!("dbt could not compile the project: {cause}"),
        "Run `dbt compile` in the project, to see whether it compiles without the change.",
    )
}
