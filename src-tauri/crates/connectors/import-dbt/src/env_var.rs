//! `env_var()` in a setting, which is the only Jinja that is resolved without dbt.

use std::{env, sync::LazyLock};

use regex::Regex;

/// `{{ env_var('NAME', 'default') | as_number }}`, where the default and the filters are optional.
static ENV_VAR: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x) \{\{-? \s* env_var \s* \( \s* ['"](?<name>\w+)['"] \s*
        (?: , \s* (?: default \s* = \s* )? (?<default> '[^']*' | "[^"]*" | \d+ ) \s* )? \)
        (?: \s* \| \s* (?: as_number | as_text | as_native | int | string ) )* \s* -?\}\}"#,
    )
    .ok()
});

/// The variable that `setting` stands for, when it is one `env_var()` call and nothing else.
pub(crate) fn sole_variable(setting: &str) -> Option<String> {
    let call = ENV_VAR.as_ref()?.captures(setting)?;
    (call[0].len() == setting.trim().len()).then(|| call["name"].to_owned())
}

/// `setting` with its `env_var()` calls resolved. `None` when it needs more Jinja than that, a
/// variable that is not set, or one that dbt treats as a secret.
pub(crate) fn render(setting: &str) -> Option<String> {
    let (mut text, mut copied) = (String::new(), 0);
    for call in ENV_VAR.as_ref()?.captures_iter(setting) {
        let (whole, name) = (call.get(0)?, &call["name"]);
        if name.starts_with("DBT_ENV_SECRET") {
            return None;
        }
        let default = call.name("default").map(|text| text.as_str().trim_matches(['\'', '"']));
        text.push_str(&setting[copied..whole.start()]);
        text.push_str(env::var(name).ok().as_deref().or(default)?);
        copied = whole.end();
    }
    text.push_str(&setting[copied..]);
    (!text.contains("{{") && !text.contains("{%")).then_some(text)
}
