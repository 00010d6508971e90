//! The names in a DAX expression.

use crate::quoting::enclosed;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reference {
    /// `Table[name]` or `[name]`: a column or a measure.
    Field {
        table: Option<String>,
        name: String,
    },
    /// A name by itself: a table, a variable or a keyword.
    Bare(String),
    Call(String),
    /// A text, which may name a column that the expression itself adds.
    Text(String),
}

pub fn references(code: &str) -> Vec<Reference> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let (mut found, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let inner = &rest[first.len_utf8()..];
        let after = |end| inner.split_once(end).map_or("", |(_, after)| after);
        rest = match first {
            '/' | '-' if inner.starts_with(first) => after("\n"),
            '/' if inner.starts_with('*') => {
                inner[1..].split_once("*/").map_or("", |(_, after)| after)
            }
            // `Sales[Date].[Year]` goes on into a date table that Power BI keeps to itself.
            '.' if inner.starts_with('[') => after("]"),
            '"' => {
                let (text, after) = enclosed(inner, '"');
                found.push(Reference::Text(text));
                after
            }
            '[' => {
                let (name, after) = enclosed(inner, ']');
                found.push(Reference::Field { table: None, name });
                after
            }
            '\'' => {
                let (table, after) = enclosed(inner, '\'');
                qualified(table, after.trim_start(), &mut found)
            }
            _ if is_word(first) => {
                let (word, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
                let is_keyword = ["return", "not", "in", "and", "or"]
                    .iter()
                    .any(|k| k.eq_ignore_ascii_case(word));
                if is_keyword || first.is_ascii_digit() {
                    after
                } else if after.trim_start().starts_with('(') {
                    found.push(Reference::Call(word.to_owned()));
                    after
                } else {
                    qualified(word.to_owned(), after.trim_start_matches(' '), &mut found)
                }
            }
            _ => inner,
        };
    }
    found
}

/// Takes the `[name]` after a table's name, if there is one.
fn qualified<'a>(table: String, rest: &'a str, found: &mut Vec<Reference>) -> &'a str {
    let Some(inner) = rest.strip_prefix('[') else {
        found.push(Reference::Bare(table));
        return rest;
    };
    let (name, after) = enclosed(inner, ']');
    found.push(Reference::Field { table: Some(table), name });
    after
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_column_is_found_among_comments_and_texts(
            table in r#"[a-z'\[\]"/* é-]{1,8}"#,
            name in r#"[a-z'\[\]"/* é-]{1,8}"#,
            noise in r"[a-z'\[\] ]{0,8}",
        ) {
            let column = format!("'{}'[{}]", table.replace('\'', "''"), name.replace(']', "]]"));
            let code = format!("-- {noise}\nSUM ( /* {noise} */ {column}.[Year] ) // {noise}\nRETURN [M] & \"{noise}\"");
            let expected = [
                Reference::Call("SUM".into()),
                Reference::Field { table: Some(table), name },
                Reference::Field { table: None, name: "M".into() },
                Reference::Text(noise),
            ];
            prop_assert_eq!(references(&code), expected);
        }

        #[test]
        fn noise_gives_no_more_names_than_characters(code in r#"[a1.'\[\]"/*(é \n-]{0,40}"#) {
            prop_assert!(references(&code).len() <= code.chars().count());
        }
    }
}
