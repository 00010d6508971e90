//! Making a commit in the user's name.

use std::env;

use countersign_base::{Error, Result};
use jiff::Timestamp;

use super::{Git, pathspecs, read, run, stdout_of};

impl Git {
    /// Commits `paths` as they are on disk, or the whole folder when there are none, and gives the
    /// commit's id. Other staged work stays staged. `fallback_author` is `Name` or
    /// `Name <address>`, and fills in only what git's own settings lack.
    pub async fn commit(
        &self,
        paths: &[String],
        message: &str,
        fallback_author: &str,
        at: Option<Timestamp>,
    ) -> Result<String> {
        let pathspecs = pathspecs(paths)?;
        // Only new files need announcing. Staging content would leave it behind if a hook refuses.
        let mut announce = self.command(["add", "--intent-to-add", "--ignore-removal"]);
        read(announce.args(&pathspecs)).await?;

        let mut commit = self.command([]);
        for setting in self.missing_identity(fallback_author).await? {
            commit.args(["-c", &setting]);
        }
        commit.args(["commit", "--quiet", "--only", "--cleanup=whitespace", "--file=-"]);
        if let Some(at) = at {
            let date = format!("@{} +0000", at.as_second());
            commit.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date);
        }
        stdout_of(run(commit.args(&pathspecs), message).await?)?;
        self.head().await?.ok_or_else(|| Error::internal("a commit left no HEAD"))
    }

    /// These are given as settings so that `GIT_AUTHOR_NAME` and its kin still win over them.
    pub(super) async fn missing_identity(&self, fallback: &str) -> Result<Vec<String>> {
        let (name, address) = fallback.split_once('<').unwrap_or((fallback, ""));
        let address = env::var("EMAIL").unwrap_or_else(|_| address.replace('>', ""));
        let mut settings = Vec::new();
        for (key, value) in [("user.name", name), ("user.email", address.as_str())] {
            if self.look_up(["config", "--get", key]).await?.is_none_or(|set| set.is_empty()) {
                settings.push(format!("{key}={}", value.trim()));
            }
        }
        Ok(settings)
    }
}
