//! Reads a unified diff that somebody else has written.

use countersign_base::{Code, Error, Result, files};
use countersign_graph::{Asset, AssetId};
use countersign_sql::template::Template;
use diffy::{
    Line, Patch,
    patch_set::{FileOperation, ParseOptions, PatchSet},
};
use serde::Serialize;
use ts_rs::TS;

pub const MAX_DIFF_BYTES: u64 = 4 * files::MIB;

/// What a diff does to one file.
pub struct FilePatch<'d> {
    /// As the diff spells it, less git's `a/` or `b/`.
    pub path: String,
    deletes: bool,
    hunks: Patch<'d, str>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GuessedChange {
    pub asset: AssetId,
    pub kind: GuessedKind,
    pub column: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GuessedKind {
    ColumnDrop,
    ColumnRename,
    TableDrop,
    ModelRefactor,
}

impl GuessedChange {
    pub fn of_whole(model: &Asset) -> Self {
        Self { asset: model.id.clone(), kind: GuessedKind::ModelRefactor, column: None }
    }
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

    /// By the select lists alone. Any other edit counts as a change to the whole model.
    pub fn guess(&self, model: &Asset) -> Vec<GuessedChange> {
        let change = |kind, column| GuessedChange { asset: model.id.clone(), kind, column };
        if self.deletes {
            return vec![change(GuessedKind::TableDrop, None)];
        }
        // dbt keeps a model's code without its last line end.
        let code = model.definition.as_ref().map_or(String::new(), |it| format!("{}\n", it.code));
        let (before, after) = match self.apply(&code) {
            Ok(Some(after)) => (code, after),
            _ => (self.side(false), self.side(true)),
        };
        let (before, after) = (Outline::of(&before), Outline::of(&after));
        let mut changes = Vec::new();
        for column in &model.columns {
            let Some(value) =
                before.value_of(&column.name).filter(|_| after.value_of(&column.name).is_none())
            else {
                continue;
            };
            let is_renamed = |(name, theirs): &(String, String)| {
                theirs == value && before.value_of(name).is_none()
            };
            let kind = match after.items.iter().any(is_renamed) {
                true => GuessedKind::ColumnRename,
                false => GuessedKind::ColumnDrop,
            };
            changes.push(change(kind, Some(column.name.clone())));
        }
        let is_rewritten = |(name, value): &(String, String)| {
            before.value_of(name).is_some_and(|old| old != value)
        };
        if changes.is_empty() || before.rest != after.rest || after.items.iter().any(is_rewritten) {
            changes.push(GuessedChange::of_whole(model));
        }
        changes
    }

    /// What the hunks show of the old or the new file, taken for part of a query.
    fn side(&self, is_new: bool) -> String {
        let lines = self.hunks.hunks().iter().flat_map(|hunk| hunk.lines());
        let shown = lines.filter_map(|line| match line {
            Line::Context(text) => Some(*text),
            Line::Insert(text) => is_new.then_some(*text),
            Line::Delete(text) => (!is_new).then_some(*text),
        });
        format!("select {}", String::from_iter(shown))
    }
}

/// A model's text in lower case, without its layout.
struct Outline {
    /// The name and the value of each named item of a select list, the last select's first.
    items: Vec<(String, String)>,
    /// All but those items and commas.
    rest: String,
}

impl Outline {
    fn of(text: &str) -> Self {
        let code = Template::new(text);
        let word = |at: usize| code.tokens[at].text.to_lowercase() + " ";
        let all: Vec<_> =
            code.selects().into_iter().rev().flat_map(|select| select.items).collect();
        let named = || all.iter().filter_map(|item| Some((code.name(item.name?)?, item)));
        let is_other =
            |at: &usize| !code.is(*at, ",") && !named().any(|(_, item)| item.span.contains(at));
        Self {
            items: named()
                .map(|(name, item)| (name.to_lowercase(), item.value.clone().map(word).collect()))
                .collect(),
            rest: (0..code.tokens.len()).filter(is_other).map(word).collect(),
        }
    }

    fn value_of(&self, column: &str) -> Option<&String> {
        self.items
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(column))
            .map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use countersign_graph::{AssetKind, Column, Definition, Language, Tool};

    use super::*;
    use crate::{FileChange, diff::unified};

    const CODE: &str = "select\n    id,\n    net + tax as gross,\n    shop\nfrom sales\n";

    fn guesses(diff: &str) -> Vec<String> {
        let model = Asset {
            columns: ["id", "gross", "shop"].map(Column::named).into(),
            definition: Some(Definition { language: Language::Sql, code: CODE.trim().to_owned() }),
            ..Asset::new("m", AssetKind::Model, Tool::Dbt, "m")
        };
        let found = parse(&tidied(diff).unwrap()).unwrap()[0].guess(&model);
        found
            .iter()
            .map(|it| format!("{:?} {}", it.kind, it.column.as_deref().unwrap_or("*")))
            .collect()
    }

    fn diff_to(after: Option<String>) -> String {
        unified(&[FileChange {
            path: "models/m.sql".to_owned(),
            before: Some(CODE.to_owned()),
            after,
        }])
    }

    #[test]
    fn a_diff_is_read_for_the_columns_that_it_takes_away() {
        let edit = |old, new| diff_to(Some(CODE.replace(old, new)));
        assert_eq!(guesses(&edit(",\n    shop", "")), ["ColumnDrop shop"]);
        assert_eq!(guesses(&edit("gross", "total")), ["ColumnRename gross"]);
        assert_eq!(guesses(&edit(" + tax", "")), ["ModelRefactor *"]);
        assert_eq!(
            guesses(&edit(",\n    shop\nfrom sales", " from returns")),
            ["ColumnDrop shop", "ModelRefactor *"]
        );
        assert_eq!(guesses(&diff_to(None)), ["TableDrop *"]);
        let stale = "\u{feff}--- a/m.sql\r\n+++ b/m.sql\r\n@@ -2,2 +2,1 @@\r\n   old,\r\n-  shop";
        assert_eq!(guesses(stale), ["ColumnDrop shop"]);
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
