//! Has a model read one row for each key of a table.

use countersign_base::{Result, words};
use countersign_graph::{Asset, AssetKind};
use countersign_sql::{Dialect, template::Template};

use super::{
    draft::{Draft, Editor, cannot_edit},
    jinja::refers_to,
};
use crate::{Investigation, diagnose::Duplicated, investigation::code_of};

/// The column that `dbt_utils.union_relations` adds.
const UNIONED_FROM: &str = "_dbt_source_relation";

impl<'a> Investigation<'a> {
    /// Edits the first models of the team's own that read the table, and gives them. `joiner` is
    /// the model whose join the copies fan out.
    pub(super) async fn deduplicate_readers(
        &self,
        draft: &mut Draft<'_>,
        copies: &Duplicated<'a>,
        joiner: Option<&'a Asset>,
    ) -> Result<Vec<&'a Asset>> {
        if joiner.is_none() && self.deduplicate_itself(draft, copies) {
            return Ok(vec![copies.table]);
        }
        let (mut open, mut readers) = (vec![copies.clone()], Vec::new());
        while let Some(copies) = open.pop() {
            let table = copies.table;
            for reader in self.graph.children(&table.id) {
                let joins_on_key = copies
                    .key
                    .iter()
                    .all(|column| self.join_inputs(reader, table).contains(column));
                let carried = copies.carried_to(reader);
                let has_key =
                    carried.as_ref().is_some_and(|it| self.keys(reader).any(|own| *own == it.key));
                // Another reader of a dimension may want all its versions.
                let wants_one = joiner.is_none_or(|model| self.graph.feeds(&reader.id, &model.id))
                    || joins_on_key
                    || has_key;
                let is_editable = reader.kind == AssetKind::Model
                    && reader.dbt.iter().all(|dbt| dbt.in_root_project);
                if reader.kind == AssetKind::Model
                    && (!wants_one || self.absorbs(reader, &copies).await?)
                {
                    continue;
                }
                if is_editable {
                    self.deduplicate(draft, reader, &copies).await?;
                    readers.push(reader);
                } else {
                    draft.cautions.push(format!(
                        "{} reads {} itself, and still sees the duplicates.",
                        reader.name, table.name
                    ));
                    open.extend(carried.filter(|_| reader.kind == AssetKind::Model));
                }
            }
        }
        Ok(readers)
    }

    /// Copies that show only once a staging model has unpacked them go at its end, if that is plain.
    fn deduplicate_itself(&self, draft: &mut Draft<'_>, copies: &Duplicated<'a>) -> bool {
        let model = copies.table;
        let columns = self.columns(model).iter().map(|it| it.name.clone()).collect();
        let query = Query { dialect: self.dialect(), copies, columns, keeps_nulls: false };
        let is_done = copies.key.len() > 1
            && !model.is_incremental()
            && draft.edit(model, |editor| Ok(query.put_last(editor).is_some())).unwrap_or(false);
        draft.steps.extend(is_done.then(|| {
            format!("{} keeps one row for each {}.", model.name, words::list(&copies.key))
        }));
        is_done
    }

    async fn deduplicate(
        &self,
        draft: &mut Draft<'_>,
        reader: &'a Asset,
        copies: &Duplicated<'a>,
    ) -> Result<()> {
        // Rows without a key are not copies of each other.
        let keeps_nulls =
            copies.key.len() == 1 && self.has_nulls(copies.table, &copies.key).await?;
        let columns = self.columns(copies.table).iter().map(|it| it.name.clone()).collect();
        let query = Query { dialect: self.dialect(), copies, columns, keeps_nulls };
        let is_only_parent = reader.parents.len() == 1;
        if !draft.edit(reader, |editor| Ok(query.put_into(editor, is_only_parent).is_some()))? {
            // The same key may come from each of several tables, and mean different things there.
            let origin = reader.column(UNIONED_FROM).map(|column| column.name.clone());
            let hidden =
                || cannot_edit(reader, &format!("it reads {} through a macro", copies.table.name));
            let mut own = copies
                .carried_to(reader)
                .filter(|_| is_only_parent || origin.is_some())
                .ok_or_else(hidden)?;
            own.key.splice(0..0, origin);
            let columns = self.columns(reader).iter().map(|it| it.name.clone()).collect();
            let query = Query {
                copies: &own,
                columns,
                keeps_nulls: keeps_nulls && own.key.len() == 1,
                ..query
            };
            draft.edit(reader, |editor| query.put_around(editor).ok_or_else(hidden))?;
        }
        let kept = match (copies.are_versions, copies.order.first()) {
            (true, Some(column)) => format!("the newest by {column}"),
            (_, Some(_)) => "the first to arrive".to_owned(),
            _ => "its duplicates are alike".to_owned(),
        };
        let (key, table) = (words::list(&copies.key), &copies.table.name);
        draft
            .steps
            .push(format!("{} keeps one row of {table} for each {key}: {kept}.", reader.name));
        Ok(())
    }

    /// Whether the model removes the duplicates already.
    pub(crate) async fn absorbs(&self, model: &Asset, copies: &Duplicated<'_>) -> Result<bool> {
        let code = code_of(model);
        let may = code.tokens.iter().any(|token| token.is("distinct row_number qualify group"));
        let carried = model.copies_of(&copies.table.id, &copies.key);
        match carried.filter(|_| may && self.shape(model).is_some() && model.parents.len() == 1) {
            Some(key) if !code.selects().iter().any(|select| select.collapses_rows) => {
                Ok(self.count(&self.duplicates_sql(&self.table(model), &key)).await? == 0)
            }
            _ => Ok(false),
        }
    }
}

