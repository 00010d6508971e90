//! Reading the past: commits, and files as they were.

use countersign_base::{Code, Error, Result};
use jiff::Timestamp;

use super::{Git, line, pathspecs, read};
use crate::paths;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    pub author: String,
    /// When it was committed, which is nearer to when it took effect than when it was written.
    pub at: Timestamp,
    pub subject: String,
    /// Every file in the folder that it changed, not only those asked about.
    pub paths: Vec<String>,
}

impl Git {
    /// The commits up to `tip` that changed `paths`, newest first. No paths means the whole folder.
    pub async fn log(&self, tip: &str, paths: &[String], limit: usize) -> Result<Vec<Commit>> {
        let Some(tip) = self.resolve(tip).await? else { return Ok(Vec::new()) };
        let mut log = self.command(["log", "-z", "--format=%x00%H%x00%aN%x00%ct%x00%s"]);
        log.args(["--name-only", "--relative", "--full-diff", "--diff-merges=first-parent"]);
        // Each of these overrides a setting that would change the output.
        log.args(["--root", "--no-renames", "--no-follow", "--no-show-signature"]);
        log.args(["--encoding=UTF-8", &format!("--max-count={}", limit.min(i32::MAX as usize))]);
        let output = read(log.arg(tip).args(pathspecs(paths)?)).await?;
        commits(&String::from_utf8_lossy(&output)).ok_or_else(|| {
            Error::new(Code::Git, "git's log was unreadable.", "Use git 2.31 or later.")
        })
    }

    /// The file as checking out `revision` would write it, line ends included. `None` when there
    /// is no such revision, or no such file in it.
    pub async fn show(&self, revision: &str, path: &str) -> Result<Option<Vec<u8>>> {
        paths::ensure_inside(path)?;
        let Some(revision) = self.resolve(revision).await? else { return Ok(None) };
        let name = format!("{revision}:./{path}");
        let Some(object) = self.resolve(&name).await? else { return Ok(None) };
        if line(&read(&mut self.command(["cat-file", "-t", &object])).await?) != "blob" {
            return Ok(None);
        }
        read(&mut self.command(["cat-file", "--filters", &name])).await.map(Some)
    }
}

/// Fields end in NUL. A commit is an empty field, four of its own, and then its paths.
fn commits(log: &str) -> Option<Vec<Commit>> {
    let mut fields = log.split_terminator('\0').peekable();
    let mut commits = Vec::new();
    while fields.next().is_some() {
        let mut commit = Commit {
            id: fields.next()?.to_owned(),
            author: fields.next()?.to_owned(),
            at: Timestamp::from_second(fields.next()?.parse().ok()?).ok()?,
            subject: fields.next()?.to_owned(),
            paths: Vec::new(),
        };
        while let Some(path) = fields.next_if(|field| !field.is_empty()) {
            // A line break sets the first path off from the subject.
            let first = path.strip_prefix('\n').filter(|_| commit.paths.is_empty());
            commit.paths.push(first.unwrap_or(path).to_owned());
        }
        commits.push(commit);
    }
    Some(commits)
}
