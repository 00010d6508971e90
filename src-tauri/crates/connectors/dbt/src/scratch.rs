//! A throwaway copy of a project, where a change can be compiled before anyone accepts it.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use countersign_base::{Code, Error, Job, Result, files};
use countersign_system::{redact::Redactor, temporary::Temporary};
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, MutexGuard};
use walkdir::WalkDir;

use super::{
    Compiled, CompiledTest, Dbt, Definitions,
    compiled::Manifest,
    copy,
    layout::Layout,
    results::LARGEST_ARTIFACT,
    stand_ins::{self, StandIn},
};
use crate::selection;

const NO_TESTS: &str = "--indirect-selection=empty";
const WITH_TESTS: &str = "--indirect-selection=buildable";
pub(super) const PARSE_CACHE: &str = "partial_parse.msgpack";

/// Deleted when dropped.
#[derive(Debug)]
pub struct Scratch {
    dbt: Dbt,
    folder: Temporary,
    /// Two compilations at once would read each other's manifest.
    compiling: Mutex<()>,
    is_offline: bool,
}

impl Dbt {
    /// Copies the project as it is now, with its installed packages.
    pub fn scratch(&self) -> Result<Scratch> {
        let (folder, compiling) = (Temporary::new()?, Mutex::new(()));
        self.copy_into(&folder)?;
        let scratch = Scratch { dbt: self.clone(), folder, compiling, is_offline: false };
        files::create_folder(&scratch.artifacts())?;
        scratch.stand_in(&stand_ins::STATEMENT)?;
        // dbt checks the cache against each file's hash. Without it, it only parses for longer.
        let cache = self.artifacts_folder()?.join(PARSE_CACHE);
        fs::copy(cache, scratch.artifacts().join(PARSE_CACHE)).ok();
        Ok(scratch)
    }
}

impl Scratch {
    /// The root of the copy.
    pub fn project(&self) -> PathBuf {
        self.folder.project()
    }

    /// Has dbt read every file again. Its cache takes two files that differ only in spaces for one.
    pub fn forget_parse(&self) {
        fs::remove_file(self.artifacts().join(PARSE_CACHE)).ok();
    }

    /// From here on dbt opens no connection, so no macro can run SQL. One that tries fails.
    pub fn go_offline(&mut self) -> Result<()> {
        self.is_offline = true;
        self.stand_in(&stand_ins::IS_INCREMENTAL)
    }

    /// A project that replaces the macro itself keeps its own.
    fn stand_in(&self, stand_in: &StandIn) -> Result<()> {
        let layout = Layout::of(&self.project());
        let mut macros =
            WalkDir::new(self.project().join(layout.macro_folder())).into_iter().flatten();
        let opening = format!("macro {}(", stand_in.name);
        if macros.any(|file| fs::read_to_string(file.path()).is_ok_and(|it| it.contains(&opening)))
        {
            return Ok(());
        }
        self.write(
            &format!("{}/countersign_{}.sql", layout.macro_folder(), stand_in.name),
            stand_in.code.as_bytes(),
        )
    }

