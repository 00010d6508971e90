//! Has an incremental model load late rows.

use countersign_base::{Result, words};
use countersign_graph::Asset;
use countersign_sql::template::Template;

use super::{
    columns::{InScope, Wanted},
    draft::{Draft, cannot_edit},
    filters::{
        Filter, UNWRITTEN, compiled_watermark, filters, open_macros, widen_guards, write_out,
    },
    groups::Entity,
    jinja::configure,
    merge::{appends, batch_strategy, replaces_by},
};
use crate::{Investigation, diagnose::WatermarkColumns};

const LOOKBACK_DAYS: u32 = 3;

/// What the new filter compares a row's stamp with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WatermarkKind {
    /// The newest stamp in the model, which gains the column if it lacks it.
    WriteMarker,
    /// The newest event in the model. No row is loaded before its event, so this is early enough.
    Event,
}

impl<'a> Investigation<'a> {
    /// Filters by when rows arrived or changed, in place of when they happened.
    pub(super) async fn filter_by_stamp(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        stamps: &WatermarkColumns<'a>,
        mark: WatermarkKind,
        entity: Option<&Entity<'a>>,
    ) -> Result<()> {
        let wanted: Vec<_> = stamps
            .columns
            .iter()
            .map(|column| Wanted { investigation: self, table: stamps.table, column })
            .collect();
        let (select, picks_keys) = self.find_filter(draft, model, wanted[0]).await?;
        // Without a key to merge on, no row may be read twice.
        let (row_key, mut tests) = (self.row_key(model).await?, Vec::new());
        let only_appends = mark == WatermarkKind::WriteMarker
            && entity.is_none()
            && appends(model)
            && row_key.as_ref().is_some_and(|key| !self.will_hold(model, key));
        let (operator, days) = if only_appends { (">", 0) } else { (">=", LOOKBACK_DAYS) };
        for stamp in &wanted {
            let found = in_scope(draft, model, select, *stamp)?;
            let newest = match mark {
                WatermarkKind::WriteMarker => stamp.export(draft, model)?,
                WatermarkKind::Event => self.dialect().quote_ident(
                    &self
                        .event_column(model)
                        .ok_or_else(|| cannot_edit(model, "it has no time column"))?,
                ),
            };
            let since = self.dialect().days_before(&format!("max({newest})"), days);
            tests.push((found, format!("{operator} (select {since} from {{{{ this }}}})")));
        }
        let is_new = |name: fn(&InScope) -> String| {
            let tests: Vec<_> =
                tests.iter().map(|(found, test)| format!("{} {test}", name(found))).collect();
            if tests.len() == 1 {
                tests.concat()
            } else {
                format!("(\n\t{}\n)", tests.join("\n\tor "))
            }
        };
        let is_by_row = batch_strategy(model).is_none();
        let entity =
            entity.cloned().or_else(|| self.entity_of_totals(model).filter(|_| row_key.is_none()));
        let is_reloaded = picks_keys || entity.is_some();
        let key = row_key.or_else(|| self.keys(model).next().filter(|_| is_reloaded).cloned());
        let (source, unqualified) = (&tests[0].0.source, is_new(|found| found.name.clone()));
        let condition = match key {
            _ if only_appends => is_new(InScope::sql),
            _ if picks_keys && !replaces_by(model).is_empty() && is_by_row => is_new(InScope::sql),
            Some(key) if is_by_row && (is_reloaded || !self.replaces_groups(model).await?) => {
                self.merge(draft, model, &key).await?;
                match entity.filter(|_| !picks_keys) {
                    Some(entity) => {
                        self.whole_entities(draft, model, select, &entity, (source, &unqualified))?
                    }
                    None => is_new(InScope::sql),
                }
            }
            _ => self.whole_periods(draft, model, select, (source, &unqualified)).await?,
        };
        drop_predicates(draft, model)?;
        let columns = words::list(&stamps.columns);
        replace_filter(
            draft,
            model,
            select,
            &condition,
            &format!("By {columns}, so that late rows load too."),
        )?;
        let overlap =
            if only_appends { String::new() } else { format!(" looks back {LOOKBACK_DAYS} days,") };
        draft.steps.push(format!(
            "{} finds new rows by {columns},{overlap} and copes with an empty table.",
            model.name
        ));
        Ok(())
    }

