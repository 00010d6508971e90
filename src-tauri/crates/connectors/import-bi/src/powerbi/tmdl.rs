//! TMDL: one object or property a line, nested by indentation.
//!
//! Only relative indentation counts, so tabs and any number of spaces read the same.

use countersign_base::{Code, Error, Result, files};

use super::object::Object;
use crate::{limits, quoting::enclosed};

const FENCE: &str = "```";
const TAB_WIDTH: usize = 4;
/// What may follow an object's expression without being `property: value`.
const MEMBERS: &[&str] = &[
    "alternateOf",
    "annotation",
    "changedProperty",
    "detailRowsDefinition",
    "extendedProperty",
    "formatStringDefinition",
    "isDataTypeInferred",
    "isHidden",
    "isKey",
    "isNameInferred",
    "isSimpleMeasure",
    "isUnique",
    "kpi",
    "relatedColumnDetails",
    "variation",
];

/// Objects whose `=` is followed by code, which a hand may have wrapped onto further lines.
const FORMULAS: &[&str] = &["calculationItem", "column", "expression", "function", "measure"];

/// The file's top-level objects. `ref table Sales` comes back as the kind `ref table`.
pub fn parse(text: &str, label: &str) -> Result<Vec<Object>> {
    let lines: Vec<&str> = text.lines().collect();
    let mut rest = lines.as_slice();
    let mut root = Object::default();
    let mut open: Vec<(usize, Object)> = Vec::new();
    let mut description = Vec::new();

    while let [line, after @ ..] = rest {
        rest = after;
        if line.len() as u64 > limits::FRAGMENT_BYTES {
            return Err(files::too_large(&format!("A line of {label}"), limits::FRAGMENT_BYTES));
        }
        let content = line.trim();
        if let Some(sentence) = content.strip_prefix("///") {
            description.push(sentence.trim());
        }
        if content.is_empty() || content.starts_with("//") {
            continue;
        }
        let (mut object, has_expression) = declaration(content);
        if object.kind.is_empty() && indent(line) == 0 {
            return Err(stray(label, lines.len() - rest.len()));
        }
        object.description = std::mem::take(&mut description).join("\n");
        if has_expression && object.value == FENCE {
            let end = rest.iter().position(|line| line.trim_end().ends_with(FENCE));
            let end = end.ok_or_else(|| unclosed(label, lines.len() - rest.len()))?;
            let last = rest[end].trim_end().trim_end_matches(FENCE);
            object.value = unindented(&[&rest[..end], &[last]].concat());
            rest = &rest[end + 1..];
        } else if has_expression {
            let (body, after) = rest.split_at(expression_length(rest, indent(line), &object));
            object.value = format!("{}\n{}", object.value, unindented(body)).trim().to_owned();
            rest = after;
        }
        close(&mut open, &mut root, indent(line));
        if open.len() == limits::NESTING {
            return Err(limits::too_deep(label));
        }
        open.push((indent(line), object));
    }
    close(&mut open, &mut root, 0);
    Ok(root.children)
}

/// Hands each open object that is indented at least this far to its parent.
fn close(open: &mut Vec<(usize, Object)>, root: &mut Object, indent: usize) {
    while let Some((_, done)) = open.pop_if(|(own, _)| *own >= indent) {
        open.last_mut().map_or(&mut *root, |(_, parent)| parent).children.push(done);
    }
}

