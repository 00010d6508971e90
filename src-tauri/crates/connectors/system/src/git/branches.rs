//! Branches, and how they differ from the working tree.

use countersign_base::{Code, Error, Result};

use super::{Git, line, read};

const USUAL_BASES: [&str; 5] = ["main", "master", "origin/HEAD", "origin/main", "origin/master"];

impl Git {
    /// Local ones and then remote ones, the most recently changed first.
    pub async fn branches(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for kind in ["refs/heads", "refs/remotes"] {
            let format = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)";
            let mut list = self.command(["for-each-ref", "--sort=-committerdate", format, kind]);
            names.extend(line(&read(&mut list).await?).split_whitespace().map(str::to_owned));
        }
        Ok(names)
    }

    pub async fn current_branch(&self) -> Result<Option<String>> {
        self.look_up(["symbolic-ref", "--quiet", "--short", "HEAD"]).await
    }

    pub async fn usual_base(&self) -> Result<Option<String>> {
        for name in USUAL_BASES {
            if self.resolve(name).await?.is_some() {
                return self.look_up(["rev-parse", "--abbrev-ref", name]).await;
            }
        }
        Ok(None)
    }

    /// The id of the commit that a person has named.
    pub async fn commit_of(&self, revision: &str) -> Result<String> {
        self.resolve(&format!("{}^{{commit}}", revision.trim())).await?.ok_or_else(|| {
            let message = format!("git knows no branch or commit called \"{revision}\".");
            Error::new(Code::NotFound, message, "Check its name, or fetch it first.")
        })
    }

    /// The commit at which two others, given by their ids, parted.
    pub async fn fork_point(&self, one: &str, other: &str) -> Result<String> {
        self.look_up(["merge-base", "--end-of-options", one, other]).await?.ok_or_else(|| {
            let hint = "In a shallow clone, run `git fetch --unshallow`.";
            Error::new(Code::Git, "The two sides have no commit in common.", hint)
        })
    }

    /// The paths at which the working tree is not as the commit has it.
    pub async fn differing_from(&self, commit: &str) -> Result<Vec<String>> {
        let diff = ["diff", "-z", "--name-only", "--relative", "--no-renames", "--end-of-options"];
        let mut names = read(self.command(diff).args([commit, "--"])).await?;
        names.extend(
            read(&mut self.command(["ls-files", "-z", "--others", "--exclude-standard"])).await?,
        );
        Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(str::to_owned).collect())
    }

    /// The files that differ between two commits anywhere in the repository, as paths from this
    /// folder. One that lies outside it starts with `:/`, and is named from the repository's top.
    pub async fn changed_between(&self, one: &str, other: &str) -> Result<Vec<String>> {
        let prefix = line(&read(&mut self.command(["rev-parse", "--show-prefix"])).await?);
        let mut diff = self.command(["diff", "-z", "--name-only", "--no-relative", "--no-renames"]);
        let names =
            read(diff.args(["--ignore-submodules=none", "--end-of-options", one, other])).await?;
        let path =
            |name: &str| name.strip_prefix(&prefix).map_or(format!(":/{name}"), str::to_owned);
        Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(path).collect())
    }

    /// Brings in the commits of `origin`'s references, and moves no local branch.
    pub async fn fetch(&self, references: &[String]) -> Result<()> {
        let mut fetch =
            self.command(["fetch", "--quiet", "--no-tags", "--end-of-options", "origin"]);
        read(fetch.args(references)).await.map(drop)
    }
}
