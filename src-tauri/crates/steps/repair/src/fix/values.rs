//! Edits for a column whose values have changed: one spelling for them, or a new value named beside an old one.

use std::collections::BTreeSet;

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetKind};
use countersign_sql::{Dialect, template::Span};

use super::draft::{Draft, Editor, cannot_edit};
use crate::{
    Choice, Investigation,
    diagnose::{Respelled, Unlisted, compared_literal},
};

/// How many tokens before a literal its column is looked for.
const REACH: usize = 8;

impl<'a> Investigation<'a> {
    pub(super) fn tidy(
        &self,
        mut draft: Draft<'a>,
        respelled: &Respelled<'a>,
    ) -> Result<Draft<'a>> {
        let Respelled { table, column, investigation } = respelled;
        let readers =
            self.rewrite_column(&mut draft, table, column, &|sql| respelled.tidied(sql))?;
        let form = investigation
            .map_or(String::new(), |investigation| format!(" and puts it in {investigation} case"));
        draft.steps.push(format!(
            "{readers} trims {column}{form}, as it always came, whatever its spelling."
        ));
        Ok(draft)
    }

    /// Each old value that the new ones may stand for, and last, leaving things as they are.
    pub(crate) fn options(&self, unlisted: &Unlisted<'a>) -> Vec<Choice> {
        let values = words::list(&unlisted.values);
        let option = |(like, value): &(String, Option<f64>)| {
            let changes = self.read_as(unlisted, like).ok()?.changes();
            (!changes.is_empty()).then(|| Choice {
                label: format!("Count {values} as {like}"),
                value: *value,
                changes,
            })
        };
        let stay = Choice {
            label: "Leave it as it is".to_owned(),
            value: unlisted.value,
            changes: Vec::new(),
        };
        unlisted.readings.iter().filter_map(option).chain([stay]).collect()
    }

    fn read_as(&self, unlisted: &Unlisted<'a>, like: &str) -> Result<Draft<'a>> {
        let Unlisted { table, column, values, models, .. } = unlisted;
        let (dialect, mut draft) = (self.dialect(), Draft::new(self.compiler()?, &[]));
        // dbt would run it, and whoever loads a table chooses its values.
        if values.iter().map(String::as_str).chain([like]).any(|value| value.contains(['{', '}'])) {
            return Err(cannot_edit(table, "a value would be read as Jinja"));
        }
        let mut names = BTreeSet::from([column.to_lowercase()]);
        for model in models {
            let made = model.columns.iter().filter(|it| matches!(&it.inputs[..], [only] if names.contains(&only.column.to_lowercase())));
            let made: Vec<_> = made.map(|it| it.name.to_lowercase()).collect();
            names.extend(made);
            // A package's model cannot be edited, and the others may be enough.
            let edit = |editor: &mut Editor| {
                name_beside(editor, dialect, &names, like, values);
                Ok(())
            };
            draft.edit(model, edit).ok();
        }
        if draft.changes().is_empty() {
            let list = Vec::from_iter(values.iter().map(|value| dialect.literal(value))).join(", ");
            let read = |sql: &str| {
                format!("case when {sql} in ({list}) then {} else {sql} end", dialect.literal(like))
            };
            self.rewrite_column(&mut draft, table, column, &read)?;
        }
        Ok(draft)
    }

    /// Has the first models that name the column read it through `rewrite`, and gives their names.
    fn rewrite_column(
        &self,
        draft: &mut Draft<'a>,
        table: &'a Asset,
        column: &str,
        rewrite: &dyn Fn(&str) -> String,
    ) -> Result<String> {
        let (mut open, mut edited) = (vec![(table, column.to_owned())], Vec::new());
        while let Some((table, column)) = open.pop() {
            for reader in
                self.graph.children(&table.id).into_iter().filter(|it| it.kind == AssetKind::Model)
            {
                let has_joins = reader.parents.len() > 1;
                match draft
                    .edit(reader, |editor| Ok(read_through(editor, &column, has_joins, rewrite)))
                {
                    Ok(true) => edited.push(&reader.name),
                    _ => open.extend(
                        reader
                            .copies_of(&table.id, std::slice::from_ref(&column))
                            .map(|it| (reader, it.concat())),
                    ),
                }
            }
        }
        match edited.is_empty() {
            true => Err(cannot_edit(
                table,
                &format!("no model of the project's own names its {column}"),
            )),
            false => Ok(words::list(edited)),
        }
    }
}

