//! Changes the value of a model's output column, and leaves its rows as they are.

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_sql::template::{Item, Kind, Span, Template};

use super::draft::{Draft, cannot_edit};
use crate::{FileChange, Investigation};

pub struct OutputEdit<'a> {
    pub model: &'a Asset,
    pub column: String,
    /// From the SQL of the present value to that of the new one.
    pub rewrite: Box<dyn Fn(&str) -> String + Send + Sync>,
    /// The columns downstream that are plain copies of it, parents first.
    pub copies: Vec<(&'a Asset, String)>,
}

pub struct EditedOutputs {
    pub changes: Vec<FileChange>,
    /// What is worked out ahead of each edit, so that logic downstream goes on working.
    pub steps: Vec<String>,
    /// The names of those new columns.
    pub parts: Vec<String>,
}

impl Investigation<'_> {
    pub async fn edit_outputs(&self, edits: &[OutputEdit<'_>]) -> Result<EditedOutputs> {
        let (mut draft, mut hoisted) = (Draft::new(self.compiler()?, &[]), Vec::new());
        for edit @ OutputEdit { model, column, rewrite, .. } in edits {
            let parts = self.hoist(&mut draft, edit).await?;
            hoisted.extend(parts.iter().map(|it| it.name.clone()));
            let beside =
                |value: &str| Vec::from_iter(parts.iter().map(|it| it.item(value, rewrite)));
            let mut names: Vec<_> = self.columns(model).iter().map(|it| &it.name).collect();
            if names.is_empty() {
                names.extend(model.columns.iter().map(|it| &it.name));
            }
            draft.edit(model, |editor| {
                let code = editor.code;
                if let Some((item, name, last)) = final_item(code, None, column) {
                    let value = code.slice(&item.value);
                    editor.replace(
                        &item.span,
                        &format!("{} as {}", rewrite(value), code.tokens[name].text),
                    );
                    beside(value).iter().for_each(|it| editor.append_item(&last, it));
                    return Ok(());
                }
                let first = code.tokens.iter().find(|token| token.callee() != Some("config"));
                let (first, last) = first
                    .zip(code.tokens.last())
                    .filter(|_| !names.is_empty())
                    .ok_or_else(|| cannot_edit(model, "its columns are not known"))?;
                // dbt would run it, and whoever loads a table chooses its names.
                if names.iter().any(|name| ["{{", "{%", "{#"].iter().any(|it| name.contains(it))) {
                    return Err(cannot_edit(model, "a column's name would be read as Jinja"));
                }
                let listed = names.iter().map(|name| {
                    let spelled = self.dialect().quote_ident(name);
                    match name.eq_ignore_ascii_case(column) {
                        true => format!("{} as {spelled}", rewrite(&spelled)),
                        false => spelled,
                    }
                });
                let (step, end) = (editor.step(), code.text.trim_end().len().max(last.end()));
                let list =
                    Vec::from_iter(listed.chain(beside(&self.dialect().quote_ident(column))))
                        .join(&format!(",\n{step}"));
                editor.insert(first.start, &format!("select\n{step}{list}\nfrom (\n\n"));
                editor.insert(end, "\n\n) as unmasked");
                Ok(())
            })?;
        }
        Ok(EditedOutputs { changes: draft.changes(), steps: draft.steps, parts: hoisted })
    }
}

/// The item that gives the query in the bracket `open` its column, with the token of its name and the last item.
/// `None` where an edit in place could change the rows, or miss a branch.
fn final_item(code: &Template, open: Option<usize>, column: &str) -> Option<(Item, usize, Span)> {
    let mut selects = code.selects().into_iter().filter(|select| select.open == open);
    let select =
        selects.next().filter(|select| !select.collapses_rows && selects.next().is_none())?;
    let is_it = |name: &usize| code.name(*name).is_some_and(|it| it.eq_ignore_ascii_case(column));
    if let Some(found) =
        select.items.iter().find_map(|item| Some((item.clone(), item.name.filter(is_it)?)))
    {
        let has_jinja = found.0.span.clone().any(|at| code.tokens[at].kind == Kind::Tag);
        return (!has_jinja).then_some((found.0, found.1, select.items.last()?.span.clone()));
    }
    // The usual `select * from final`, where nothing else reads `final`.
    let ([item], [source]) = (select.items.as_slice(), select.sources.as_slice()) else {
        return None;
    };
    let name = code
        .name(source.span.start)
        .filter(|_| code.slice(&item.span) == "*" && source.span.end == select.span.end)?;
    let mentions = (0..code.tokens.len())
        .filter(|at| code.name(*at).is_some_and(|it| it.eq_ignore_ascii_case(name)));
    let body = code.cte(name).filter(|body| mentions.count() == 2 && Some(*body) != open)?;
    final_item(code, Some(body), column)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_edited_in_place_only_where_that_changes_no_row() {
        let value = |sql| {
            let code = Template::new(sql);
            final_item(&code, None, "email").map(|(item, _, _)| code.slice(&item.value).to_owned())
        };
        assert_eq!(
            value("select id, lower(c.mail) as EMAIL from c").as_deref(),
            Some("lower(c.mail)")
        );
        assert_eq!(
            value("with f as (select c.email from c) select * from f").as_deref(),
            Some("c.email")
        );
        for sql in [
            "select * from {{ ref('c') }}",
            "select email, count(*) from c group by 1",
            "select email from a union select email from b",
            "with f as (select email from c) select * from f where email like '%x'",
        ] {
            assert_eq!(value(sql), None, "{sql}");
        }
    }
}
