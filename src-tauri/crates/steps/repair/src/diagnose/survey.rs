//! The flagged time of each source, beside its earlier weeks. Several causes read it.

use std::sync::Arc;

use countersign_base::Result;
use countersign_graph::{Asset, AssetKind};
use countersign_warehouses::{ColumnShape, TypeClass};

use super::Diagnoser;
use crate::{
    Investigation,
    explain::{Cube, Dimension, Rows, Stretch, Time},
    investigation::code_of,
};

const MAX_SOURCES: usize = 16;
const MAX_COLUMNS: usize = 24;
/// The place of the row count among a cube's measures.
pub(super) const ROWS: usize = 0;

pub(super) struct Survey<'a> {
    pub table: &'a Asset,
    pub time_column: ColumnShape,
    pub time: Time,
    /// How many rows all periods have.
    pub count: i64,
    pub dimensions: Vec<Dimension>,
    pub cube: Cube,
    /// The columns that can bear on the symptom.
    pub columns: Vec<Surveyed>,
}

/// A column, with the places of its measures.
pub(super) struct Surveyed {
    pub column: ColumnShape,
    pub filled: usize,
    /// Only an amount has one.
    pub sum: Option<usize>,
}

impl Survey<'_> {
    pub fn rows<'r>(&'r self, investigation: &Investigation, stretch: &'r Stretch) -> Rows<'r> {
        Rows { from: investigation.table(self.table), time: &self.time, filter: None, stretch }
    }

    /// How far its rows are from their usual number, as a signed share.
    pub fn change(&self) -> f64 {
        let (now, usual) = self.cube.total(ROWS, &[]);
        now / usual - 1.0
    }
}

impl<'a> Diagnoser<'_, 'a> {
    /// The tables upstream that dbt does not build. Where one holds its values as text or JSON, the
    /// staging models that give them types stand in for it.
    pub(super) fn entries(&self) -> Vec<&'a Asset> {
        let (investigation, upstream) = (self.investigation, self.tables_upstream());
        let mut sources = upstream.clone();
        sources.retain(|it| {
            matches!(it.kind, AssetKind::Source | AssetKind::Table)
                || it.parents.is_empty() && it.kind != AssetKind::Seed
        });
        sources.sort_by_key(|it| investigation.signals.iter().all(|signal| signal.asset != it.id));
        let typed = |source: &'a Asset| {
            let is_packed = investigation
                .columns(source)
                .iter()
                .any(|it| it.class == TypeClass::Other && self.inputs.has(source, &it.name));
            let gives_types = |model: &&Asset| {
                model.parents == [source.id.clone()]
                    && investigation.shape(model).is_some()
                    && !model.is_incremental()
                    && code_of(model).selects().iter().all(|it| !it.collapses_rows)
                    && (is_packed
                        || investigation.metric_time(model).is_some()
                            && investigation.metric_time(source).is_none())
            };
            let staging = Vec::from_iter(upstream.iter().copied().filter(gives_types));
            if staging.is_empty() { vec![source] } else { staging }
        };
        sources.into_iter().flat_map(typed).take(MAX_SOURCES).collect()
    }

    /// The source that one of [`Self::entries`] stands for, which may be itself.
    pub(super) fn source_of(&self, entry: &'a Asset) -> &'a Asset {
        match self.investigation.graph.parents(&entry.id)[..] {
            [source] if entry.kind == AssetKind::Model => source,
            _ => entry,
        }
    }

    /// Of the entries that have rows in earlier weeks.
    pub(super) async fn surveys(&mut self) -> Result<Arc<Vec<Survey<'a>>>> {
        if let Some(known) = &self.surveys {
            return Ok(known.clone());
        }
        let mut surveys = Vec::new();
        for table in self.entries() {
            surveys.extend(self.survey(table).await?.filter(|it| it.cube.has_past()));
        }
        Ok(self.surveys.insert(Arc::new(surveys)).clone())
    }

    async fn survey(&self, table: &'a Asset) -> Result<Option<Survey<'a>>> {
        let (investigation, dialect) = (self.investigation, self.investigation.dialect());
        let own = self.symptom.as_ref().filter(|it| it.number.table.id == table.id);
        let named = own.and_then(|it| investigation.column(table, it.number.metric.time.as_ref()?));
        let Some(time_column) = named
            .or_else(|| investigation.column(table, &investigation.event_column(table)?))
            .cloned()
        else {
            return Ok(None);
        };
        let time = Time::of(dialect, &time_column);
        let (mut measures, mut columns) = (vec!["count(*)".to_owned()], Vec::new());
        let inputs =
            investigation.columns(table).iter().filter(|it| self.inputs.has(table, &it.name));
        for column in inputs.take(MAX_COLUMNS) {
            let (name, filled) = (dialect.quote_ident(&column.name), measures.len());
            measures.push(format!("count({name})"));
            let sum = is_an_amount(investigation, table, column).then(|| {
                measures.push(format!("sum({name} * 1e0)"));
                filled + 1
            });
            columns.push(Surveyed { column: column.clone(), filled, sum });
        }
        let rows = Rows {
            from: investigation.table(table),
            time: &time,
            filter: None,
            stretch: &self.stretch,
        };
        let (count, mut dimensions) =
            investigation.dimensions(&rows, investigation.labelling_columns(table)).await?;
        // A cube has room for only so many, so those that the models read go first.
        dimensions.sort_by_key(|it| {
            (it.column.class != TypeClass::Text, !self.inputs.has(table, &it.column.name))
        });
        let cube = investigation.cube(&rows, (count, &dimensions), &measures).await?;
        Ok(Some(Survey { table, time_column, time, count, dimensions, cube, columns }))
    }
}

fn is_an_amount(investigation: &Investigation, table: &Asset, column: &ColumnShape) -> bool {
    let words = countersign_base::words::of_name(&column.name);
    let is_an_id = words.last().is_some_and(|last| {
        last.ends_with("id") && last != "paid"
            || ["key", "code", "number", "type"].contains(&last.as_str())
    });
    let is_a_key = investigation.keys(table).flatten().any(|name| *name == column.name);
    column.class == TypeClass::Number
        || column.class == TypeClass::Integer && !is_an_id && !is_a_key
}
