//! A commit on a branch of its own, made without the working tree or the user's index.

use countersign_base::{Error, Result};

use super::{Git, line, read, run, stdout_of};
use crate::paths;

impl Git {
    /// Makes the branch, with one commit on top of `parent`, and gives that commit. A file without
    /// content is removed. A branch that is there already stays as it is.
    pub async fn branch_off(
        &self,
        branch: &str,
        parent: &str,
        files: &[(&str, Option<&str>)],
        message: &str,
        fallback_author: &str,
    ) -> Result<String> {
        let reference = format!("refs/heads/{branch}");
        if let Some(commit) = self.resolve(&reference).await? {
            return Ok(commit);
        }
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let in_own_index = |args: &[&str]| {
            let mut command = self.command(args.iter().copied());
            command.env("GIT_INDEX_FILE", folder.path().join("index"));
            command
        };
        read(&mut in_own_index(&["read-tree", parent])).await?;
        let prefix = line(&read(&mut self.command(["rev-parse", "--show-prefix"])).await?);
        for (path, content) in files {
            paths::ensure_inside(path)?;
            let mut store = self.command(["hash-object", "-w", "--stdin", "--path", path]);
            let blob = line(&stdout_of(run(&mut store, content.unwrap_or_default()).await?)?);
            let listed = line(&read(&mut self.command(["ls-tree", parent, "--", path])).await?);
            let mode = listed.split(' ').next().filter(|it| !it.is_empty()).unwrap_or("100644");
            // The mode 0 removes a file.
            let entry = format!("{} {blob}\t{prefix}{path}\0", content.map_or("0", |_| mode));
            stdout_of(
                run(&mut in_own_index(&["update-index", "-z", "--index-info"]), &entry).await?,
            )?;
        }
        let tree = line(&read(&mut in_own_index(&["write-tree"])).await?);
        let mut commit = self.command([]);
        for setting in self.missing_identity(fallback_author).await? {
            commit.args(["-c", &setting]);
        }
        let commit = run(commit.args(["commit-tree", &tree, "-p", parent]), message).await?;
        let commit = line(&stdout_of(commit)?);
        read(&mut self.command(["update-ref", &reference, &commit, ""])).await.map(|_| commit)
    }

    pub async fn push(&self, branch: &str) -> Result<()> {
        let reference = format!("refs/heads/{branch}");
        read(&mut self.command(["push", "--quiet", "origin", &reference])).await.map(drop)
    }

    /// Removes the branch here, and with `is_pushed` at `origin`, wherever it is still at `commit`.
    /// One that somebody has added to is theirs, and stays.
    pub async fn remove_branch(&self, branch: &str, commit: &str, is_pushed: bool) -> Result<()> {
        let reference = format!("refs/heads/{branch}");
        if is_pushed {
            let listed = read(&mut self.command(["ls-remote", "origin", &reference])).await?;
            if listed.starts_with(commit.as_bytes()) {
                let lease = format!("--force-with-lease={reference}:{commit}");
                let removal = ["push", "--quiet", &lease, "origin", &format!(":{reference}")];
                read(&mut self.command(removal)).await?;
            }
        }
        if self.resolve(&reference).await?.as_deref() == Some(commit) {
            // git refuses while the branch is checked out, and then it stays.
            run(&mut self.command(["branch", "--quiet", "-D", "--", branch]), "").await?;
        }
        Ok(())
    }
}