    /// For rows that show no sign of being late: loads every key that the model lacks.
    pub(super) async fn filter_by_absence(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
        key: &[String],
    ) -> Result<()> {
        if let Some(strategy) = batch_strategy(model) {
            let why =
                format!("its `{strategy}` strategy needs whole partitions, and not single rows");
            return Err(cannot_edit(model, &why));
        }
        let origin = self.graph.stored_origins(model, key).into_iter().next();
        let (table, theirs) = origin.ok_or_else(|| {
            cannot_edit(model, "its key is computed, and nothing upstream says when a row arrived")
        })?;
        if self.has_nulls(table, &theirs).await? {
            return Err(cannot_edit(
                model,
                "its key has nulls, and nothing upstream says when a row arrived",
            ));
        }
        let wanted: Vec<_> =
            theirs.iter().map(|column| Wanted { investigation: self, table, column }).collect();
        let (select, _) = self.find_filter(draft, model, wanted[0]).await?;
        let found = wanted
            .iter()
            .map(|column| in_scope(draft, model, select, *column))
            .collect::<Result<Vec<_>>>()?;
        let join = |part: &dyn Fn(&InScope, String) -> String, separator: &str| {
            let parts = found
                .iter()
                .zip(key)
                .map(|(found, own)| part(found, self.dialect().quote_ident(own)));
            parts.collect::<Vec<_>>().join(separator)
        };
        // Any other filter is about to go, and then its rows are read in every run.
        if filters(&Template::new(&draft.code(model)?)).len() > 1 {
            self.merge(draft, model, key).await?;
        }
        let condition = if replaces_by(model).is_empty() {
            let matches =
                join(&|found, own| format!("loaded.{own} = {}", found.qualified()), " and ");
            format!("not exists (select 1 from {{{{ this }}}} as loaded where {matches})")
        } else {
            // The old filter stays, as it brings updates. PostgreSQL plans `or not exists` badly.
            let old = self.old_condition(draft, model, select).await?;
            let keys = format!(
                "select {} from {} as {}",
                join(&|found, _| found.name.clone(), ", "),
                found[0].source,
                found[0].qualifier
            );
            let (except, loaded) = (self.dialect().except(), self.dialect().list(key));
            let missing = format!("({keys} {except} select {loaded} from {{{{ this }}}})");
            self.dialect().is_among(
                &Vec::from_iter(found.iter().map(InScope::sql)),
                &format!("\n\t{keys} where {old}\n\tunion all\n\t{missing}\n"),
            )
        };
        replace_filter(
            draft,
            model,
            select,
            &condition,
            "Every row that is missing, however late it is.",
        )?;
        draft.steps.push(format!(
            "{} loads every {} that it lacks, however late.",
            model.name,
            words::list(key)
        ));
        draft.cautions.push(format!(
            "Each run of {} compares all its keys, since no column says when a row became ready.",
            model.name
        ));
        Ok(())
    }

    async fn old_condition(
        &self,
        draft: &Draft<'_>,
        model: &Asset,
        select: usize,
    ) -> Result<String> {
        let text = draft.code(model)?;
        let code = Template::new(&text);
        let old = Vec::from_iter(
            filter_of(&code, model, select)?.conditions.iter().map(|it| code.slice(it)),
        )
        .join(" and ");
        if !old.contains(UNWRITTEN) {
            return Ok(old);
        }
        let (full, next) = self.compiler()?.compile_both(&[], &[model], self.job).await?;
        let table = model.relation.as_ref().map_or("", |it| it.table());
        compiled_watermark(&full[&model.id].sql, &next[&model.id].sql, table)
            .ok_or_else(|| no_filter(model))
    }

    /// For rows that change without a sign of it: every run reads them all, and replaces its own by key.
    pub(super) async fn read_everything(
        &self,
        draft: &mut Draft<'_>,
        model: &'a Asset,
    ) -> Result<()> {
        let key = self
            .keys(model)
            .next()
            .ok_or_else(|| cannot_edit(model, "it has no key to replace its rows by"))?;
        self.open_filters(draft, model).await?;
        if batch_strategy(model).is_some()
            || filters(&Template::new(&draft.code(model)?)).iter().any(|it| it.picks_keys)
        {
            return Err(no_filter(model));
        }
        draft.edit(model, |editor| {
            filters(editor.code).iter().for_each(|filter| filter.remove(editor));
            Ok(())
        })?;
        self.merge(draft, model, key).await?;
        drop_predicates(draft, model)?;
        draft.steps.push(format!(
            "{} reads all its sources in each run, and keeps the rows that they no longer have.",
            model.name
        ));
        draft.cautions.push(format!("Each run of {} costs as much as a full build, since no column says when a row changed.", model.name));
        Ok(())
    }

    /// Whether the model's filter goes by the stamp already.
    pub(super) fn follows_stamp(
        &self,
        draft: &Draft,
        model: &Asset,
        stamps: &WatermarkColumns<'a>,
    ) -> Result<bool> {
        let wanted =
            Wanted { investigation: self, table: stamps.table, column: &stamps.columns[0] };
        let names: Vec<_> = self
            .graph
            .parents(&model.id)
            .into_iter()
            .filter_map(|parent| wanted.carried_by(parent))
            .collect();
        let text = draft.code(model)?;
        let code = Template::new(&text);
        let is_stamp =
            |at: usize| names.iter().any(|name| code.tokens[at].text.eq_ignore_ascii_case(name));
        let filters = filters(&code);
        Ok(!filters.is_empty()
            && filters.iter().all(|f| f.conditions.iter().any(|c| code.top_level(c).any(is_stamp))))
    }

