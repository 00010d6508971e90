//! A pass over SQL's tokens that cannot fail. It finds what the parser does not report (scripts,
//! procedures and table functions), and stands in for it when a query does not parse.

use std::collections::HashSet;

use countersign_base::Relation;
use countersign_sql::Dialect;

use super::tokens::Token;

/// Table functions that only unfold their arguments or read files.
const HARMLESS_FUNCTIONS: &[&str] = &[
    "explode",
    "flatten",
    "generate_",
    "generator",
    "json",
    "lateral",
    "numbers",
    "openjson",
    "posexplode",
    "range",
    "read_",
    "regexp_",
    "sequence",
    "split_to_table",
    "string_",
    "strtok_",
    "unnest",
    "values",
    "xmltable",
];
const ENDS_FROM: &[&str] = &[
    "except",
    "group",
    "having",
    "intersect",
    "limit",
    "order",
    "qualify",
    "select",
    "set",
    "union",
    "where",
    "window",
    "view",
];

#[derive(Debug, Default)]
pub struct Skimmed {
    /// The names after FROM and JOIN, without CTEs.
    pub tables: Vec<Relation>,
    /// Procedures and table functions.
    pub routines: Vec<String>,
    /// Tables that the script creates, in lower case.
    pub local_names: Vec<String>,
    /// Arrays inside a row, which BigQuery and Redshift let a FROM clause name like tables.
    pub arrays: HashSet<Relation>,
    pub is_script: bool,
}

/// What has been seen inside one pair of brackets.
#[derive(Default, Clone, Copy)]
struct Level {
    is_query: bool,
    in_from: bool,
}

pub fn skim(tokens: &[Token], dialect: Dialect) -> Skimmed {
    let word = |index: usize| tokens.get(index).map_or("", Token::word);
    let opens = |index: usize| tokens.get(index) == Some(&Token::Sign('('));
    let mut found = Skimmed::default();
    let mut aliases = Aliases::default();
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    let (mut ctes, mut wants_table) = (HashSet::new(), false);
    // The name before the brackets that closed last, for `name (columns) as (`.
    let mut before_brackets = None;

    for (index, token) in tokens.iter().enumerate() {
        let previous = word(index.wrapping_sub(1));
        let is_table_position = std::mem::take(&mut wants_table);
        match token {
            Token::Sign('(') => {
                outer_levels.push((level, index.checked_sub(1)));
                level = Level { is_query: is_table_position, in_from: is_table_position };
                wants_table = is_table_position;
            }
            Token::Sign(')') => {
                aliases.forget_from(outer_levels.len());
                (level, before_brackets) = outer_levels.pop().unwrap_or_default();
            }
            Token::Sign(',') => wants_table = level.in_from,
            Token::Sign(';') => {
                level = Level::default();
                found.is_script |= index + 1 < tokens.len();
            }
            Token::Sign(_) | Token::Literal(_) => {}
            Token::Name { parts, word: this } => match this.as_str() {
                "select" | "with" if is_table_position || this == "select" => {
                    aliases.forget_from(outer_levels.len());
                    level = Level { is_query: true, in_from: false };
                }
                "update" | "delete" => level.is_query = true,
                "from" if level.is_query && previous != "distinct" => {
                    (level.in_from, wants_table) = (true, true);
                }
                "join" | "apply" if previous != "array" => wants_table = level.is_query,
                "lateral" | "only" if is_table_position => wants_table = true,
                "table" if is_table_position => {
                    // The parser reports neither `(table t)` nor Snowflake's `table('t')`.
                    match (opens(index + 1), tokens.get(index + 2)) {
                        (true, Some(Token::Literal(name))) => {
                            found.tables.push(Relation::new(name.split('.')));
                            found.is_script = true;
                        }
                        (has_brackets, _) => found.is_script |= !has_brackets,
                    }
                    wants_table = true;
                }
                "values" => level.in_from = false,
                "as" if opens(index + 1) || word(index + 1) == "materialized" => {
                    let follows_brackets = index > 0 && tokens[index - 1] == Token::Sign(')');
                    let name =
                        if follows_brackets { before_brackets } else { index.checked_sub(1) };
                    if let Some(Token::Name { parts, .. }) = name.map(|name| &tokens[name]) {
                        ctes.insert(parts.join(".").to_lowercase());
                    }
                }
                this if ENDS_FROM.contains(&this) => level.in_from = false,
                _ if matches!(previous, "exec" | "execute" | "call") && !level.is_query => {
                    found.routines.push(parts.join("."));
                }
                _ if is_table_position && opens(index + 1) => {
                    let name = parts.last().map(|name| name.to_lowercase()).unwrap_or_default();
                    if !HARMLESS_FUNCTIONS.iter().any(|harmless| name.starts_with(harmless)) {
                        found.routines.push(parts.join("."));
                    }
                }
                _ if is_table_position => {
                    let follows_comma = tokens[index - 1] == Token::Sign(',');
                    let may_be_array = dialect == Dialect::BigQuery
                        || (dialect == Dialect::Redshift && follows_comma);
                    if may_be_array && aliases.lead_to(parts) {
                        found.arrays.insert(Relation::new(parts));
                    }
                    let own_name = parts.last().filter(|_| dialect == Dialect::BigQuery);
                    aliases.0.extend(own_name.map(|name| (outer_levels.len(), name.clone())));
                    found.tables.push(Relation::new(parts));
                }
                _ if matches!(previous, "into" | "table" | "exists") && this != "if" => {
                    found.is_script = true;
                    found.local_names.push(parts.join(".").to_lowercase());
                }
                alias if level.in_from => aliases.0.push((outer_levels.len(), alias.to_owned())),
                _ => {}
            },
        }
    }
    found.tables.retain(|table| !ctes.contains(&table.to_string().to_lowercase()));
    found
}

/// The names that the rows of the enclosing FROM clauses go by, each with its depth of brackets.
#[derive(Default)]
struct Aliases(Vec<(usize, String)>);

impl Aliases {
    fn forget_from(&mut self, depth: usize) {
        while self.0.pop_if(|(own, _)| *own >= depth).is_some() {}
    }

    /// Whether `parts` is `alias.array`. Only the nearest aliases count, to keep the cost linear.
    fn lead_to(&self, parts: &[String]) -> bool {
        let mut nearest = self.0.iter().rev().take(256);
        parts.len() > 1 && nearest.any(|(_, alias)| alias.eq_ignore_ascii_case(&parts[0]))
    }
}
