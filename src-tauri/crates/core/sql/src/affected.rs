//! Which columns of a query an edit, or a change in its inputs, can reach.
//!
//! It goes by names and errs on the wide side: whatever it does not understand reaches everything.

use std::{collections::BTreeSet, mem};

use sqlparser::{
    ast::{Expr, GroupByExpr, Query, Select, SelectItem, SetExpr, TableAlias, TableFactor},
    dialect::GenericDialect,
    tokenizer::{Token, Tokenizer},
};

use crate::{Dialect, parse};

/// What reads columns without naming them.
const UNNAMED_READERS: [&str; 4] = ["columns", "natural", "pivot", "unpivot"];

/// A query taken apart.
#[derive(Default)]
struct Outline {
    /// For each `select`, the items that decide nothing but their own values.
    items: Vec<Vec<SelectItem>>,
    /// Those of its tables, by which an expression can take a whole row.
    row_names: BTreeSet<String>,
    /// All the rest, which decides the rows.
    frame: String,
    has_positional_names: bool,
}

/// The names, in lower case, of the columns whose values may differ between the two queries when
/// the inputs called `changed` do. `None` when any column or the rows themselves may.
pub fn affected_columns(
    before: &str,
    after: &str,
    dialect: Dialect,
    changed: &BTreeSet<String>,
) -> Option<BTreeSet<String>> {
    if before == after && changed.is_empty() {
        return Some(BTreeSet::new());
    }
    let longer = if before.len() > after.len() { before } else { after };
    let compare = || {
        Ok(compare(
            &Outline::of(parse::query(before, dialect)?),
            &Outline::of(parse::query(after, dialect)?),
            changed.clone(),
        ))
    };
    parse::with_room_for(longer, compare).ok()?
}

fn compare(
    old: &Outline,
    new: &Outline,
    mut changed: BTreeSet<String>,
) -> Option<BTreeSet<String>> {
    if old.frame != new.frame || old.items.len() != new.items.len() {
        return None;
    }
    for (ours, theirs) in old.items.iter().zip(&new.items) {
        if ours != theirs && new.has_positional_names {
            return None;
        }
        for item in
            ours.iter().chain(theirs).filter(|it| !(ours.contains(it) && theirs.contains(it)))
        {
            changed.insert(name(item)?);
        }
    }
    if changed.is_empty() {
        return Some(changed);
    }
    let mut readers = Vec::new();
    for item in old.items.iter().chain(&new.items).flatten() {
        let names = match item {
            SelectItem::Wildcard(options) | SelectItem::QualifiedWildcard(_, options) => {
                Names::of(&options.to_string())?
            }
            SelectItem::ExprWithAlias { expr, .. } => Names::of(&expr.to_string())?,
            other => Names::of(&other.to_string())?,
        };
        if !names.bare.is_disjoint(&new.row_names) {
            return None;
        }
        readers.push((name(item), names.all));
    }
    while let Some(at) = readers.iter().position(|(_, reads)| !reads.is_disjoint(&changed)) {
        changed.insert(readers.swap_remove(at).0?);
    }
    let frame = Names::of(&new.frame)?;
    let takes_a_row = !frame.arguments.is_disjoint(&new.row_names);
    (frame.all.is_disjoint(&changed) && !takes_a_row && !new.has_positional_names)
        .then_some(changed)
}

fn name(item: &SelectItem) -> Option<String> {
    let name = match item {
        SelectItem::ExprWithAlias { alias, .. }
        | SelectItem::UnnamedExpr(Expr::Identifier(alias)) => alias,
        SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) => parts.last()?,
        _ => return None,
    };
    Some(name.value.to_lowercase())
}

impl Outline {
    fn of(query: impl Into<Box<Query>>) -> Self {
        let (mut outline, mut query) = (Self::default(), query.into());
        outline.query(&mut query);
        Self { frame: query.to_string(), ..outline }
    }

    fn query(&mut self, query: &mut Query) {
        for cte in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
            self.has_positional_names |= !cte.alias.columns.is_empty();
            self.query(&mut cte.query);
        }
        let is_by_position = |order: String| {
            order.to_lowercase().contains("by all") || order.contains(|c: char| c.is_ascii_digit())
        };
        match &mut *query.body {
            SetExpr::Query(inner) if query.order_by.is_none() => self.query(inner),
            SetExpr::Select(select)
                if !query.order_by.iter().map(ToString::to_string).any(is_by_position) =>
            {
                self.select(select)
            }
            _ => {}
        }
    }

    fn select(&mut self, select: &mut Select) {
        for from in &mut select.from {
            let joined = from.joins.iter_mut().map(|join| &mut join.relation);
            [&mut from.relation].into_iter().chain(joined).for_each(|table| self.table(table));
        }
        let is_a_position = |key: &Expr| key.to_string().parse::<usize>().ok();
        let grouped = match &select.group_by {
            GroupByExpr::Expressions(keys, _) if select.distinct.is_none() => {
                let is_nested = |key: &Expr| {
                    matches!(
                        key,
                        Expr::Rollup(_) | Expr::Cube(_) | Expr::GroupingSets(_) | Expr::Tuple(_)
                    )
                };
                if keys.iter().any(is_nested) {
                    usize::MAX
                } else {
                    keys.iter().filter_map(is_a_position).max().unwrap_or_default()
                }
            }
            _ => usize::MAX,
        };
        let mut kept = mem::take(&mut select.projection);
        self.items.push(kept.split_off(grouped.min(kept.len())));
        select.projection = kept;
    }

    fn table(&mut self, table: &mut TableFactor) {
        let (alias, name): (&Option<TableAlias>, _) = match table {
            TableFactor::Table { name, alias, .. } => {
                (alias, name.0.last().and_then(|it| it.as_ident()))
            }
            TableFactor::Derived { subquery, alias, .. } => {
                self.query(subquery);
                (alias, None)
            }
            _ => return,
        };
        self.has_positional_names |= alias.iter().any(|it| !it.columns.is_empty());
        self.row_names
            .extend(alias.as_ref().map(|it| &it.name).or(name).map(|it| it.value.to_lowercase()));
    }
}

