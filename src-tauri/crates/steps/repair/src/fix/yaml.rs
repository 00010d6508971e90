//! Adds a column's test to a properties file, line by line, since no YAML writer keeps a file as
//! its author laid it out.

use std::ops::Range;

use super::draft::apply;

struct Line<'t> {
    /// Where the line's content ends in the file.
    end: usize,
    indent: usize,
    is_item: bool,
    /// The column at which its key stands, after any dash.
    key_at: usize,
    key: &'t str,
    value: &'t str,
    /// Where the value starts in the file.
    value_start: usize,
}

/// `None` when the file is written in a way that is not understood here.
pub(super) fn add_test(text: &str, model: &str, column: &str, test: &str) -> Option<String> {
    let lines = lines(text);
    let tests = if lines.iter().any(|line| line.key == "tests") { "tests" } else { "data_tests" };
    let path = [("models", model), ("columns", column), (tests, "")];
    // How far a list's dashes stand in from its key.
    let pair = lines.windows(2).find(|pair| pair[0].value.is_empty() && pair[1].is_item);
    let inset = pair.map_or(2, |pair| pair[1].indent.saturating_sub(pair[0].key_at));
    let insert = |after: Option<&Line>, new: String| {
        let at = after.map_or(text.len(), |line| line.end);
        apply(text, vec![(at..at, new)])
    };
    let written = |from: usize, mut at: usize, has_key: bool| {
        let mut new = String::new();
        for (level, (key, name)) in path.iter().enumerate().skip(from) {
            if level > from || !has_key {
                new += &format!("\n{}{key}:", " ".repeat(at));
                at += inset;
            }
            let item =
                if name.is_empty() { test.to_owned() } else { format!("name: {}", scalar(name)) };
            new += &format!("\n{}- {item}", " ".repeat(at));
            at += 2;
        }
        new
    };

    let (mut within, mut at) = (0..lines.len(), 0);
    for (level, (key, name)) in path.iter().enumerate() {
        let is_key = |line: &Line| {
            line.key_at == at && (line.key == *key || (level == 2 && line.key.ends_with("tests")))
        };
        let Some(found) = within.clone().find(|index| is_key(&lines[*index])) else {
            return insert(lines[within].last(), written(level, at, false));
        };
        let line = &lines[found];
        if let Some(items) = line.value.strip_prefix('[').filter(|_| level == 2) {
            let separator = if items.trim_start().starts_with(']') { "" } else { ", " };
            return apply(
                text,
                vec![(line.value_start + 1..line.value_start + 1, format!("{test}{separator}"))],
            );
        }
        let list = found + 1..end_of(&lines, found + 1..within.end, |next| {
            next.indent > at || (next.indent == at && next.is_item)
        });
        let dash = lines[list.clone()]
            .first()
            .filter(|first| first.is_item && line.value.is_empty())?
            .indent;
        let items =
            list.clone().filter(|index| lines[*index].is_item && lines[*index].indent == dash);
        let mut items = items
            .map(|start| start..end_of(&lines, start + 1..list.end, |next| next.indent > dash));
        let is_named = |item: &Range<usize>| {
            let own =
                lines[item.clone()].iter().filter(|line| line.key_at == lines[item.start].key_at);
            own.clone().any(|line| {
                line.key == "name"
                    && line.value.trim_matches(['"', '\'']).eq_ignore_ascii_case(name)
            })
        };
        if lines[list.clone()].iter().any(|line| line.indent == dash && line.key.starts_with('{')) {
            return None;
        }
        match items.find(is_named).filter(|_| level < 2) {
            Some(item) => (at, within) = (lines[item.start].key_at, item),
            None => return insert(lines[list].last(), written(level, dash, true)),
        }
    }
    None
}

fn end_of(lines: &[Line], within: Range<usize>, belongs: impl Fn(&Line) -> bool) -> usize {
    within.clone().find(|index| !belongs(&lines[*index])).unwrap_or(within.end)
}

/// Without blank lines and comments.
fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for whole in text.split_inclusive('\n') {
        let line = whole.trim_end_matches(['\r', '\n']);
        let end = start + line.len();
        start += whole.len();
        let line = line.trim_start_matches('\u{feff}');
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        let entry = content.strip_prefix("- ").map_or(content, str::trim_start);
        let (key, value) = entry.split_once(':').unwrap_or((entry, ""));
        lines.push(Line {
            end,
            indent: line.len() - content.len(),
            is_item: entry.len() < content.len(),
            key_at: line.len() - entry.len(),
            key,
            value: value.split(" #").next().unwrap_or_default().trim(),
            value_start: end - value.trim_start().len(),
        });
    }
    lines
}

fn scalar(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}

#[cfg(test)]
mod tests {
    use super::add_test;

    fn added(text: &str) -> String {
        add_test(text, "orders", "id", "unique").unwrap()
    }

    #[test]
    fn a_test_joins_the_list_that_is_there() {
        let block = "models:\r\n- name: orders # one each\r\n  columns:\r\n  - name: id\r\n    tests:\r\n    - not_null\r\n\r\n- name: b\r\n";
        assert_eq!(added(block), block.replace("not_null\r\n", "not_null\r\n    - unique\r\n"));
        let flow = "models:\n  - description: x\n    name: 'orders'\n    columns:\n      - name: ID\n        data_tests: [not_null] # why\n";
        assert_eq!(added(flow), flow.replace("[not_null]", "[unique, not_null]"));
    }

    #[test]
    fn what_is_missing_is_added_in_the_files_style() {
        let column = "\n    columns:\n      - name: id\n        data_tests:\n          - unique\n";
        assert_eq!(
            added("models:\n  - name: orders\n"),
            format!("models:\n  - name: orders{column}")
        );
        assert_eq!(
            added("models:\n  - name: b\n"),
            format!("models:\n  - name: b\n  - name: orders{column}")
        );
        assert_eq!(added("version: 2\n"), format!("version: 2\nmodels:\n  - name: orders{column}"));
    }

    #[test]
    fn flow_style_is_left_alone() {
        assert_eq!(add_test("models: [{name: orders}]\n", "orders", "id", "unique"), None);
        assert_eq!(add_test("models:\n  - {name: orders}\n", "orders", "id", "unique"), None);
    }
}
