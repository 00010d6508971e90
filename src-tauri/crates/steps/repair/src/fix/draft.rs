//! Edits in progress to the project's files. What is not edited stays byte for byte.

use std::{collections::BTreeMap, ops::Range};

use countersign_base::{Code, Error, Result};
use countersign_graph::Asset;
use countersign_sql::template::{Kind, Span, Template};

use crate::{DbtCompiler, FileChange, investigation::is_query_error, overlay::is_sql_model};

const KEYWORDS: &str = "all and as by cast coalesce date_trunc desc distinct except exists from in \
                        interval is last max md5 min not null nulls on or order over partition \
                        qualify row_number select true union where with";

#[derive(Clone)]
pub(crate) struct Draft<'a> {
    compiler: &'a DbtCompiler,
    files: BTreeMap<String, FileChange>,
    /// What the edits do, in plain words.
    pub steps: Vec<String>,
    pub cautions: Vec<String>,
}

/// Collects edits to one file. They are placed by the text as it was, and must not overlap.
pub(super) struct Editor<'t> {
    pub code: &'t Template<'t>,
    edits: Vec<(Range<usize>, String)>,
}

pub(super) fn cannot_edit(model: &Asset, why: &str) -> Error {
    let message = format!("{} cannot be edited safely: {why}.", model.name);
    Error::new(
        Code::Unreadable,
        message,
        "Write the edit yourself, or have an agent hand one in, and it is rehearsed like any other.",
    )
}

impl<'a> Draft<'a> {
    pub fn new(compiler: &'a DbtCompiler, changes: &[FileChange]) -> Self {
        let files = changes.iter().map(|change| (change.path.clone(), change.clone())).collect();
        Self { compiler, files, steps: Vec::new(), cautions: Vec::new() }
    }

    pub fn changes(&self) -> Vec<FileChange> {
        self.files.values().filter(|file| file.before != file.after).cloned().collect()
    }