/// The words of some SQL, in lower case.
#[derive(Default)]
struct Names {
    all: BTreeSet<String>,
    /// Those that are no part of a dotted name.
    bare: BTreeSet<String>,
    /// The bare ones that are in no place for a table's name or alias.
    arguments: BTreeSet<String>,
}

impl Names {
    /// `None` when it reads columns without naming them.
    fn of(sql: &str) -> Option<Self> {
        let mut tokens = Tokenizer::new(&GenericDialect {}, sql).tokenize().ok()?;
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        let word = |at: usize| {
            if let Some(Token::Word(word)) = tokens.get(at) {
                word.value.to_lowercase()
            } else {
                String::new()
            }
        };
        let mut names = Self::default();
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (tokens.get(at.wrapping_sub(1)), tokens.get(at + 1));
            let follows_a_value =
                matches!(before, Some(Token::Word(_) | Token::Number(..) | Token::RParen))
                    && !["select", "distinct", "all"].contains(&&*word(at.wrapping_sub(1)));
            match token {
                Token::Mul if !follows_a_value && word(at.wrapping_sub(2)) != "count" => {
                    return None;
                }
                Token::Placeholder(_) | Token::Sharp => return None,
                Token::Word(_) if UNNAMED_READERS.contains(&&*word(at)) => return None,
                Token::Word(_) => {
                    if before != Some(&Token::Period) && after != Some(&Token::Period) {
                        names.bare.insert(word(at));
                        let is_an_argument = before == Some(&Token::LParen)
                            || after == Some(&Token::DoubleColon)
                            || word(at + 1) == "is";
                        names.arguments.extend(is_an_argument.then(|| word(at)));
                    }
                    names.all.insert(word(at));
                }
                _ => {}
            }
        }
        Some(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `→` parts a text from what the edit puts in its place, between braces.
    fn affected(sql: &str, inputs: &str) -> String {
        let (start, rest) = sql.split_once('{').unwrap_or((sql, "→}"));
        let ((old, new), end) =
            rest.split_once('}').map(|(edit, end)| (edit.split_once('→').unwrap(), end)).unwrap();
        let inputs = inputs.split_whitespace().map(str::to_owned).collect();
        let found = affected_columns(
            &format!("{start}{old}{end}"),
            &format!("{start}{new}{end}"),
            Dialect::DuckDb,
            &inputs,
        );
        found.map_or("all".to_owned(), |names| Vec::from_iter(names).join(" "))
    }

    #[test]
    fn an_edit_reaches_its_column_and_those_made_from_it() {
        for (sql, inputs, expected) in [
            ("select a, b {→-- a note\n} from t", "", ""),
            ("select a, b * {2→3} as c from t where a > 0", "", "c"),
            (
                "with x as (select a, b + {1→2} as c from t) select a, c * 2 as d, count(*) over () as n from x",
                "",
                "c d",
            ),
            ("select a, sum({b→c}) as s from t group by 1", "", "s"),
            ("select t.*, b + 1 as c, e from t", "b", "b c"),
            ("select a{→, b} from t", "", "b"),
            ("select a from t", "z", "z"),
        ] {
            assert_eq!(affected(sql, inputs), expected, "{sql}");
        }
    }

    #[test]
    fn what_decides_rows_or_reads_unnamed_columns_reaches_everything() {
        for (sql, inputs) in [
            ("select a from t where b > {1→2}", ""),
            ("with x as (select a, b + {1→2} as c from t) select a from x where c > 0", ""),
            ("select a + {1→2} as k, count(*) as n from t group by 1", ""),
            ("select a + {1→2} as k, count(*) as n from t group by all", ""),
            ("select distinct * from t", "b"),
            ("select a, {b→c} as d from t order by 2 limit 5", ""),
            ("select * from t union all select * from u", "b"),
            ("select to_json(t) as j from t", "b"),
            ("select a from t where md5(t::text) > 'a'", "b"),
            ("select hash(t.*) as j from t", "b"),
            ("select max(columns('b.*')) as m from t", "b1"),
            ("select p from (select {a, b→b, a} from t) as x(p, q)", ""),
            ("select * replace (b + 1 as c) from t", "b"),
            ("select a from t join u using (b)", "b"),
            ("select a from t where a in (select * from u)", "b"),
        ] {
            assert_eq!(affected(sql, inputs), "all", "{sql}");
        }
    }
}
