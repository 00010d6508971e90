//! The branch that production is built from, read without checking it out.

use std::{path::Path, time::Duration};

use countersign_base::{Code, Error, Result};

use super::{Git, line, stdout_of};
use crate::paths;

const USUAL_NAMES: [&str; 2] = ["main", "master"];
const FETCH_PATIENCE: Duration = Duration::from_secs(60);

/// Its reads block for a moment, so that they can be made while a ledger entry is decided.
#[derive(Debug, Clone)]
pub struct ProductionBranch {
    git: Git,
    pub name: String,
    /// Whether it is `origin`'s. A local branch may hold commits that nobody else has seen.
    pub is_remote: bool,
    pub commit: String,
}

impl ProductionBranch {
    /// Without a name, `origin`'s default branch, or else one of the usual names.
    pub fn find(folder: &Path, name: Option<&str>) -> Result<Self> {
        let git = Git::required_at(folder)?;
        let default = || {
            let reference =
                git.ask(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).ok()?;
            Some(line(&reference).strip_prefix("refs/remotes/origin/")?.to_owned())
        };
        let names = match name.map(str::to_owned).or_else(default) {
            Some(name) => vec![name],
            None => USUAL_NAMES.map(String::from).into(),
        };
        for (place, is_remote) in [("refs/remotes/origin", true), ("refs/heads", false)] {
            for name in &names {
                let reference = format!("{place}/{name}");
                if let Ok(commit) = git.ask(["rev-parse", "--verify", "--quiet", &reference]) {
                    return Ok(Self { name: name.clone(), is_remote, commit: line(&commit), git });
                }
            }
        }
        Err(Error::new(
            Code::NotFound,
            format!("The dbt project's repository has no branch {}.", names.join(" or ")),
            "Set `branch` under [dbt] to the one that production is built from, and fetch it.",
        ))
    }

    /// A file as checking the branch out would write it. `None` when it has none.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        paths::ensure_inside(path)?;
        if self.git.ask(["ls-tree", &self.commit, "--", path])?.is_empty() {
            return Ok(None);
        }
        let content =
            self.git.ask(["cat-file", "--filters", &format!("{}:./{path}", self.commit)])?;
        String::from_utf8(content).map(Some).map_err(|_| {
            Error::new(Code::Unreadable, format!("{path} is not UTF-8."), "Save it as UTF-8.")
        })
    }

    /// Moves no local branch, and touches no file of the working tree.
    pub async fn fetch(&self) -> Result<()> {
        if !self.is_remote {
            return Ok(());
        }
        let references = [format!("+refs/heads/{0}:refs/remotes/origin/{0}", self.name)];
        tokio::time::timeout(FETCH_PATIENCE, self.git.fetch(&references)).await.unwrap_or_else(
            |_| {
                let hint = "Check that `git fetch` works in the project.";
                Err(Error::new(Code::TimedOut, "origin did not answer within a minute.", hint))
            },
        )
    }
}

impl Git {
    fn ask<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>> {
        stdout_of(self.command(args).as_std_mut().output().map_err(super::cannot_start)?)
    }
}
