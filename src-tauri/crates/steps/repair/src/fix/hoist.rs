//! Moves what models ask of a part of a value, such as an address's domain, ahead of its mask.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetId, Bounds, ColumnRef, Direction, Reason, Tool};
use countersign_sql::template::{Kind, Span, Template};

use super::{
    draft::{Draft, Editor},
    outputs::OutputEdit,
};
use crate::Investigation;

const TAKES_A_PART: &str = "split_part substring substr left right regexp_substr regexp_extract regexp_like regexp_contains regexp_matches \
    starts_with ends_with startswith endswith contains position strpos length extract date_part date_trunc year month age floor";
const MEASURES: &str = "length position strpos";
const KEEPS_THE_WHOLE: &str = "lower upper trim btrim ltrim rtrim coalesce nullif cast replace";
const CONSTANT_WORDS: &str = "from for in as year quarter month day decade text varchar int integer date timestamp interval current_date";
const COMPARISONS: &str = "like ilike rlike regexp similar to in between = <> != < > <= >= ! ~";
const OPERATORS: &str = "|| + - * / % :: -> [";
/// With more values than this, and over half as many as the column has, a part tells people apart.
const FEW_VALUES: i64 = 10;

/// An expression of one column and constants, which becomes a column of the masking model.
#[derive(Clone, PartialEq)]
pub(super) struct Part {
    pub name: String,
    /// The SQL before and after the column.
    around: [String; 2],
    is_masked: bool,
}

/// Where a model has such an expression.
struct Use {
    span: Span,
    column: Span,
    /// The function or operator that names it.
    word: usize,
}

impl Part {
    fn of(&self, value: &str) -> String {
        let code = Template::new(value);
        let is_plain = code.dotted(0).end == code.tokens.len();
        let [before, after] = &self.around;
        if is_plain {
            format!("{before}{value}{after}")
        } else {
            format!("{before}({value}){after}")
        }
    }

    pub fn item(&self, value: &str, mask: &dyn Fn(&str) -> String) -> String {
        let part = self.of(value);
        format!("{} as {}", if self.is_masked { mask(&part) } else { part }, self.name)
    }
}

impl Investigation<'_> {
    /// Rewrites the readers, and gives the parts that the edited model must add. A rewrite that is
    /// wrong moves a number or does not run, and so fails the rehearsal.
    pub(super) async fn hoist(
        &self,
        draft: &mut Draft<'_>,
        edit: &OutputEdit<'_>,
    ) -> Result<Vec<Part>> {
        let holders = Vec::from_iter(
            [(edit.model, &edit.column)]
                .into_iter()
                .chain(edit.copies.iter().map(|it| (it.0, &it.1))),
        );
        let (mut parts, mut users) = (Vec::<Part>::new(), BTreeMap::<String, Vec<&Asset>>::new());
        // Children first, so that each knows which parts it must hand on.
        for reader in self.graph.with_descendants([&edit.model.id]).into_iter().rev() {
            let read =
                Vec::from_iter(holders.iter().filter(|(it, _)| reader.parents.contains(&it.id)));
            if read.is_empty() || draft.code(reader).is_err() {
                continue;
            }
            let is_held = |input: &ColumnRef| {
                read.iter().any(|(it, name)| {
                    it.id == input.asset && name.eq_ignore_ascii_case(&input.column)
                })
            };
            let derived =
                reader.columns.iter().filter(|it| !it.copied && it.inputs.iter().any(is_held));
            let derived = Vec::from_iter(derived.map(|it| (&reader.id, Some(it.name.as_str()))));
            let steers_rows =
                reader.indirect_inputs.iter().any(is_held) || self.steer_rows(&derived);
            let is_used = steers_rows || !derived.is_empty();
            let is_a_holder = holders.iter().any(|(it, _)| it.id == reader.id);
            let below = users.iter().filter(|(_, them)| {
                is_a_holder && them.iter().any(|it| self.graph.feeds(&reader.id, &it.id))
            });
            let handed_on = Vec::from_iter(below.map(|(name, _)| name.clone()));
            let used = draft.edit(reader, |editor| {
                let names =
                    with_aliases(editor.code, read.iter().map(|(_, name)| name.as_str()).collect());
                let uses =
                    if is_used { uses(editor.code, &names, steers_rows) } else { Vec::new() };
                let used = Vec::from_iter(
                    uses.iter()
                        .map(|it| (replace(editor, it, &edit.column, &mut parts), it.span.start)),
                );
                hand_on(editor, &names, &handed_on, &used);
                Ok(used)
            })?;
            used.into_iter().for_each(|(name, _)| users.entry(name).or_default().push(reader));
        }
        for part in &mut parts {
            part.is_masked = self.tells_apart(edit, part).await?;
            let mut readers =
                Vec::from_iter(users.get(&part.name).into_iter().flatten().map(|it| &it.name));
            readers.dedup();
            let state = if part.is_masked {
                "is masked too, since it tells people apart"
            } else {
                "stays in the clear"
            };
            draft.steps.push(format!(
                "{} works out `{}` ahead of the mask, for {}. That new column, {}, {state}.",
                edit.model.name,
                part.of(&edit.column),
                words::list(readers),
                part.name
            ));
        }
        Ok(parts)
    }

    /// Whether a model further down joins, filters or groups by one of these columns.
    fn steer_rows(&self, columns: &[(&AssetId, Option<&str>)]) -> bool {
        let reached = self.graph.reach(columns, Direction::Downstream, Bounds::default()).assets;
        reached.iter().any(|it| it.reason == Reason::Indirect && it.asset.tool == Tool::Dbt)
    }

    async fn tells_apart(&self, edit: &OutputEdit<'_>, part: &Part) -> Result<bool> {
        // What cannot be counted is masked.
        let Some(table) =
            edit.model.relation.as_ref().filter(|_| !part.around.concat().contains("{{"))
        else {
            return Ok(true);
        };
        let (column, table) =
            (self.dialect().quote_ident(&edit.column), self.dialect().relation(table));
        let sql = format!(
            "select count(distinct {}), count(distinct {column}) from {table}",
            part.of(&column)
        );
        let row = self.warehouse.query(&sql).await?.into_first();
        Ok(row.count(0) > FEW_VALUES && row.count(0) * 2 > row.count(1))
    }
}