impl<'a> Duplicated<'a> {
    /// The same copies, as a model that passes them on has them.
    fn carried_to(&self, reader: &'a Asset) -> Option<Self> {
        let key = reader.copies_of(&self.table.id, &self.key)?;
        let order = self
            .order
            .iter()
            .filter_map(|name| reader.copies_of(&self.table.id, std::slice::from_ref(name)));
        let order: Vec<_> = order.flatten().collect();
        (!self.are_versions || !order.is_empty()).then(|| Self {
            table: reader,
            key,
            order,
            ..self.clone()
        })
    }
}

struct Query<'q> {
    dialect: Dialect,
    copies: &'q Duplicated<'q>,
    columns: Vec<String>,
    keeps_nulls: bool,
}

impl Query<'_> {
    /// For a model whose whole query a macro writes.
    fn put_around(&self, editor: &mut Editor) -> Option<()> {
        let code = editor.code;
        let first = code
            .tokens
            .iter()
            .find(|token| token.callee() != Some("config") && token.tag() != Some("set"))?;
        let (end, body) =
            (code.text.trim_end().len(), self.bracketed("delivered", "", editor.step()));
        editor.insert(first.start, "with delivered as (\n\n");
        editor.insert(
            end,
            &format!("\n\n),\n\ndeduplicated as {body}\n\nselect * from deduplicated"),
        );
        Some(())
    }

    /// In place of a closing `select * from name`.
    fn put_last(&self, editor: &mut Editor) -> Option<()> {
        let (code, end) = (editor.code, editor.code.tokens.len());
        let start = end.checked_sub(4).filter(|at| code.follows(*at, ")"))?;
        let is_plain =
            ["select", "*", "from"].iter().zip(start..).all(|(word, at)| code.is(at, word));
        let name = code.name(end - 1).filter(|_| is_plain).map(|_| code.tokens[end - 1].text)?;
        editor.replace(&(start..end), &self.lines(name, editor.step()).join("\n"));
        Some(())
    }

    /// A model's only parent may also be named by a `var()`.
    fn put_into(&self, editor: &mut Editor, is_only_parent: bool) -> Option<()> {
        let (code, table) = (editor.code, self.copies.table);
        let mut sources: Vec<_> =
            code.selects().into_iter().flat_map(|select| select.sources).collect();
        sources.retain(|source| {
            let first = &code.tokens[source.span.start];
            refers_to(first, table) || is_only_parent && first.callee() == Some("var")
        });
        let reference = code.slice(&sources.first()?.span);
        let name = table.relation.as_ref()?.table();
        let cte = self.dialect.quote_ident(&format!("{name}_deduplicated").to_lowercase());
        let start = query_start(code).filter(|_| code.cte(&cte).is_none());
        let is_qualifier = |at: usize| {
            code.name(at).is_some_and(|word| word.eq_ignore_ascii_case(name))
                && code.is(at + 1, ".")
        };
        let needs_alias = start.is_none() || (0..code.tokens.len()).any(is_qualifier);
        for source in &sources {
            let indent = editor.indent(source.span.start);
            let mut read = match start {
                Some(_) => cte.clone(),
                None => self.bracketed(reference, indent, editor.step()),
            };
            if needs_alias && source.alias.is_none() {
                read += &format!(" as {}", self.dialect.quote_ident(name));
            }
            editor.replace(&source.span, &read);
        }
        let Some(start) = start else { return Some(()) };
        if code.is(start, "with") {
            let first = start + 1 + usize::from(code.is(start + 1, "recursive"));
            let indent = editor.indent(first.min(code.tokens.len() - 1));
            let body = self.bracketed(reference, indent, editor.step());
            let gap = &code.text[code.tokens[first - 1].end()..code.tokens.get(first)?.start];
            match gap.contains('\n') {
                true => editor
                    .insert(code.tokens[first - 1].end(), &format!("\n\n{indent}{cte} as {body},")),
                false => editor
                    .insert(code.tokens[first].start, &format!("{cte} as {body},\n\n{indent}")),
            }
        } else {
            let body = self.bracketed(reference, "", editor.step());
            editor.insert(code.tokens[start].start, &format!("with {cte} as {body}\n\n"));
        }
        Some(())
    }

    fn bracketed(&self, reference: &str, indent: &str, step: &str) -> String {
        let body = String::from_iter(
            self.lines(reference, step).iter().map(|line| format!("{indent}{step}{line}\n")),
        );
        format!("(\n{body}{indent})")
    }

    fn lines(&self, reference: &str, step: &str) -> Vec<String> {
        let (why, direction) = match self.copies.are_versions {
            true => ("A key can have several versions. Keep the newest.", " desc nulls last"),
            false => ("A row can be delivered more than once. Keep one copy.", ""),
        };
        let order = self.copies.order.iter();
        let order: Vec<_> =
            order.map(|column| self.dialect.quote_ident(column) + direction).collect();
        let lines = match self.dialect {
            Dialect::Postgres | Dialect::DuckDb => self.by_distinct_on(reference, &order, step),
            _ => self.by_row_number(reference, &order, step),
        };
        [vec![format!("-- {why}")], lines].concat()
    }

    fn by_distinct_on(&self, reference: &str, order: &[String], step: &str) -> Vec<String> {
        let key = self.dialect.list(&self.copies.key);
        let mut lines = vec![format!("select distinct on ({key}) *"), format!("from {reference}")];
        lines.extend(self.keeps_nulls.then(|| format!("where {key} is not null")));
        lines.push(format!("order by {}", [std::slice::from_ref(&key), order].concat().join(", ")));
        if self.keeps_nulls {
            lines = lines.into_iter().map(|line| format!("{step}{line}")).collect();
            lines.insert(0, "(".to_owned());
            lines.extend([
                ")".to_owned(),
                "union all".to_owned(),
                format!("select * from {reference} where {key} is null"),
            ]);
        }
        lines
    }

    fn by_row_number(&self, reference: &str, order: &[String], step: &str) -> Vec<String> {
        let key = self.dialect.list(&self.copies.key);
        let number = match order {
            [] => self.dialect.copy_number(&self.copies.key),
            _ => format!("row_number() over (partition by {key} order by {})", order.join(", ")),
        };
        let or_null = if self.keeps_nulls { format!(" or {key} is null") } else { String::new() };
        if self.dialect != Dialect::Trino {
            let qualify = format!("qualify {number} = 1{or_null}");
            return vec!["select *".to_owned(), format!("from {reference}"), qualify];
        }
        // It has no `qualify`, and no way to leave one column out of a star.
        vec![
            format!("select {}", self.dialect.list(&self.columns)),
            "from (".to_owned(),
            format!("{step}select *, {number} as copy_number"),
            format!("{step}from {reference}"),
            ") as numbered".to_owned(),
            format!("where copy_number = 1{or_null}"),
        ]
    }
}

