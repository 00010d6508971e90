//! The three small languages inside Tableau's XML: bracketed names, formulas and custom SQL.

use crate::quoting::enclosed;

/// `[dbo].[a]]b]` is `dbo` and `a]b`. A part may also come without brackets.
pub fn name_parts(name: &str) -> Vec<String> {
    let (mut parts, mut rest) = (Vec::new(), name.trim());
    while !rest.is_empty() {
        let (part, after) = match rest.strip_prefix('[') {
            Some(inner) => enclosed(inner, ']'),
            None => {
                let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
                (part.to_owned(), after)
            }
        };
        parts.push(part);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    parts
}

pub fn last_part(name: &str) -> String {
    name_parts(name).pop().unwrap_or_default()
}

/// The fields that a formula names, each as `[field]` or `[data source].[field]`.
pub fn references(formula: &str) -> Vec<Vec<String>> {
    let (mut found, mut rest) = (Vec::new(), formula);
    while let Some(start) = rest.find(['[', '"', '\'', '/']) {
        let (sign, inner) = rest[start..].split_at(1);
        let after = |end: &str| inner.split_once(end).map_or("", |(_, after)| after);
        rest = match sign {
            "[" => {
                let (first, mut after) = enclosed(inner, ']');
                let mut parts = vec![first];
                while let Some(inner) = after.strip_prefix(".[") {
                    let (part, next) = enclosed(inner, ']');
                    parts.push(part);
                    after = next;
                }
                found.push(parts);
                after
            }
            "/" if inner.starts_with('/') => after("\n"),
            "/" if inner.starts_with('*') => after("*/"),
            "/" => inner,
            quote => after(quote),
        };
    }
    found
}

/// The SQL of each RAWSQL call that has a query in it, with a value for each `%1`.
pub fn raw_sql(formula: &str) -> Vec<String> {
    let upper = formula.to_ascii_uppercase();
    let sql = |(at, _): (usize, &str)| {
        let argument = formula[at..].split_once('(')?.1.trim_start();
        let quote = argument.chars().next().filter(|it| matches!(it, '"' | '\''))?;
        Some(enclosed(&argument[1..], quote).0.replace('%', " "))
    };
    let calls = upper.match_indices("RAWSQL").filter_map(sql);
    calls.filter(|sql| sql.to_ascii_uppercase().contains("SELECT")).collect()
}

/// Custom SQL with its angle brackets single again. Tableau doubles them in the file to tell
/// them from parameters, each of which is replaced by what `parameter` makes of its marker.
pub fn custom_sql(stored: &str, parameter: impl Fn(&str) -> String) -> String {
    let (mut sql, mut rest) = (String::new(), stored);
    while let Some(start) = rest.find(['<', '>']) {
        let (before, from_sign) = rest.split_at(start);
        let (sign, after) = from_sign.split_at(1);
        sql.push_str(before);
        rest = match marker_length(from_sign) {
            Some(length) => {
                sql.push_str(&parameter(&from_sign[..length]));
                &from_sign[length..]
            }
            None => {
                sql.push_str(sign);
                // In `<<[Parameters].[Min]>` the second sign opens a marker.
                match after.strip_prefix(sign) {
                    Some(after_pair) if marker_length(after).is_none() => after_pair,
                    _ => after,
                }
            }
        };
    }
    sql + rest
}

/// The length of the `<[Parameters].[Name]>` or `<Parameters.Name>` that `text` starts with.
fn marker_length(text: &str) -> Option<usize> {
    const LONGEST_NAME: usize = 512;
    let opener = ["<[Parameters].", "<Parameters."].into_iter().find(|opener| {
        text.get(..opener.len()).is_some_and(|start| start.eq_ignore_ascii_case(opener))
    })?;
    let end: &[u8] = if text[opener.len()..].starts_with('[') { b"]>" } else { b">" };
    let mut windows = text.as_bytes().windows(end.len()).take(LONGEST_NAME);
    windows.position(|window| window == end).map(|position| position + end.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn strings_and_comments_name_no_field() {
        let formula = "// [old]\nIF [a]]b] = \"[x]\" /* [y] */ THEN [Parameters].[p] / [c] END";
        assert_eq!(references(formula), [vec!["a]b"], vec!["Parameters", "p"], vec!["c"]]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn doubling_is_undone_around_parameters(pieces in prop::collection::vec("[<>=a é-]{0,6}", 1..5)) {
            let doubled = pieces.iter().map(|piece| piece.replace('<', "<<").replace('>', ">>"));
            let stored = doubled.collect::<Vec<_>>().join("<[Parameters].[a > b]>");
            prop_assert_eq!(custom_sql(&stored, |_| "1".into()), pieces.join("1"));
        }

        #[test]
        fn any_name_survives_its_brackets(parts in prop::collection::vec(r"[\[\].a é'/]{1,6}", 1..4)) {
            let quoted: Vec<_> = parts.iter().map(|part| format!("[{}]", part.replace(']', "]]"))).collect();
            prop_assert_eq!(&name_parts(&quoted.join(".")), &parts);
            prop_assert_eq!(references(&quoted.join(".")), [parts]);
        }

        #[test]
        fn noise_never_grows(text in r#"([<>\[\].é"'/*]|Parameters){0,30}"#) {
            prop_assert!(custom_sql(&text, str::to_owned).len() <= text.len());
            prop_assert!(name_parts(&text).len() + references(&text).len() <= 2 * text.len());
        }
    }
}
