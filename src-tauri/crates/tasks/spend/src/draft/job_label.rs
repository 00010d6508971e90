//! Has dbt name each node in the labels of its BigQuery jobs, by an edit of the project file's text.

use countersign_base::{Code, Error, Result};
use countersign_repair::FileChange;

use super::{
    PROJECT_FILE, Read, SpendDraft, line_end, required, tagging_steps, uncommented, value_of,
    with_lines_added,
};

const SECTION: &str = "query-comment";
const KEY: &str = "job-label";
const SETTING: &str = "job-label: true";

pub(super) fn draft(read: Read<'_>) -> Result<SpendDraft> {
    let before = required(PROJECT_FILE, read)?;
    let mut lines = Vec::from_iter(before.split_inclusive('\n').map(str::to_owned));
    let mut steps = tagging_steps();
    let after = match lines.iter().position(|line| value_of(SECTION, line).is_some()) {
        None => with_lines_added(&before, &["", &format!("{SECTION}:"), &format!("  {SETTING}")]),
        Some(head) => {
            let is_inside = |line: &&String| line.starts_with(' ') || uncommented(line).is_empty();
            let end = head + 1 + lines[head + 1..].iter().take_while(is_inside).count();
            if lines[head..end].concat().matches("comment:").count() > 1 {
                let step = "See that your own `comment` is JSON with a `node_id`, as dbt's is.";
                steps.insert(0, step.to_owned());
            }
            switch_on(&mut lines[head..end], line_end(&before))?;
            lines.concat()
        }
    };
    Ok(SpendDraft {
        outcome: "Each job that dbt starts in BigQuery for a node names it in a label.".to_owned(),
        steps,
        changes: vec![FileChange {
            path: PROJECT_FILE.to_owned(),
            before: Some(before),
            after: Some(after),
        }],
        ..SpendDraft::default()
    })
}

/// `section` is the line with its key, and those below it.
fn switch_on(section: &mut [String], line_end: &str) -> Result<()> {
    let [head, body @ ..] = section else { return Err(not_editable()) };
    let value = value_of(SECTION, head).unwrap_or_default();
    if value.starts_with('{') && value.ends_with('}') && !value.starts_with("{{") {
        match head.contains(KEY) {
            true => *head = set_to_true(head)?,
            false if value[1..].trim() == "}" => {
                *head = head.replacen('{', &format!("{{{SETTING}"), 1)
            }
            false => *head = head.replacen('{', &format!("{{{SETTING}, "), 1),
        }
        return Ok(());
    }
    // Without any key below it, the section switches comments off, or is itself the comment.
    let first = body.iter().map(|line| uncommented(line)).find(|line| !line.is_empty());
    let is_key = |line: &&str| {
        ["comment", "append", KEY].iter().any(|it| value_of(it, line.trim()).is_some())
    };
    let first = first.filter(|_| value.is_empty()).filter(is_key).ok_or_else(not_editable)?;
    let indent = first[..first.len() - first.trim_start().len()].to_owned();
    let sets_it =
        |line: &str| line.strip_prefix(&indent).and_then(|it| value_of(KEY, it)).is_some();
    match body.iter_mut().find(|line| sets_it(line)) {
        Some(line) => *line = set_to_true(line)?,
        None => head.push_str(&format!("{indent}{SETTING}{line_end}")),
    }
    Ok(())
}

fn set_to_true(line: &str) -> Result<String> {
    let after_key = line.split_once(KEY).map_or("", |(_, rest)| rest);
    let value = after_key.trim_start_matches(['"', '\'', ':', ' ']);
    let length = value.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(value.len());
    match value[..length].to_lowercase().as_str() {
        "false" | "no" | "off" => {
            Ok(format!("{}true{}", &line[..line.len() - value.len()], &value[length..]))
        }
        "true" | "yes" | "on" => Err(Error::new(
            Code::WrongState,
            format!("{PROJECT_FILE} already has `{SETTING}`."),
            "Run dbt and measure again. A `comment` of your own must be JSON with a `node_id`.",
        )),
        _ => Err(not_editable()),
    }
}

fn not_editable() -> Error {
    Error::new(
        Code::Conflict,
        format!("{PROJECT_FILE} has a `{SECTION}` of its own, and it is left alone."),
        format!("Make it a mapping with `{SETTING}`, and any `comment` JSON with a `node_id`."),
    )
}