/// The query's first keyword, unless Jinja decides what that is.
fn query_start(code: &Template) -> Option<usize> {
    let mut open_blocks = 0;
    for (index, token) in code.tokens.iter().enumerate() {
        match token.tag() {
            Some("if" | "for") => open_blocks += 1,
            Some("endif" | "endfor") => open_blocks -= 1,
            Some(_) => {}
            None if token.callee() == Some("config") => {}
            None => return (open_blocks == 0 && token.is("with select")).then_some(index),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use countersign_base::Relation;
    use countersign_graph::Tool;

    use super::{super::draft::edited, *};

    #[test]
    fn a_table_that_a_var_or_a_macro_names_is_read_once_a_key() {
        let table = Asset {
            relation: Some(Relation::new(["raw", "t"])),
            ..Asset::new("t", AssetKind::Source, Tool::Dbt, "t")
        };
        let (key, order) = (vec!["id".to_owned()], vec!["seen".to_owned()]);
        let copies = Duplicated {
            table: &table,
            key,
            order,
            are_versions: false,
            are_one_thing: true,
            differing: Vec::new(),
        };
        let query = Query {
            dialect: Dialect::Snowflake,
            copies: &copies,
            columns: Vec::new(),
            keeps_nulls: false,
        };
        let body = |from| {
            format!(
                "(\n    -- A row can be delivered more than once. Keep one copy.\n    select *\n    from {from}\n    \
                 qualify row_number() over (partition by \"id\" order by \"seen\") = 1\n)"
            )
        };
        assert_eq!(
            edited("select id from {{ var('t') }}\n", |editor| query.put_into(editor, true))
                .unwrap()
                .0,
            format!(
                "with \"t_deduplicated\" as {}\n\nselect id from \"t_deduplicated\"\n",
                body("{{ var('t') }}")
            )
        );
        assert_eq!(
            edited("with a as (select 1)\nselect * from a\n", |editor| query.put_last(editor))
                .unwrap()
                .0,
            "with a as (select 1)\n-- A row can be delivered more than once. Keep one copy.\nselect *\nfrom a\n\
             qualify row_number() over (partition by \"id\" order by \"seen\") = 1\n"
        );
        assert_eq!(
            edited("{{ config() }}\n{{ union_relations(all) }}\n", |editor| query
                .put_around(editor))
            .unwrap()
            .0,
            format!(
                "{{{{ config() }}}}\nwith delivered as (\n\n{{{{ union_relations(all) }}}}\n\n),\n\ndeduplicated as {}\n\nselect * from deduplicated\n",
                body("delivered")
            )
        );
    }
}