    /// Adds or replaces a file. `path` is relative to the project's root.
    pub fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        copy::put(&self.project(), path, Some(content))
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        copy::put(&self.project(), path, None)
    }

    /// The selected models, by unique id. No selectors means every model.
    /// With `full_refresh`, incremental models compile as they would for a first build.
    pub async fn compile(
        &self,
        selectors: &[String],
        full_refresh: bool,
        job: &Job,
    ) -> Result<BTreeMap<String, Compiled>> {
        self.compile_with(compile_args(selectors, full_refresh)?, &["model"], job).await
    }

    /// As for a first build: the models and snapshots that differ from `other`'s and all that they
    /// feed, or else every one. `other` must have been parsed or compiled.
    pub async fn compile_changed(
        &self,
        other: Option<&Self>,
        job: &Job,
    ) -> Result<BTreeMap<String, Compiled>> {
        let (kinds, changed) = (["model", "snapshot"], other.map_or("", |_| "state:modified+,"));
        let mut args =
            compile_args(&kinds.map(|kind| format!("{changed}resource_type:{kind}")), true)?;
        args.extend(other.map(|it| format!("--state={}", it.artifacts().display())));
        self.compile_with(args, &kinds, job).await
    }

    /// Writes a manifest without compiled SQL.
    pub async fn parse(&self, job: &Job) -> Result<()> {
        self.run(&["parse".to_owned()], job).await.map(drop)
    }

    /// As for a first build: the selected models, and their data tests.
    pub async fn compile_with_tests(
        &self,
        selectors: &[String],
        job: &Job,
    ) -> Result<(BTreeMap<String, Compiled>, Vec<CompiledTest>)> {
        let mut args = compile_args(selectors, true)?;
        args.iter_mut().filter(|it| *it == NO_TESTS).for_each(|it| *it = WITH_TESTS.to_owned());
        let models = self.compile_with(args, &["model"], job).await?;
        Ok((models, self.manifest::<Manifest>()?.tests()))
    }

    /// As of the last time that the copy was parsed or compiled.
    pub fn definitions(&self) -> Result<Definitions> {
        Ok(self.manifest::<Definitions>()?.with_settings_of(&self.project()))
    }

    fn manifest<T: DeserializeOwned>(&self) -> Result<T> {
        let json = files::read(&self.artifacts().join("manifest.json"), LARGEST_ARTIFACT)?;
        serde_json::from_slice(&json)
            .map_err(|error| failed(&format!("its manifest is unreadable ({error})")))
    }

    async fn compile_with(
        &self,
        mut args: Vec<String>,
        kinds: &[&str],
        job: &Job,
    ) -> Result<BTreeMap<String, Compiled>> {
        if self.is_offline {
            args.extend(["--no-introspect", "--no-populate-cache"].map(String::from));
        }
        let _turn = self.run(&args, job).await?;
        Ok(self.manifest::<Manifest>()?.compiled(kinds))
    }

    /// The manifest is this run's for as long as the guard is held.
    async fn run(&self, args: &[String], job: &Job) -> Result<MutexGuard<'_, ()>> {
        let turn = job.unless_cancelled(async { Ok(self.compiling.lock().await) }).await?;
        let shortened = selection::in_a_file(args);
        if let Some((_, selectors)) = &shortened {
            self.write(selection::FILE, selectors.as_bytes())?;
        }
        let args = shortened.as_ref().map_or(args, |(args, _)| args);
        let mut command = self.dbt.command(args, &self.project(), &self.artifacts())?;
        // dbt 1 turns the file off with `none`, and dbt 2 with `off`. This is the least that both take.
        command.arg("--log-level-file=error").arg("--log-path").arg(self.artifacts());
        // PostgreSQL can also be told to refuse the writes that go round dbt's `statement`.
        let mut options = env::var_os("PGOPTIONS").unwrap_or_default();
        options.push(" -c default_transaction_read_only=on");
        command.env("PGOPTIONS", options);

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
                false if cause.contains("read-only transaction") => failed(&cause)
                    .with_hint("A model's Jinja writes to the warehouse while it is compiled. Move that statement into a hook."),
                false => failed(&cause),
            });
        }
        Ok(turn)
    }

    pub fn artifacts(&self) -> PathBuf {
        self.folder.path().join("target")
    }
}

fn plain(selectors: &[String]) -> Result<&[String]> {
    if let Some(selector) = selectors.iter().find(|s| s.starts_with('-') || s.trim().is_empty()) {
        let message = format!("\"{selector}\" is not a dbt selector.");
        return Err(Error::new(Code::BadInput, message, "Name a model, as in `stg_orders+`."));
    }
    Ok(selectors)
}

fn compile_args(selectors: &[String], full_refresh: bool) -> Result<Vec<String>> {
    // Compiling a hook would run any query in its macros.
    let fixed = ["compile", "--exclude=resource_type:operation", NO_TESTS];
    let mut args = Vec::from(fixed.map(String::from));
    args.extend(full_refresh.then(|| "--full-refresh".to_owned()));
    args.push("--select".to_owned());
    args.extend(selectors.is_empty().then(|| "resource_type:model".to_owned()));
    args.extend_from_slice(plain(selectors)?);
    Ok(args)
}

fn failed(cause: &str) -> Error {
    Error::new(
        Code::DbtFailed,
        format!("dbt could not compile the project: {cause}"),
        "Run `dbt compile` in the project, to see whether it compiles as it is.",
    )
}
