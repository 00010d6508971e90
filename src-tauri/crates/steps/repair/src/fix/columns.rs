//! Brings a column of an upstream table to where a model needs it, through CTEs and other models.

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_sql::template::{Item, Select, Source, Template};

use super::{
    draft::{Draft, cannot_edit},
    jinja::refers_to,
};
use crate::Investigation;

/// A recursive CTE reads itself.
const MAX_DEPTH: usize = 40;

/// A column of a table upstream.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'w> {
    pub investigation: &'w Investigation<'w>,
    pub table: &'w Asset,
    pub column: &'w str,
}

/// The wanted column as one select sees it.
#[derive(Clone)]
pub(super) struct InScope {
    pub name: String,
    /// The source that has it, as the model writes it.
    pub source: String,
    /// The name by which the select knows that source.
    pub qualifier: String,
    /// The select's other columns are written with their qualifiers.
    is_qualified: bool,
}

impl InScope {
    pub fn sql(&self) -> String {
        if self.is_qualified { self.qualified() } else { self.name.clone() }
    }

    pub fn qualified(&self) -> String {
        format!("{}.{}", self.qualifier, self.name)
    }
}

impl Wanted<'_> {
    /// The asset's name for the column, if it has it today.
    pub fn carried_by(&self, asset: &Asset) -> Option<String> {
        self.investigation
            .carried(self.table, self.column, asset)
            .map(|name| self.investigation.dialect().quote_ident(&name))
    }

    /// Has the model's table hold the column, and gives its name there.
    pub fn export(&self, draft: &mut Draft, model: &Asset) -> Result<String> {
        if let Some(name) = self.carried_by(model) {
            return Ok(name);
        }
        let before = draft.code(model)?;
        let name =
            self.output_of_query(draft, model, None, 0)?.ok_or_else(|| self.out_of_reach(model))?;
        if draft.code(model)? != before {
            draft.steps.push(format!("{} gains the column {name}.", model.name));
        }
        Ok(name)
    }

    /// Makes the column available in one of the model's selects. `None` when it reads nothing
    /// that could have it.
    pub fn provide(
        &self,
        draft: &mut Draft,
        model: &Asset,
        select: usize,
    ) -> Result<Option<InScope>> {
        self.provide_within(draft, model, select, 0)
    }

    fn provide_within(
        &self,
        draft: &mut Draft,
        model: &Asset,
        select: usize,
        depth: usize,
    ) -> Result<Option<InScope>> {
        let text = draft.code(model)?;
        let code = Template::new(&text);
        let sources = code.selects().swap_remove(select).sources;
        for source in sources.iter().filter(|_| depth < MAX_DEPTH) {
            let Some((name, own_name)) = self.in_source(draft, model, &code, source, depth)? else {
                continue;
            };
            return Ok(Some(InScope {
                name,
                source: code.slice(&source.span).to_owned(),
                qualifier: source
                    .alias
                    .map_or(own_name, |alias| code.tokens[alias].text.to_owned()),
                is_qualified: sources.len() > 1 || source.alias.is_some(),
            }));
        }
        Ok(None)
    }

    /// The column's name in a source, and the source's name when it has no alias.
    fn in_source(
        &self,
        draft: &mut Draft,
        model: &Asset,
        code: &Template,
        source: &Source,
        depth: usize,
    ) -> Result<Option<(String, String)>> {
        let (graph, first) = (self.investigation.graph, &code.tokens[source.span.start]);
        if let Some(parent) = graph.parents(&model.id).into_iter().find(|parent| {
            refers_to(first, parent) || model.parents.len() == 1 && first.callee() == Some("var")
        }) {
            let own_name = parent
                .relation
                .as_ref()
                .map(|relation| self.investigation.dialect().quote_ident(relation.table()));
            let name = graph
                .feeds(&self.table.id, &parent.id)
                .then(|| self.export(draft, parent))
                .transpose()?;
            return Ok(name.map(|name| (name, own_name.unwrap_or_else(|| first.text.to_owned()))));
        }
        let open = if first.is("(") {
            Some(source.span.start)
        } else {
            first.name().and_then(|name| code.cte(name))
        };
        // Edits move the tokens, but never change the order of the selects.
        let Some(branch) =
            code.selects().iter().position(|select| open.is_some() && select.open == open)
        else {
            return Ok(None);
        };
        let name = self.output_of_query(draft, model, Some(branch), depth + 1)?;
        Ok(name.map(|name| (name, first.text.to_owned())))
    }

    /// Has every branch of a query list the column. `branch` is one of them, or `None` for the model's own query.
    fn output_of_query(
        &self,
        draft: &mut Draft,
        model: &Asset,
        branch: Option<usize>,
        depth: usize,
    ) -> Result<Option<String>> {
        let selects = Template::new(&draft.code(model)?).selects();
        let open = branch.and_then(|branch| selects[branch].open);
        let mut names = Vec::new();
        for (index, _) in selects.iter().enumerate().filter(|(_, select)| select.open == open) {
            let found = self.provide_within(draft, model, index, depth)?;
            names.push(found.map(|found| self.list(draft, model, index, &found)).transpose()?);
        }
        match names.iter().flatten().count() {
            0 => Ok(None),
            count if count == names.len() => Ok(names.swap_remove(0)),
            _ => Err(self.out_of_reach(model)),
        }
    }

    fn list(
        &self,
        draft: &mut Draft,
        model: &Asset,
        select: usize,
        found: &InScope,
    ) -> Result<String> {
        draft.edit(model, |editor| {
            let code = editor.code;
            let select = code.selects().swap_remove(select);
            if let Some(name) = select.items.iter().find_map(|item| listed_as(code, item, found)) {
                return Ok(name);
            }
            let is_distinct = code.is(select.span.start + 1, "distinct") && select.collapses_rows;
            let last = select
                .items
                .last()
                .filter(|_| !is_distinct)
                .ok_or_else(|| self.out_of_reach(model))?;
            let name = match has_output(code, &select, &found.name) {
                true => self.investigation.dialect().quote_ident(&format!(
                    "{}_{}",
                    self.table.relation.iter().map(|r| r.table()).collect::<String>(),
                    self.column
                )),
                false => found.name.clone(),
            };
            let value =
                if select.collapses_rows { format!("max({})", found.sql()) } else { found.sql() };
            let needs_alias = select.collapses_rows || name != found.name;
            editor.append_item(
                &last.span,
                &if needs_alias { format!("{value} as {name}") } else { value },
            );
            Ok(name)
        })
    }

    fn out_of_reach(&self, model: &Asset) -> countersign_base::Error {
        cannot_edit(
            model,
            &format!("{} of {} cannot be carried through it", self.column, self.table.name),
        )
    }
}

/// The name under which the item passes the column on.
fn listed_as(code: &Template, item: &Item, found: &InScope) -> Option<String> {
    let plain = |text: &str| text.replace(['"', ' '], "").to_lowercase();
    let value = plain(code.slice(&item.value));
    if value == "*" || value == plain(&format!("{}.*", found.qualifier)) {
        return Some(found.name.clone());
    }
    let is_it =
        |column: &String| value == plain(column) || value == plain(&format!("max({column})"));
    let name = item.name.filter(|_| [found.name.clone(), found.qualified()].iter().any(is_it))?;
    Some(code.tokens[name].text.to_owned())
}

fn has_output(code: &Template, select: &Select, name: &str) -> bool {
    select
        .items
        .iter()
        .filter_map(|item| item.name)
        .any(|own| code.tokens[own].text.eq_ignore_ascii_case(name))
}
