//! File changes as a unified diff for `git apply`, and as rows for a side-by-side view.

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, InlineChangeOptions, TextDiff};
use ts_rs::TS;

use crate::FileChange;

const CONTEXT_LINES: usize = 3;
/// A fix often keeps a line and adds much to it, and the default would then mark no words.
const LIKENESS_TO_MARK: f32 = 0.25;

/// A whole file, old beside new.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FileView {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    pub rows: Vec<DiffRow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DiffRow {
    pub changed: bool,
    pub old: Option<DiffLine>,
    pub new: Option<DiffLine>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DiffLine {
    /// From 1.
    pub number: usize,
    /// Together they are the line, without its line end.
    pub spans: Vec<DiffSpan>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct DiffSpan {
    pub text: String,
    /// These words differ from the other side's.
    pub marked: bool,
}

impl FileChange {
    #[must_use]
    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), before: self.after.clone(), after: self.before.clone() }
    }

    fn lines(&self) -> TextDiff<'_, '_, str> {
        let (before, after) = (self.before.as_deref(), self.after.as_deref());
        TextDiff::from_lines(before.unwrap_or_default(), after.unwrap_or_default())
    }

    pub fn view(&self) -> FileView {
        let diff = self.lines();
        let marks = *InlineChangeOptions::new().min_ratio(LIKENESS_TO_MARK);
        let mut view = FileView { path: self.path.clone(), added: 0, removed: 0, rows: Vec::new() };
        for operation in diff.ops() {
            let (mut old, mut new, mut changed) = (Vec::new(), Vec::new(), false);
            for change in diff.iter_inline_changes_with_options(operation, marks) {
                let spans = change.iter_strings_lossy().map(|(marked, text)| DiffSpan {
                    text: text.trim_end_matches(['\r', '\n']).to_owned(),
                    marked,
                });
                let spans: Vec<_> = spans.filter(|span| !span.text.is_empty()).collect();
                let line = |index: usize| DiffLine { number: index + 1, spans: spans.clone() };
                old.extend(change.old_index().map(line));
                new.extend(change.new_index().map(line));
                changed |= change.tag() != ChangeTag::Equal;
            }
            if changed {
                view.removed += old.len();
                view.added += new.len();
            }
            let height = old.len().max(new.len());
            let (mut old, mut new) = (old.into_iter(), new.into_iter());
            let row = |_| DiffRow { changed, old: old.next(), new: new.next() };
            view.rows.extend((0..height).map(row));
        }
        view
    }
}

/// There is no `diff --git` header, because git would then take the paths from the top of the
/// repository, and the dbt project may be a folder inside it.
pub fn unified(changes: &[FileChange]) -> String {
    let file = |change: &FileChange| {
        // git ends a name that holds a space with a tab.
        let tab = if change.path.contains(' ') { "\t" } else { "" };
        let side = |prefix: &str, content: &Option<String>| match content {
            Some(_) => format!("{prefix}/{}{tab}", change.path),
            None => "/dev/null".to_owned(),
        };
        let (old, new) = (side("a", &change.before), side("b", &change.after));
        change.lines().unified_diff().context_radius(CONTEXT_LINES).header(&old, &new).to_string()
    };
    changes.iter().map(file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let [before, after] = ["append", "merge"]
            .map(|word| Some(format!("config(strategy='{word}')\r\nselect 1\r\n")));
        let change = FileChange { path: "models/a b.sql".to_owned(), before, after };
        let view = change.view();
        let marked = view
            .rows
            .iter()
            .flat_map(|row| &row.new)
            .flat_map(|line| &line.spans)
            .filter(|span| span.marked);
        assert_eq!(marked.map(|span| span.text.as_str()).collect::<Vec<_>>(), ["merge"]);
        assert_eq!((view.added, view.removed, view.rows.len()), (1, 1, 2));
        assert!(
            unified(&[change])
                .starts_with("--- a/models/a b.sql\t\n+++ b/models/a b.sql\t\n@@ -1,2 +1,2 @@\n")
        );
    }
}
