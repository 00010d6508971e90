//! A value that is new, where a filter or a CASE names the old ones.

use std::collections::BTreeSet;

use countersign_base::{Result, words};
use countersign_detect::table::TimeRole;
use countersign_graph::Asset;
use countersign_sql::{
    template::{Kind, Template},
    time::{self, DAY},
};
use countersign_warehouses::{ColumnShape, Row, TypeClass};

use super::{Candidate, Candidates, Diagnoser, Fault, Weight};
use crate::{
    CauseKind,
    diagnose::{
        inputs::Inputs,
        survey::{ROWS, Survey},
    },
    explain::{BLANK, WITHHELD, is_impersonal},
    overlay::is_sql_model,
};

const LEAST_ROWS: f64 = 5.0;
const MAX_READINGS: usize = 4;
const LOOKUP_ROWS: i64 = 10_000;
const LOOKUP_LABELS: usize = 20;

/// A value with its rows: the new ones, and the usual number.
type Counted = (String, (f64, f64));

/// Old values that some new ones may stand for, the best fit first.
type Readings = Vec<(String, Weight)>;

/// New values, whose meaning only the business knows.
pub(crate) struct Unlisted<'a> {
    pub table: &'a Asset,
    pub column: String,
    pub values: Vec<String>,
    /// Each old value that they may stand for, the likeliest first, with what the number would then be.
    pub readings: Vec<(String, Option<f64>)>,
    /// What the number is now.
    pub value: Option<f64>,
    /// The models that may name the old values.
    pub models: Vec<&'a Asset>,
}

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn new_categories(&mut self) -> Candidates<'a> {
        let (investigation, mut found) = (self.investigation, Vec::new());
        let surveys = self.surveys().await?;
        for Survey { table, cube, .. } in surveys.iter() {
            for (place, column) in cube.columns.iter().enumerate() {
                let labels = cube.labels[place].iter().enumerate();
                let counted = Vec::from_iter(
                    labels.map(|(at, it)| (it.clone(), cube.total(ROWS, &[(place, at)]))),
                );
                found.extend(self.new_values(table, column, &counted, LEAST_ROWS).await?);
            }
        }
        // One row of a lookup table can bear on every fact that is joined to it.
        for table in self.entries() {
            let is_small = investigation
                .learned_states
                .get(&table.id)
                .is_some_and(|it| it.latest.rows <= LOOKUP_ROWS);
            if !is_small || surveys.iter().any(|it| it.table.id == table.id) {
                continue;
            }
            for column in investigation.columns(table) {
                let counted = self.values_by_age(table, column).await?;
                found.extend(self.new_values(table, column, &counted, 1.0).await?);
            }
        }
        Ok(found)
    }

    /// Empty unless the column may be shown, and the table says when its rows were written.
    async fn values_by_age(&self, table: &Asset, column: &ColumnShape) -> Result<Vec<Counted>> {
        let investigation = self.investigation;
        let is_label = column.class == TypeClass::Text
            && self.inputs.has(table, &column.name)
            && !(investigation.is_sensitive)(table, &column.name);
        let stamp =
            investigation.times(table).into_iter().find(|(role, _)| *role != TimeRole::Event);
        let Some((_, stamp)) = stamp.filter(|_| is_label) else { return Ok(Vec::new()) };
        let [start, end] =
            [-2 * DAY, 30 * DAY].map(|by| time::shifted(investigation.opened_at, by));
        let recent =
            investigation.dialect().count_if(&investigation.during(table, &stamp, start, end));
        let sql = format!(
            "select {}, {recent}, count(*) from {} group by 1",
            investigation.label(column),
            investigation.table(table)
        );
        let counted = |row: &Row| {
            let label = row.text(0).filter(|it| is_impersonal(it)).unwrap_or(WITHHELD);
            (label.to_owned(), (row.count(1) as f64, (row.count(2) - row.count(1)) as f64))
        };
        let rows = investigation.rows(&sql).await?;
        Ok(if rows.len() <= LOOKUP_LABELS {
            rows.iter().map(counted).collect()
        } else {
            Vec::new()
        })
    }

    async fn new_values(
        &mut self,
        table: &'a Asset,
        column: &ColumnShape,
        counted: &[Counted],
        least_rows: f64,
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, dialect) = (self.investigation, self.investigation.dialect());
        let (mut new, mut old): (Vec<_>, Vec<_>) = counted
            .iter()
            .filter(|(label, _)| ![BLANK, WITHHELD].contains(&label.as_str()))
            .map(|(label, rows)| (label, *rows))
            .partition(|(_, (_, usual))| *usual == 0.0);
        new.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let rows: f64 = new.iter().map(|(_, (now, _))| now).sum();
        let mut models = self.models_upstream();
        models
            .retain(|model| is_sql_model(model) && investigation.graph.feeds(&table.id, &model.id));
        if rows < least_rows || !self.inputs.has(table, &column.name) {
            return Ok(None);
        }
        let literals = self.literals_in(&models).await?;
        let is_listed = |label: &str| literals.contains(&label.trim().to_lowercase());
        let fails_a_check = Inputs::fail_a_check(investigation, table, &column.name);
        // A new country that nothing tests for is ordinary rows.
        if !old.iter().any(|(label, _)| is_listed(label)) && !fails_a_check {
            return Ok(None);
        }
        let is_one_of = |values: &[String]| {
            let list = Vec::from_iter(values.iter().map(|value| dialect.literal(value))).join(", ");
            format!("{} in ({list})", column.as_text(dialect))
        };
        let mut values = Vec::from_iter(new.iter().map(|(label, _)| (*label).clone()));
        let (mut fault, mut weight) = (None, Weight::default());
        let is_twin = |value: &String| {
            old.iter().any(|(label, _)| label.trim().eq_ignore_ascii_case(value.trim()))
        };
        if values.iter().all(is_twin)
            && let Some(respelled) = self.respelling(table, &column.name).await?
        {
            weight = self.weigh(table, respelled.fixed(investigation)).await?.unwrap_or_default();
            fault = Some(Fault::Respelled(respelled));
        } else {
            // The old value that has lost the most rows is the likeliest to have been renamed.
            old.sort_by(|a, b| (a.1.0 - a.1.1).total_cmp(&(b.1.0 - b.1.1)));
            let unlisted = old.iter().find(|(label, _)| !is_listed(label));
            let listed = old.iter().filter(|(label, _)| is_listed(label)).take(MAX_READINGS);
            let sets = [values[..1].to_vec(), values.clone()];
            let mut best: Option<(Vec<String>, Readings)> = None;
            for set in sets.into_iter().take(values.len()) {
                let mut readings = Vec::new();
                for (like, _) in listed.clone().chain(unlisted) {
                    let (name, like_sql) =
                        (dialect.quote_ident(&column.name), dialect.literal(like));
                    let like_sql = if column.class == TypeClass::Text {
                        like_sql
                    } else {
                        format!("cast({like_sql} as {})", column.data_type)
                    };
                    let read =
                        format!("case when {} then {like_sql} else {name} end", is_one_of(&set));
                    let list = investigation
                        .list_with(table, |it| (it.name == column.name).then(|| read.clone()));
                    let weight = self
                        .weigh(table, format!("select {list} from {}", investigation.table(table)))
                        .await?;
                    readings.push(((*like).clone(), weight.unwrap_or_default()));
                }
                readings.sort_by(|a, b| b.1.fit().total_cmp(&a.1.fit()));
                let fit =
                    |readings: &[(String, Weight)]| readings.first().map_or(0.0, |it| it.1.fit());
                if best.as_ref().is_none_or(|(_, known)| fit(&readings) > fit(known) + 0.05) {
                    best = Some((set, readings));
                }
            }
            if let Some((set, readings)) = best {
                (values, weight) = (set, readings.first().map(|it| it.1).unwrap_or_default());
                let readings = readings
                    .into_iter()
                    .filter(|(like, _)| is_listed(like))
                    .map(|(like, it)| (like, it.without))
                    .collect();
                let value = self.symptom.as_ref().map(|symptom| symptom.value);
                fault = Some(Fault::Unlisted(Unlisted {
                    table,
                    column: column.name.clone(),
                    values: values.clone(),
                    readings,
                    value,
                    models: models.clone(),
                }));
            }
        }
        let Some(fault) = fault else { return Ok(None) };
        let those = format!("from {} where {}", investigation.table(table), is_one_of(&values));
        let sql = format!("select count(*) {those}");
        let count = investigation.count(&sql).await?;
        let (named, known) = (
            words::list(&values),
            words::list(old.iter().map(|it| it.0).filter(|it| is_listed(it)).take(MAX_READINGS)),
        );
        let finding = format!(
            "{} in {} is {named} in {}, and never was in the earlier weeks.",
            column.name,
            table.name,
            words::count(count, "row")
        );
        self.note(table, finding, Some(&sql), true);
        self.show_rows(format!("select * {those}"));
        let place = self.first_to_name(&models, old.iter().map(|it| it.0.as_str())).await?;
        let tested = place.map_or(String::new(), |(model, test)| {
            format!(" {} knows only {known}: `{test}`.", model.name)
        });
        let summary = format!(
            "{} is {named} in {} of {}, which is new.{tested}",
            column.name,
            words::count(count, "row"),
            table.name
        );
        let slice = values.into_iter().map(|value| (column.name.clone(), value)).collect();
        let cause = self.sliced_cause(CauseKind::NewCategory, table, Some(count), summary, slice);
        Ok(Some(Candidate { cause, fault, weight: weight.failing(fails_a_check) }))
    }

    /// The strings and numbers in the models and in the metric, in lower case.
    async fn literals_in(&self, models: &[&'a Asset]) -> Result<BTreeSet<String>> {
        let mut texts = self.full_builds(models).await?;
        let metric = self.symptom.iter().map(|symptom| &symptom.number.metric);
        texts.extend(metric.flat_map(|it| [&it.value, &it.filter, &it.by]).flatten().cloned());
        let compared = |text: &String| {
            let code = Template::new(text);
            Vec::from_iter((0..code.tokens.len()).filter_map(|at| compared_literal(&code, at)))
        };
        Ok(texts.iter().flat_map(compared).collect())
    }

    /// The first model that compares something with one of the values, and that line of it.
    async fn first_to_name(
        &self,
        models: &[&'a Asset],
        values: impl Iterator<Item = &str>,
    ) -> Result<Option<(&'a Asset, String)>> {
        let values: BTreeSet<_> = values.map(|value| value.trim().to_lowercase()).collect();
        let line = |(model, sql): (&&'a Asset, String)| {
            let code = Template::new(&sql);
            let at = (0..code.tokens.len())
                .find(|at| compared_literal(&code, *at).is_some_and(|it| values.contains(&it)))?;
            let line = sql.lines().nth(sql[..code.tokens[at].start].matches('\n').count())?;
            Some((*model, line.trim().trim_end_matches(',').chars().take(160).collect()))
        };
        Ok(models.iter().zip(self.full_builds(models).await?).find_map(line))
    }
}

/// The literal at `at`, without its quotes and in lower case, if something is tested for being it.
pub(crate) fn compared_literal(code: &Template, at: usize) -> Option<String> {
    let token = code.tokens.get(at).filter(|token| token.kind == Kind::Literal)?;
    let list = (0..at).rfind(|before| code.tokens[*before].depth < token.depth);
    let is_listed = code.follows(at, "( ,") && list.is_some_and(|open| code.follows(open, "in"));
    (is_listed || code.follows(at, "= <> != when like ilike"))
        .then(|| token.text.trim_matches('\'').replace("''", "'").to_lowercase())
}
