//! The tables that code names which no SQL parser reads: Jinja, Python and hooks.

use std::sync::LazyLock;

use countersign_base::Relation;
use regex::Regex;

/// A comment, a dotted name in a table's place, or a bare one in a call that looks a table up.
/// Jinja may stand for a part of the name.
static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let part = r#"(?:\{\{[^}]*\}\}|[\w$-]+)"#;
    let name = format!(r#"{part}(?:["`\]]?\.["`\[]?{part})+"#);
    let forms = [
        r"--[^\n]*|(?s:/\*.*?\*/|\{#.*?#\})",
        &format!(r#"(?i-u:\b(?:from|join|using|table))[\s("'`\[]+({name})"#),
        r#"(?:identifier\s*=|\.table\()\s*["'](\w+)["']"#,
        r#"get_relation\([^()=]*,\s*["'](\w+)["']\s*\)"#,
    ];
    Regex::new(&forms.join("|")).ok()
});
static JINJA: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"^.*\}\}[^.]*\.").ok());

/// It errs on the wide side, and a name counts only once it fits a table that dbt knows.
pub(crate) fn tables_in(code: &str) -> Vec<Relation> {
    let names = NAMED
        .iter()
        .flat_map(|it| it.captures_iter(code))
        .filter_map(|it| it.iter().skip(1).flatten().next());
    let table = |name: &str| {
        let known = JINJA.as_ref()?.replace(name, "");
        let parts = known.split('.').map(|part| part.trim_matches(['"', '`', '[', ']']));
        (!known.contains("}}")).then(|| Relation::new(parts))
    };
    names.filter_map(|name| table(name.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_in_the_place_of_a_table() {
        for (code, expected) in [
            (r#"delete from {{ this }} using "Mart"."T" join db.a.b on c.d"#, "Mart.T db.a.b"),
            ("select x from {{ target.schema }}.t join {{ ref('u') }} u", "t"),
            ("select 1 from `p-1.d.t` -- from old.t\n/* join old.u */", "p-1.d.t"),
            ("session.table('mart.t')", "mart.t"),
            ("grant select on mart.t to r", ""),
        ] {
            let found = Vec::from_iter(tables_in(code).iter().map(Relation::to_string));
            assert_eq!(found.join(" "), expected, "{code}");
        }
    }
}