    /// The filtered select that reads the wanted column's table, and whether it only picks keys.
    async fn find_filter(
        &self,
        draft: &mut Draft<'_>,
        model: &Asset,
        wanted: Wanted<'_>,
    ) -> Result<(usize, bool)> {
        self.open_filters(draft, model).await?;
        let text = draft.code(model)?;
        let code = Template::new(&text);
        let (selects, mut filters) = (code.selects(), filters(&code));
        filters.sort_by_key(|filter| (!filter.picks_keys, selects[filter.select].collapses_rows));
        for filter in filters {
            if wanted.provide(draft, model, filter.select)?.is_some() {
                return Ok((filter.select, filter.picks_keys));
            }
        }
        Err(no_filter(model))
    }

    /// Has each filter stand in the model's own text, as a whole condition under a guard.
    async fn open_filters(&self, draft: &mut Draft<'_>, model: &Asset) -> Result<()> {
        if model
            .dbt
            .as_ref()
            .is_some_and(|dbt| dbt.incremental_strategy.as_deref() == Some("microbatch"))
        {
            return Err(cannot_edit(
                model,
                "dbt filters its batches by event time. Raise its `lookback`, or rerun the days with --event-time-start",
            ));
        }
        let mut macros = String::new();
        for path in model.dbt.iter().flat_map(|dbt| &dbt.macro_paths) {
            macros += &draft.text(path)?.unwrap_or_default();
        }
        draft.edit(model, |editor| {
            widen_guards(editor);
            open_macros(editor, |name| is_silent_in_full_builds(&macros, name));
            Ok(())
        })?;
        if filters(&Template::new(&draft.code(model)?)).is_empty() {
            let (full, next) = self.compiler()?.compile_both(&[], &[model], self.job).await?;
            draft.edit(model, |editor| {
                write_out(editor, &full[&model.id].sql, &next[&model.id].sql)
                    .ok_or_else(|| no_filter(model))
            })?;
        }
        Ok(())
    }
}

pub(super) fn in_scope(
    draft: &mut Draft,
    model: &Asset,
    select: usize,
    wanted: Wanted,
) -> Result<InScope> {
    wanted.provide(draft, model, select)?.ok_or_else(|| no_filter(model))
}

fn no_filter(model: &Asset) -> countersign_base::Error {
    cannot_edit(model, "the condition that limits its incremental runs could not be found")
}

fn filter_of(code: &Template, model: &Asset, select: usize) -> Result<Filter> {
    filters(code).into_iter().find(|filter| filter.select == select).ok_or_else(|| no_filter(model))
}

/// Any other filter would hold back what belongs to a late row, so it goes.
fn replace_filter(
    draft: &mut Draft,
    model: &Asset,
    select: usize,
    condition: &str,
    why: &str,
) -> Result<()> {
    let removed = draft.edit(model, |editor| {
        let ours = filter_of(editor.code, model, select)?;
        ours.replace(editor, condition, why);
        let others: Vec<_> = filters(editor.code)
            .into_iter()
            .filter(|other| other.select != select && !other.picks_keys)
            .collect();
        others.iter().for_each(|other| other.remove(editor));
        Ok(others.len())
    })?;
    if draft.code(model)?.contains(UNWRITTEN) {
        return Err(no_filter(model));
    }
    if removed > 0 {
        let filters = words::count(removed, "other filter");
        draft.cautions.push(format!(
            "{} loses {filters} that would hold late rows back, so its runs read more.",
            model.name
        ));
    }
    Ok(())
}

/// They keep a run from finding an old row to replace, so it would be added a second time.
fn drop_predicates(draft: &mut Draft, model: &Asset) -> Result<()> {
    if draft.code(model)?.contains("incremental_predicates") {
        draft.steps.push(format!(
            "{} loses its `incremental_predicates`, which hide old rows from its runs.",
            model.name
        ));
        draft.edit(model, |editor| {
            configure(editor, &[("incremental_predicates", Vec::new())]);
            Ok(())
        })?;
    }
    Ok(())
}

/// Whether all that the macro writes stands under `is_incremental()`.
fn is_silent_in_full_builds(macros: &str, name: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name);
    let body =
        macros.split_once(&format!("macro {name}(")).and_then(|(_, rest)| rest.split_once("%}"));
    let body = body.and_then(|(_, rest)| rest.split_once("endmacro")).map_or("", |(body, _)| body);
    let code = Template::new(body.trim_end_matches(['{', '%', '-', ' ']));
    let tags: Vec<_> = code.tokens.iter().filter_map(|it| it.tag()).collect();
    let opens = code
        .tokens
        .first()
        .is_some_and(|it| it.text.contains("is_incremental") && !it.text.contains("not "));
    opens && code.tokens.last().and_then(|it| it.tag()) == Some("endif") && !tags.contains(&"else")
}
