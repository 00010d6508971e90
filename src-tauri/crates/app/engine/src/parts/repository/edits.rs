//! Turns what a person or an agent hands in into changes of the checkout's files.

use std::{
    collections::BTreeSet,
    path::{Component, Path},
};

use countersign_api::FileEdit;
use countersign_base::{Code, Error, Result, files};
use countersign_repair::{FileChange, patch};

use super::Repository;
use crate::config::project_of;

const MAX_EDIT_BYTES: u64 = files::MIB;

impl Repository {
    /// `changes` with the diff applied and the files replaced, less what then changes nothing.
    pub fn edited(
        &self,
        mut changes: Vec<FileChange>,
        diff: Option<&str>,
        edits: &[FileEdit],
    ) -> Result<Vec<FileChange>> {
        let mut put = |path: &str, edit: &dyn Fn(&str) -> Result<Option<String>>| {
            let path = self.path_in_project(path)?;
            let before = self.editable(path)?;
            let content = edit(before.as_deref().unwrap_or_default())?;
            if content.as_ref().is_some_and(|text| text.len() as u64 > MAX_EDIT_BYTES) {
                return Err(files::too_large(path, MAX_EDIT_BYTES));
            }
            // An editor or a diff gives LF, whatever the file had.
            let line_end = if before.as_ref().is_some_and(|text| text.contains("\r\n")) {
                "\r\n"
            } else {
                "\n"
            };
            let after = content.map(|text| files::unix_lines(&text).replace('\n', line_end));
            changes.retain(|change| change.path != path);
            changes.push(FileChange { path: path.to_owned(), before, after });
            Ok(())
        };
        if let Some(diff) = diff.map(patch::tidied).transpose()? {
            patch::parse(&diff)?
                .iter()
                .try_for_each(|file| put(&file.path, &|before| file.apply(before)))?;
        }
        edits.iter().try_for_each(|edit| put(&edit.path, &|_| Ok(Some(edit.content.clone()))))?;
        changes.retain(|change| change.before != change.after);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// A diff of a larger repository names the project's folder too.
    fn path_in_project<'p>(&self, path: &'p str) -> Result<&'p str> {
        let project = project_of(&self.env.config()?)?;
        let project = project.canonicalize().unwrap_or(project);
        let mut splits = path.match_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
        let inside = splits.rfind(|(folder, _)| {
            !folder.is_empty() && project.ends_with(folder) && !project.join(folder).is_dir()
        });
        Ok(inside.map_or(path, |(_, rest)| rest))
    }

    /// The file's content today, if it is one that may be changed.
    fn editable(&self, path: &str) -> Result<Option<String>> {
        let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
        let is_source =
            [".sql", ".yml", ".yaml", ".md"].iter().any(|ending| path.ends_with(ending))
                && !path.to_lowercase().ends_with("profiles.yml");
        if !is_source
            || !Path::new(path).components().all(is_plain)
            || path.contains(['\\', '\n', '\t'])
            || path.contains("//")
            || path.contains("/./")
        {
            let message =
                format!("\"{path}\" is not a model, macro, test or YAML file of the dbt project.");
            let hint = "Give its path from the project's folder, such as models/orders.sql.";
            return Err(Error::new(Code::BadInput, message, hint));
        }
        Ok(self.read_production([path])?.pop().flatten())
    }
}

/// From the files that `old` gives to those that `new` does, where both change the same checkout.
/// A file that only one of them changes is, in the other, as that one found it.
pub(crate) fn between(old: &[FileChange], new: &[FileChange]) -> Vec<FileChange> {
    let content = |own: &[FileChange], other: &[FileChange], path: &String| {
        let find = |changes: &[FileChange]| changes.iter().find(|it| it.path == *path).cloned();
        find(own).map_or_else(|| find(other)?.before, |change| change.after)
    };
    let paths: BTreeSet<_> = old.iter().chain(new).map(|change| &change.path).collect();
    let change = |path: &String| FileChange {
        path: path.clone(),
        before: content(old, new, path),
        after: content(new, old, path),
    };
    paths.into_iter().map(change).filter(|change| change.before != change.after).collect()
}
