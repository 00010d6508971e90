//! Reads a unified diff that somebody else has written.

mod guess;

use countersign_base::{Code, Error, Result, files};
use diffy::{
    Patch,
    patch_set::{FileOperation, ParseOptions, PatchSet},
};
pub use guess::{GuessedChange, GuessedKind};

pub const MAX_DIFF_BYTES: u64 = 4 * files::MIB;

/// What a diff does to one file.
pub struct FilePatch<'d> {
    /// As the diff spells it, less git's `a/` or `b/`.
    pub path: String,
    deletes: bool,
    hunks: Patch<'d, str>,
}

/// The text of a diff as it was pasted or saved, fit for [`parse`].
pub fn tidied(diff: &str) -> Result<String> {
    if diff.len() as u64 > MAX_DIFF_BYTES {
        return Err(files::too_large("The diff", MAX_DIFF_BYTES));
    }
    let diff = files::unix_lines(diff.trim_start_matches('\u{feff}'));
    Ok(format!("{}\n", diff.trim_end_matches('\n')))
}

pub fn parse(diff: &str) -> Result<Vec<FilePatch<'_>>> {
    let refuse = |cause: &dyn std::fmt::Display| {
        let hint = "Give the output of `git diff --no-renames`, with text files only.";
        Error::new(Code::BadInput, format!("The diff cannot be read: {cause}."), hint)
    };
    let is_from_git = diff.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let bare =
        |path: &str| path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path).to_owned();
    let mut patches = Vec::new();
    for file in PatchSet::parse(diff, options) {
        let file = file.map_err(|error| refuse(&error))?;
        let path = match file.operation() {
            FileOperation::Delete(path)
            | FileOperation::Create(path)
            | FileOperation::Modify { modified: path, .. } => bare(path),
            _ => return Err(refuse(&"it renames or copies a file")),
        };
        let hunks = file.patch().as_text().ok_or_else(|| refuse(&"it has a binary file"))?.clone();
        patches.push(FilePatch { path, deletes: file.operation().is_delete(), hunks });
    }
    if patches.is_empty() { Err(refuse(&"it changes no file")) } else { Ok(patches) }
}

impl FilePatch<'_> {
    /// The file afterwards, with LF line ends. `None` when it is deleted.
    pub fn apply(&self, before: &str) -> Result<Option<String>> {
        let after = diffy::apply(&files::unix_lines(before), &self.hunks).map_err(|_| {
            let message = format!("The diff does not fit {} as it is in the checkout.", self.path);
            Error::new(
                Code::BaseMoved,
                message,
                "Make it again from today's file, or give the whole file.",
            )
        })?;
        Ok((!self.deletes).then_some(after))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FileChange, diff::unified};

    pub const CODE: &str = "select\n    id,\n    net + tax as gross,\n    shop\nfrom sales\n";

    pub fn diff_to(after: Option<String>) -> String {
        unified(&[FileChange {
            path: "models/m.sql".to_owned(),
            before: Some(CODE.to_owned()),
            after,
        }])
    }

    #[test]
    fn a_diff_applies_whatever_the_line_ends_and_only_to_its_own_file() {
        let diff = diff_to(Some("select 1\n".to_owned()));
        let [patch] = &parse(&diff).unwrap()[..] else { panic!() };
        assert_eq!(patch.apply(&CODE.replace('\n', "\r\n")), Ok(Some("select 1\n".to_owned())));
        assert_eq!(patch.apply("select 2\n").unwrap_err().code, Code::BaseMoved);
        assert!(parse("not a diff\n").is_err());
    }
}
