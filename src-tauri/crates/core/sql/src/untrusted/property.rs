//! New text in a YAML file, which dbt may render or paste into Jinja of its own.

use super::{Flaw, is_in};

/// Where a text stands in a YAML file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Description,
    /// A test's SQL or values, which dbt passes on as text.
    Quoted,
    /// A key or a name, which dbt may paste into Jinja of its own.
    Pasted,
}

/// For a key or a value that is new in a YAML file.
pub fn vet_property(text: &str, place: Place) -> Result<(), Flaw> {
    let has_only = |text: &str, also: &str| {
        text.chars().all(|c| c.is_alphanumeric() || c == '_' || also.contains(c))
    };
    let is_call = |text: &str, functions: &str| {
        let call = text.trim().strip_suffix(')').and_then(|text| text.split_once('('));
        let is_quoted = |it: &str| {
            let mut inside = ['\'', '"']
                .into_iter()
                .filter_map(|quote| it.trim().strip_prefix(quote)?.strip_suffix(quote));
            inside.any(|name| has_only(name, ""))
        };
        call.is_some_and(|(name, arguments)| {
            is_in(functions, name) && arguments.split(',').all(is_quoted)
        })
    };
    let size = text.strip_suffix(')').and_then(|text| text.split_once('('));
    let is_a_type = size.is_some_and(|(name, size)| {
        has_only(name, " ") && size.chars().all(|c| "0123456789, ".contains(c))
    });
    let is_harmless = match place {
        Place::Description => {
            let inside = text.trim().strip_prefix("{{").and_then(|text| text.strip_suffix("}}"));
            !text.contains('{') || inside.is_some_and(|call| is_call(call, "doc"))
        }
        _ if is_a_type || is_call(text, "ref source") => true,
        Place::Quoted => !text.contains(['(', '{', '\\']),
        Place::Pasted => has_only(text, " .+-/:@"),
    };
    is_harmless
        .then_some(())
        .ok_or_else(|| format!("has text that dbt could take for Jinja: {text}"))
}
