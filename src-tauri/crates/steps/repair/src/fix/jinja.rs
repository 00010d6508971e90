//! How a model names other nodes, and how its `config()` is changed.

use countersign_graph::Asset;
use countersign_sql::template::{Kind, Span, Template, Token};

use super::draft::Editor;

/// Whether the token is a `ref()` or `source()` of the asset.
pub(super) fn refers_to(token: &Token, asset: &Asset) -> bool {
    let (Some(dbt), Some(call)) = (&asset.dbt, token.jinja()) else { return false };
    let strings: Vec<&str> = call.split(['\'', '"']).skip(1).step_by(2).collect();
    match (token.callee(), &dbt.source_name) {
        (Some("source"), Some(source)) => strings == [source.as_str(), dbt.name.as_str()],
        (Some("ref"), None) => strings.contains(&dbt.name.as_str()),
        _ => false,
    }
}

pub(super) fn reference(asset: &Asset) -> Option<String> {
    let dbt = asset.dbt.as_ref()?;
    let name = string(&dbt.name, '\'');
    Some(match (&dbt.source_name, &dbt.version) {
        (Some(source), _) => format!("{{{{ source({}, {name}) }}}}", string(source, '\'')),
        (None, Some(version)) => format!("{{{{ ref({name}, v={}) }}}}", string(version, '\'')),
        (None, None) => format!("{{{{ ref({name}) }}}}"),
    })
}

fn string(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace('\\', r"\\").replace(quote, &format!("\\{quote}")))
}

/// One value is written as a string, and several as a list.
fn value(strings: &[String], quote: char) -> String {
    let strings: Vec<_> = strings.iter().map(|text| string(text, quote)).collect();
    if strings.len() == 1 { strings.concat() } else { format!("[{}]", strings.join(", ")) }
}

/// Sets keys in the model's own `config()`, which outranks its YAML and dbt_project.yml.
pub(super) fn configure(editor: &mut Editor, settings: &[(&str, Vec<String>)]) {
    let code = editor.code;
    let call = code.tokens.iter().rfind(|token| token.callee() == Some("config"));
    if call.is_some_and(|call| set_arguments(editor, call, settings).is_some()) {
        return;
    }
    let arguments: Vec<_> =
        settings.iter().map(|(key, strings)| format!("{key}={}", value(strings, '\''))).collect();
    let new = format!("{{{{ config({}) }}}}", arguments.join(", "));
    let start = code.text.len() - code.text.trim_start_matches('\u{feff}').len();
    match call {
        Some(call) => editor.replace_bytes(call.end()..call.end(), format!("\n{new}")),
        None => editor.replace_bytes(start..start, format!("{new}\n\n")),
    }
}

/// `None` when the call has anything but `key=value` arguments.
fn set_arguments(
    editor: &mut Editor,
    call: &Token,
    settings: &[(&str, Vec<String>)],
) -> Option<()> {
    let (open, close) = (call.text.find('(')? + 1, call.text.rfind(')')?);
    // The lexer counts brackets and not braces, and both are one byte long.
    let text = call.text.get(open..close)?.replace('{', "(").replace('}', ")");
    let (inner, offset) = (Template::new(&text), call.start + open);
    let arguments = inner.split(&(0..inner.tokens.len()), ",");
    let is_named = |argument: &Span| argument.len() > 2 && inner.is(argument.start + 1, "=");
    let last = arguments.last().filter(|_| arguments.iter().all(is_named))?;

    let between = |from: usize| &text[inner.tokens[from].end()..inner.tokens[from + 1].start];
    let equals = format!("{}={}", between(last.start), between(last.start + 1));
    let separator = match arguments.iter().nth_back(1) {
        Some(previous) => text[inner.bytes(previous).end..inner.bytes(last).start].to_owned(),
        None if text[..inner.bytes(last).start].contains('\n') => {
            format!(",{}", &text[..inner.bytes(last).start])
        }
        None => ", ".to_owned(),
    };
    let first_string = inner.tokens.iter().find(|token| token.text.starts_with(['\'', '"']));
    let quote =
        if first_string.is_some_and(|token| token.kind == Kind::QuotedName) { '"' } else { '\'' };
    let mut added = String::new();
    for (key, strings) in settings {
        match arguments.iter().find(|argument| inner.is(argument.start, key)) {
            Some(argument) => {
                let old = inner.bytes(&(argument.start + 2..argument.end));
                editor.replace_bytes(offset + old.start..offset + old.end, value(strings, quote));
            }
            None => added += &format!("{separator}{key}{equals}{}", value(strings, quote)),
        }
    }
    let end = offset + inner.bytes(last).end;
    editor.replace_bytes(end..end, added);
    Some(())
}