/// Puts the part's column in the place of its expression, and gives its name.
fn replace(editor: &mut Editor, found: &Use, column: &str, parts: &mut Vec<Part>) -> String {
    let code = editor.code;
    let (whole, own) = (code.bytes(&found.span), code.bytes(&found.column));
    let around =
        [&code.text[whole.start..own.start], &code.text[own.end..whole.end]].map(str::to_owned);
    let name = parts
        .iter()
        .find(|it| it.around == around)
        .map(|it| it.name.clone())
        .unwrap_or_else(|| {
            let name =
                words::of_name(&format!("{column} {}", code.name(found.word).unwrap_or("test")))
                    .join("_");
            let name = format!("{name}_{}", parts.len() + 1);
            parts.push(Part { name: name.clone(), around, is_masked: false });
            name
        });
    editor.replace(&found.span, &format!("{}{name}", qualifier(code, &found.column)));
    name
}

fn qualifier<'t>(code: &Template<'t>, column: &Span) -> &'t str {
    code.slice(&(column.start..column.end - 1))
}

fn is_one_of(code: &Template, at: usize, names: &[&str]) -> bool {
    code.name(at).is_some_and(|own| names.iter().any(|it| it.eq_ignore_ascii_case(own)))
}

fn is_the_column(code: &Template, value: &Span, names: &[&str]) -> bool {
    code.dotted(value.start) == *value && is_one_of(code, value.end - 1, names)
}

fn with_aliases<'t>(code: &Template<'t>, mut names: Vec<&'t str>) -> Vec<&'t str> {
    for item in code.selects().iter().flat_map(|it| &it.items) {
        let alias = item
            .name
            .and_then(|it| code.name(it))
            .filter(|_| is_the_column(code, &item.value, &names));
        names.extend(alias);
    }
    names
}

/// Each select that lists the column lists the parts too: those for models below, and those that a later select uses.
fn hand_on(editor: &mut Editor, names: &[&str], below: &[String], used: &[(String, usize)]) {
    let code = editor.code;
    for select in code
        .selects()
        .iter()
        .filter(|it| it.items.iter().all(|item| !code.is(item.span.end - 1, "*")))
    {
        let listed = select.items.iter().find(|it| is_the_column(code, &it.value, names));
        let Some((item, last)) = listed.zip(select.items.last()) else { continue };
        let is_inside = |at: usize| {
            select.open.is_some_and(|open| code.follows(open, "from join") && at < open)
        };
        let later = used
            .iter()
            .filter(|(_, at)| *at >= select.span.end || is_inside(*at))
            .map(|(name, _)| name);
        for part in BTreeSet::from_iter(below.iter().chain(later)) {
            editor.append_item(&last.span, &format!("{}{part}", qualifier(code, &item.value)));
        }
    }
}