/// One line, and whether it has an `=`.
fn declaration(line: &str) -> (Object, bool) {
    let (kind, rest) = first_word(line);
    let mut object = Object { kind: kind.to_owned(), ..Object::default() };
    if let Some(value) = rest.strip_prefix(':') {
        let value = value.trim();
        let quoted = value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"'));
        object.value = quoted.map_or_else(|| value.to_owned(), |inner| inner.replace("\"\"", "\""));
        return (object, false);
    }
    let rest = if object.is("ref") {
        let (kind, rest) = first_word(rest);
        object.kind = format!("ref {kind}");
        rest
    } else {
        rest
    };
    let (name, rest) = name(rest, '=');
    object.name = name;
    let expression = rest.strip_prefix('=');
    object.value = expression.unwrap_or_default().trim().to_owned();
    (object, expression.is_some())
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// Splits after a name, which is in single quotes or else runs up to `end`.
pub fn name(text: &str, end: char) -> (String, &str) {
    let Some(inner) = text.strip_prefix('\'') else {
        let (name, rest) = text.split_at(text.find(end).unwrap_or(text.len()));
        return (name.trim().to_owned(), rest);
    };
    let (name, rest) = enclosed(inner, '\'');
    (name, rest.trim_start())
}

/// An expression sits deeper than its object's properties, which come after it.
fn expression_length(lines: &[&str], owner_indent: usize, owner: &Object) -> usize {
    let is_begun = !owner.name.is_empty() && !owner.value.is_empty();
    if is_begun && !FORMULAS.iter().any(|kind| owner.is(kind)) {
        return 0;
    }
    let is_blank = |line: &str| line.trim().is_empty();
    let first_indent = lines.iter().find(|line| !is_blank(line)).map_or(0, |line| indent(line));
    let is_at_property_level = |line: &str| {
        is_begun
            || indent(line) < first_indent
            || (indent(line) == first_indent
                && line.starts_with('\t')
                && first_indent <= owner_indent + TAB_WIDTH)
    };
    let is_member = |line: &str| {
        let (word, rest) = first_word(line.trim_start());
        rest.starts_with(':') || MEMBERS.iter().any(|member| member.eq_ignore_ascii_case(word))
    };
    let ends = |line: &&str| {
        let is_property = !owner.name.is_empty() && is_at_property_level(line) && is_member(line);
        !is_blank(line) && (indent(line) <= owner_indent || is_property)
    };
    lines.iter().position(ends).unwrap_or(lines.len())
}

fn indent(line: &str) -> usize {
    let blanks = line.chars().take_while(|c| c.is_whitespace());
    blanks.map(|c| if c == '\t' { TAB_WIDTH } else { 1 }).sum()
}

fn unindented(lines: &[&str]) -> String {
    let written = lines.iter().filter(|line| !line.trim().is_empty());
    let margin = written.map(|line| indent(line)).min().unwrap_or_default();
    let shifted = |line: &&str| match line.trim() {
        "" => String::new(),
        text => " ".repeat(indent(line) - margin) + text,
    };
    lines.iter().map(shifted).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}

fn stray(label: &str, line: usize) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} has something other than TMDL on line {line}."),
        "Look for a merge conflict there, or save the model again from Power BI.",
    )
}

fn unclosed(label: &str, line: usize) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} opens an expression with {FENCE} on line {line} and never closes it."),
        "Close the expression, or save the model again from Power BI.",
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn names_and_expressions_survive_any_indentation(
            name in "[a-z'=:. é]{0,8}x",
            code in prop::collection::vec("[a-z(=:\"/]{1,8}", 1..4),
            unit in prop::sample::select(vec!["\t", " ", "  ", "    ", "        "]),
            fence in prop::sample::select(vec!["", FENCE]),
        ) {
            let body: String = code.iter().map(|line| format!("\t\t\t{line}\n")).collect();
            let quoted = name.replace('\'', "''");
            let text = format!(
                "table T\n\t/// Why\n\tmeasure '{quoted}' = {fence}\n{body}\t\t\t{fence}\n\t\tformatString: 0\n\tcolumn C\n"
            );
            let tables = parse(&text.replace('\t', unit), "t").unwrap();
            let measure = tables[0].first("measure").unwrap();
            prop_assert_eq!((&measure.name, &measure.value), (&name, &code.join("\n")));
            prop_assert_eq!((measure.get("formatString"), &*measure.description), ("0", "Why"));
            prop_assert!(tables[0].first("column").is_some());
        }

        #[test]
        fn noise_gives_no_more_objects_than_lines(text in "([\t\n '=:\"é\u{a0}]|table|ref|```|///){0,40}") {
            fn count(objects: &[Object]) -> usize {
                objects.iter().map(|object| 1 + count(&object.children)).sum()
            }
            prop_assert!(count(&parse(&text, "t").unwrap_or_default()) <= text.lines().count());
        }
    }
}
