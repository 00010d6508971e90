//! dbt as a local program: running it, compiling in a scratch copy, and finding or installing it.

mod compiled;
mod copy;
mod export;
mod footprint;
mod install;
mod journal;
mod launcher;
mod layout;
mod log;
mod macros;
mod results;
mod scratch;
mod selection;
mod source;
mod stand_ins;
mod tool_locator;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use compiled::{Compiled, CompiledTest, Refresh};
use countersign_base::{Code, Error, Job, Result};
use countersign_system::{
    paths, process::fits_a_command_line, redact::Redactor, temporary::Temporary,
};
pub use export::Export;
pub use footprint::{Definitions, Footprint, Introspection, Unqueried};
pub use journal::Journaled;
pub use launcher::{Detached, Launcher, Processes};
pub use results::NodeResult;
pub use scratch::Scratch;
pub use source::read_project_file;
use tokio::process::Command;
pub use tool_locator::{DuckDbTools, ToolLocator};

use self::{layout::Layout, log::Log};

/// A dbt project and the program that runs it.
#[derive(Debug, Clone)]
pub struct Dbt {
    pub launcher: Arc<dyn Launcher>,
    pub program: PathBuf,
    pub project: PathBuf,
    /// A copy of the project that dbt reads in its place.
    pub code: Option<PathBuf>,
    /// Without it, dbt looks in the project and then in the user's home.
    pub profiles_dir: Option<PathBuf>,
    pub target: Option<String>,
    /// Where dbt writes `manifest.json` and its kin, in place of the project's own choice.
    pub artifacts: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DbtRun {
    pub succeeded: bool,
    /// The end of what dbt printed, without colour codes or secrets.
    pub log: String,
    /// Empty when the command runs no nodes, or stopped before it reached them.
    pub nodes: Vec<NodeResult>,
}

/// Flags and not variables, since the variables have other names in different releases.
const FLAGS: [&str; 7] = [
    "--log-format=json",
    "--log-level=info",
    "--no-quiet",
    "--no-use-colors",
    "--write-json",
    "--no-send-anonymous-usage-stats",
    "--no-version-check",
];

/// As variables, these would change what a command builds without showing in its arguments.
const HIDDEN_FLAGS: [&str; 8] = [
    "FULL_REFRESH",
    "EMPTY",
    "SAMPLE",
    "EVENT_TIME_START",
    "EVENT_TIME_END",
    "DEFER",
    "FAVOR_STATE",
    "TARGET",
];
const TARGET_FLAG: &str = "--target=";

impl Dbt {
    /// Runs `dbt <args>`. A build that fails is a result; an error means that dbt could not start
    /// or was cancelled.
    pub async fn run(&self, args: &[String], job: &Job) -> Result<DbtRun> {
        let artifacts = self.artifacts_folder()?;
        let mut command = self.command(args, self.code(), &artifacts)?;
        let redactor = Redactor::from_environment();
        let (succeeded, log) = self.follow(&mut command, &redactor, job).await?;
        let nodes = log.invocation().and_then(|id| results::read(&artifacts, id, &redactor));
        Ok(DbtRun { succeeded, log: log.tail(), nodes: nodes.unwrap_or_default() })
    }

    /// Refuses arguments that this system could not start dbt with.
    pub fn ensure_fits(&self, args: &[String]) -> Result<()> {
        // Stands for the flags and folders that are added to every command.
        let all = [args, &[" ".repeat(1_000)]].concat();
        match fits_a_command_line(std::env::consts::OS, &self.program, &all) {
            true => Ok(()),
            false => Err(Error::new(
                Code::TooLarge,
                "A dbt command is longer than this system allows.",
                "Rerun through an orchestrator or your CI. On Windows, dbt.exe takes four times as much as a shim.",
            )),
        }
    }

    /// The folder whose files dbt reads.
    pub fn code(&self) -> &Path {
        self.code.as_deref().unwrap_or(&self.project)
    }

    fn generated_folders(&self) -> Result<[PathBuf; 3]> {
        let layout = Layout::of(&paths::absolute(&self.project)?);
        Ok([self.artifacts_folder()?, layout.artifacts(), layout.logs()])
    }

    fn copy_into(&self, folder: &Temporary) -> Result<()> {
        let left_out = [&self.generated_folders()?[..], &[folder.path().into()]].concat();
        copy::project(&paths::absolute(self.code())?, &folder.project(), &left_out)
    }

    fn artifacts_folder(&self) -> Result<PathBuf> {
        match &self.artifacts {
            Some(folder) => paths::absolute(folder),
            None => paths::absolute(&Layout::of(&self.project).artifacts()),
        }
    }

    /// Always starts in the real project, even when `project` is a copy: dbt looks there for
    /// `profiles.yml`, and relative paths in a profile count from there.
    fn command(&self, args: &[String], project: &Path, artifacts: &Path) -> Result<Command> {
        if !self.project.is_dir() {
            return Err(Error::new(
                Code::NotFound,
                format!("There is no dbt project at {}.", self.project.display()),
                "Set `project` under [dbt] to the folder that holds dbt_project.yml.",
            ));
        }
        let mut command =
            self.launcher.command(&self.program).map_err(|error| self.cannot_start(&error))?;
        command.current_dir(&self.project).args(args).args(FLAGS);
        command.arg("--project-dir").arg(paths::absolute(project)?);
        if let Some(folder) = &self.profiles_dir {
            command.arg("--profiles-dir").arg(paths::absolute(folder)?);
        }
        if let Some(target) = &self.target
            && !args.iter().any(|arg| arg.starts_with(TARGET_FLAG))
        {
            command.arg(format!("{TARGET_FLAG}{target}"));
        }
        for flag in HIDDEN_FLAGS {
            command.env_remove(format!("DBT_{flag}")).env_remove(format!("DBT_ENGINE_{flag}"));
        }
        // A variable, because `dbt deps` and `dbt debug` refuse the flag.
        command.env("DBT_TARGET_PATH", artifacts).env_remove("DBT_ENGINE_TARGET_PATH");
        command.env("DO_NOT_TRACK", "1").env("PYTHONUNBUFFERED", "1");
        command.env("PYTHONIOENCODING", "utf-8");
        Ok(command)
    }

    async fn follow(
        &self,
        command: &mut Command,
        redactor: &Redactor,
        job: &Job,
    ) -> Result<(bool, Log)> {
        job.report("Starting dbt");
        let mut log = Log::new();
        let status = job.unless_cancelled(async {
            let status =
                self.launcher.follow(command, &mut |line| log.take(line, redactor, job)).await;
            status.map_err(|error| self.cannot_start(&error))
        });
        Ok((status.await?, log))
    }

    fn cannot_start(&self, cause: &dyn std::error::Error) -> Error {
        Error::new(
            Code::DbtMissing,
            format!("Could not start {}: {cause}.", self.program.display()),
            "Install dbt with your warehouse's adapter, and put it on PATH.",
        )
    }
}