/// A test against constants is always worth keeping, as is a length. A part is, only where rows depend on it.
fn uses(code: &Template, names: &[&str], steers_rows: bool) -> Vec<Use> {
    let columns = (0..code.tokens.len())
        .filter(|at| code.name(*at).is_some() && !code.follows(*at, ". as"))
        .map(|at| code.dotted(at));
    let found = columns
        .filter(|it| is_one_of(code, it.end - 1, names) && !code.is(it.end, "("))
        .filter_map(|column| {
            let (mut span, mut word) = (column.clone(), None);
            loop {
                while code.is(span.end, "::")
                    && code.name(span.end + 1).is_some()
                    && !code.is(span.end + 2, "(")
                {
                    span.end += 2;
                }
                let Some(call) = call_around(code, &span) else { break };
                word = word.or(code.is(call.start, TAKES_A_PART).then_some(call.start));
                span = call;
            }
            match test_after(code, &span) {
                Some(end) => Some(Use {
                    word: (span.end..end).find(|at| !code.is(*at, "not"))?,
                    span: span.start..end,
                    column,
                }),
                None => Some(Use {
                    word: word.filter(|it| steers_rows || code.is(*it, MEASURES))?,
                    span,
                    column,
                }),
            }
        });
    found.collect()
}

fn is_constant(code: &Template, at: usize) -> bool {
    code.tokens.get(at).is_some_and(|it| {
        it.kind == Kind::Literal
            || it.callee() == Some("var")
            || it.is(CONSTANT_WORDS)
            || it.is(", ( ) - + / ::")
    })
}

/// The call whose only other arguments are constants.
fn call_around(code: &Template, span: &Span) -> Option<Span> {
    let open =
        (0..span.start).rfind(|at| code.tokens[*at].depth < code.tokens[span.start].depth)?;
    let (name, close) = (open.checked_sub(1)?, code.closing(open));
    let is_known =
        (code.is(name, TAKES_A_PART) || code.is(name, KEEPS_THE_WHOLE)) && !code.follows(name, ".");
    (is_known && (open..span.start).chain(span.end..=close).all(|at| is_constant(code, at)))
        .then_some(name..close + 1)
}

/// The end of a comparison of the span with constants.
fn test_after(code: &Template, span: &Span) -> Option<usize> {
    let first = span.end + usize::from(code.is(span.end, "not"));
    let mut end = (first..)
        .find(|at| !(code.is(*at, COMPARISONS) || code.is(*at, "*") && code.follows(*at, "~")))?;
    let operand = |at: usize| {
        match () {
            () if code.is(at, "(") => Some(code.closing(at) + 1),
            () if code.is(at, "date timestamp interval -") => Some(at + 2),
            () => Some(at + 1),
        }
        .filter(|end| (at..*end).all(|at| is_constant(code, at)))
    };
    let has_two = code.follows(end, "between");
    end = operand(end).filter(|_| end > first)?;
    if has_two {
        end = operand(end + 1)?;
    }
    (!code.follows(span.start, OPERATORS) && !code.is(end, OPERATORS) && !code.is(end, "escape"))
        .then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_expressions_of_the_column_and_constants_are_taken() {
        let code = Template::new(
            "select split_part(lower(p.email), '@', 2), lower(email), left(email, n), count(email) from p \
             where email not like '%@a' and email = other and email like 'a' || b and extract(year from email) between 1 and 2 and email !~* 'x'",
        );
        let found = |steers_rows| {
            Vec::from_iter(
                uses(&code, &["email"], steers_rows).iter().map(|it| code.slice(&it.span)),
            )
        };
        let tests =
            ["email not like '%@a'", "extract(year from email) between 1 and 2", "email !~* 'x'"];
        assert_eq!(found(false), tests);
        assert_eq!(found(true), [&["split_part(lower(p.email), '@', 2)"], &tests[..]].concat());
    }
}