/// Rewrites the column in the first select that lists it, or with `has_joins` in the joins that go by it.
fn read_through(
    editor: &mut Editor,
    column: &str,
    has_joins: bool,
    rewrite: &dyn Fn(&str) -> String,
) -> bool {
    let code = editor.code;
    let mentions = |span: &Span| -> Vec<Span> {
        let names = span
            .clone()
            .filter(|at| code.name(*at).is_some() && !code.follows(*at, ". ::"))
            .map(|at| code.dotted(at));
        names
            .filter(|it| {
                code.name(it.end - 1).is_some_and(|name| name.eq_ignore_ascii_case(column))
                    && !code.is(it.end, "(")
            })
            .collect()
    };
    let mut found = Vec::new();
    for select in code.selects() {
        if has_joins {
            let keys = code.clause(&select, "from").map(|from| mentions(&from)).unwrap_or_default();
            found.extend(
                keys.into_iter()
                    .filter(|it| code.is(it.end, "=") || code.follows(it.start, "="))
                    .map(|it| (it, false)),
            );
        } else if found.is_empty() {
            found.extend(select.items.iter().flat_map(|item| {
                mentions(&item.value).into_iter().map(|it| (it.clone(), it == item.span))
            }));
        }
    }
    for (span, is_whole_item) in &found {
        let alias = if *is_whole_item {
            format!(" as {}", code.tokens[span.end - 1].text)
        } else {
            String::new()
        };
        editor.replace(span, &(rewrite(code.slice(span)) + &alias));
    }
    !found.is_empty()
}

/// Has each test of the column for `old` hold for the `new` values too. `names` are the column's, in lower case.
fn name_beside(
    editor: &mut Editor,
    dialect: Dialect,
    names: &BTreeSet<String>,
    old: &str,
    new: &[String],
) {
    let code = editor.code;
    for at in (0..code.tokens.len())
        .filter(|at| compared_literal(code, *at) == Some(old.trim().to_lowercase()))
    {
        let (token, depth) = (&code.tokens[at], code.tokens[at].depth);
        let test = match () {
            () if code.follows(at, "when") => (0..at)
                .rfind(|it| code.is(*it, "case"))
                .map_or(at, |investigation| (investigation + REACH).min(at)),
            () if code.follows(at, "( ,") => {
                (0..at).rfind(|it| code.tokens[*it].depth < depth).unwrap_or(at)
            }
            () => at,
        };
        let subject = code.slice(&(test.saturating_sub(REACH)..test)).to_lowercase();
        if !subject
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| names.contains(word))
        {
            continue;
        }
        // A model on the way may have put the values in one case.
        let written = token.text.trim_matches('\'');
        let literal = |value: &String| match () {
            () if !token.text.starts_with('\'')
                && value.parse::<f64>().is_ok_and(f64::is_finite) =>
            {
                value.clone()
            }
            () if written == old => dialect.literal(value),
            () if written == written.to_lowercase() => {
                dialect.literal(&value.trim().to_lowercase())
            }
            () => dialect.literal(&value.trim().to_uppercase()),
        };
        let list = Vec::from_iter(new.iter().map(literal)).join(", ");
        if code.follows(at, "( ,") {
            editor.insert(token.end(), &format!(", {list}"));
        } else if code.follows(at, "= <> !=") && !code.is(at + 1, "::") {
            let not = if code.follows(at, "=") { "" } else { "not " };
            let space =
                if code.tokens[at - 2].end() == code.tokens[at - 1].start { " " } else { "" };
            editor.replace(&(at - 1..at + 1), &format!("{space}{not}in ({}, {list})", token.text));
        } else if code.follows(at, "when") && code.is(at + 1, "then") {
            let arm = code
                .split(&(at + 2..code.tokens.len()), "when else")
                .into_iter()
                .next()
                .unwrap_or_default();
            let end = arm.clone().find(|it| code.is(*it, "end")).unwrap_or(arm.end);
            let gap = if editor.starts_line(at - 1) {
                format!("\n{}", editor.indent(at - 1))
            } else {
                " ".to_owned()
            };
            let arms = new.iter().map(|value| {
                format!("when {} then {}{gap}", literal(value), code.slice(&(at + 2..end)))
            });
            editor.insert(code.tokens[at - 1].start, &String::from_iter(arms));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::draft::edited, *};

    #[test]
    fn a_new_value_is_named_wherever_the_old_one_is_tested() {
        let (names, new) = (BTreeSet::from(["status".to_owned()]), ["O'Kay".to_owned()]);
        for (before, after) in [
            ("when p.status='paid' then 1", "when p.status in ('paid', 'o''kay') then 1"),
            ("where status <> 'Paid'", "where status not in ('Paid', 'O''Kay')"),
            ("where status in ('due', 'PAID')", "where status in ('due', 'PAID', 'O''KAY')"),
            (
                "case status when 'Paid' then 1 else 0 end",
                "case status when 'O''Kay' then 1 when 'Paid' then 1 else 0 end",
            ),
            ("where channel = 'paid'", "where channel = 'paid'"),
        ] {
            let found = edited(before, |editor| {
                name_beside(editor, Dialect::Postgres, &names, "Paid", &new)
            });
            assert_eq!(found.unwrap().0, after);
        }
    }

    #[test]
    fn a_column_is_tidied_where_it_is_first_listed_or_joined_on() {
        let tidy = |sql, has_joins| {
            edited(sql, |editor| {
                read_through(editor, "code", has_joins, &|it| format!("upper({it})"))
            })
            .unwrap()
            .0
        };
        assert_eq!(
            tidy(
                "with s as (select * from t), r as (select s.code, code as c from s) select code from r",
                false
            ),
            "with s as (select * from t), r as (select upper(s.code) as code, upper(code) as c from s) select code from r"
        );
        assert_eq!(
            tidy("select a.code from a join b on b.id = a.code", true),
            "select a.code from a join b on b.id = upper(a.code)"
        );
    }
}