    /// Takes over an edit that the fix can do without. If it could not be made, the reviewer is told.
    pub(super) fn adopt(&mut self, edited: Self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Ok(()) => *self = edited,
            Err(error) if is_query_error(&error) => {
                self.cautions.push(format!("{} It may go wrong the same way again.", error.message))
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub(super) fn text(&self, path: &str) -> Result<Option<String>> {
        match self.files.get(path) {
            Some(file) => Ok(file.after.clone()),
            None => self.compiler.read(path),
        }
    }

    pub(super) fn save(&mut self, path: &str, text: String) -> Result<()> {
        let before = self.compiler.read(path)?;
        self.files.insert(
            path.to_owned(),
            FileChange { path: path.to_owned(), before, after: Some(text) },
        );
        Ok(())
    }

    pub(super) fn code(&self, model: &Asset) -> Result<String> {
        if !is_sql_model(model) {
            return Err(cannot_edit(model, "it is not a SQL model"));
        }
        if !model.dbt.as_ref().is_some_and(|dbt| dbt.in_root_project) {
            return Err(cannot_edit(model, "it belongs to an installed package"));
        }
        let text = model.path.as_ref().map(|path| self.text(path)).transpose()?.flatten();
        text.ok_or_else(|| cannot_edit(model, "its file is not in the checkout"))
    }

    pub(super) fn edit<T>(
        &mut self,
        model: &Asset,
        change: impl FnOnce(&mut Editor) -> Result<T>,
    ) -> Result<T> {
        let (edited, outcome) = edited(&self.code(model)?, change)
            .ok_or_else(|| cannot_edit(model, "two edits overlap"))?;
        let outcome = outcome?;
        self.save(model.path.as_deref().unwrap_or_default(), edited)?;
        Ok(outcome)
    }
}

/// The text with the edits that `change` makes. `None` when two of them overlap.
pub(super) fn edited<T>(text: &str, change: impl FnOnce(&mut Editor) -> T) -> Option<(String, T)> {
    let mut editor = Editor { code: &Template::new(text), edits: Vec::new() };
    let outcome = change(&mut editor);
    Some((apply(text, editor.edits)?, outcome))
}

/// New lines end as the file's own do.
pub(super) fn apply(text: &str, mut edits: Vec<(Range<usize>, String)>) -> Option<String> {
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (mut edited, mut copied) = (String::new(), 0);
    for (bytes, new) in edits {
        edited += text.get(copied..bytes.start)?;
        edited += &new.replace("\r\n", "\n").replace('\n', line_end);
        copied = bytes.end;
    }
    Some(edited + text.get(copied..)?)
}

impl<'t> Editor<'t> {
    pub fn replace_bytes(&mut self, bytes: Range<usize>, text: impl Into<String>) {
        self.edits.push((bytes, text.into()));
    }

    pub fn insert(&mut self, at: usize, sql: &str) {
        self.replace_bytes(at..at, self.styled(sql));
    }

    pub fn replace(&mut self, span: &Span, sql: &str) {
        self.replace_bytes(self.code.bytes(span), self.styled(sql));
    }

    /// Removes the tokens, and their lines when nothing else stands on them.
    pub fn remove(&mut self, span: &Span) {
        let mut bytes = self.code.bytes(span);
        let rest = self.code.text[bytes.end..].split_inclusive('\n').next().unwrap_or_default();
        if self.starts_line(span.start) && rest.trim().is_empty() {
            bytes = bytes.start - self.before_on_line(span.start).len()..bytes.end + rest.len();
        }
        self.replace_bytes(bytes, "");
    }

    /// Removes the lines of comment that stand right above the token, if `is_untrue` says so of their text.
    pub fn remove_comments_above(&mut self, token: usize, is_untrue: impl Fn(&str) -> bool) {
        let after = token.checked_sub(1).map_or(0, |before| self.code.tokens[before].end());
        let gap = &self.code.text[after..self.code.tokens[token].start];
        let (Some(first), Some(last)) = (gap.find('\n'), gap.rfind('\n')) else { return };
        let lines = &gap[first + 1..last + 1];
        let comment = lines.trim_start_matches(['\r', '\n']);
        if first < last
            && gap[..first].trim().is_empty()
            && !comment.trim().is_empty()
            && is_untrue(comment)
        {
            self.replace_bytes(after + last + 1 - comment.len()..after + last + 1, "");
        }
    }

    pub fn remove_comment_after(&mut self, token: usize) {
        let end = self.code.tokens[token].end();
        let rest = self.code.text[end..].split(['\r', '\n']).next().unwrap_or_default();
        if rest.trim_start().starts_with("--") {
            self.replace_bytes(end..end + rest.len(), "");
        }
    }

    pub fn starts_line(&self, token: usize) -> bool {
        self.before_on_line(token).trim().is_empty()
    }

    /// The white space that the token's line starts with.
    pub fn indent(&self, token: usize) -> &'t str {
        let line = self.before_on_line(token);
        &line[..line.len() - line.trim_start().len()]
    }

    /// One level of the file's indentation.
    pub fn step(&self) -> &'t str {
        let starts = (0..self.code.tokens.len()).filter(|token| self.starts_line(*token));
        let indents = starts.map(|token| self.indent(token)).filter(|indent| !indent.is_empty());
        indents.min_by_key(|indent| indent.len()).unwrap_or("    ")
    }

    /// Adds to a select list as its last item, laid out like the others.
    pub fn append_item(&mut self, last: &Span, item: &str) {
        let (code, end) = (self.code, self.code.bytes(last).end);
        let has_leading_comma = code.follows(last.start, ",") && self.starts_line(last.start - 1);
        let indent = self.indent(last.start);
        // A comment at the end of the line belongs to the item before it.
        let rest = code.text[end..].split(['\r', '\n']).next().unwrap_or_default();
        let line_end = end + if rest.trim_start().starts_with("--") { rest.len() } else { 0 };
        if has_leading_comma {
            let comma =
                &code.text[code.tokens[last.start - 1].start..code.tokens[last.start].start];
            self.insert(line_end, &format!("\n{indent}{comma}{item}"));
        } else if self.starts_line(last.start) {
            self.insert(end, ",");
            self.insert(line_end, &format!("\n{indent}{item}"));
        } else {
            self.insert(end, &format!(", {item}"));
        }
    }

    fn before_on_line(&self, token: usize) -> &'t str {
        let before = &self.code.text[..self.code.tokens[token].start];
        before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default()
    }

    /// Generated SQL with its keywords in the case that the file's author uses.
    fn styled(&self, sql: &str) -> String {
        let select = self.code.tokens.iter().find(|token| token.is("select"));
        let mut styled = sql.to_owned();
        if select.is_some_and(|token| token.text == "SELECT") {
            for token in
                Template::new(sql).tokens.iter().filter(|t| t.kind == Kind::Word && t.is(KEYWORDS))
            {
                styled[token.start..token.end()].make_ascii_uppercase();
            }
        }
        styled
    }
}
