//! Compares the rows of one model on the two sides.

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_repair::comparing::is_impersonal;
use countersign_warehouses::{Row, Warehouse};

use crate::{
    ColumnDiff, ColumnValues, DataDiff, Depth, DiffSample, Figures, ModelValues, SampledRow,
    TopValue,
    queries::{Field, Queries},
};

const HIDDEN: &str = "***";
/// With five figures each, these fit into one query on every warehouse.
const PROFILED_AT_ONCE: usize = 150;

pub(crate) struct Diffing<'a> {
    pub warehouse: &'a dyn Warehouse,
    pub queries: Queries,
    pub model: &'a Asset,
    /// What its code suggests, such as the columns that it groups by.
    pub likely_keys: Vec<Vec<String>>,
    /// In a table of one row, any column would pass for a key.
    pub has_several_rows: bool,
    /// The head's columns, without those that differ between any two builds.
    pub fields: Vec<Field<'a>>,
    pub depth: Depth,
}

/// One side of one column.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    pub figures: Figures,
    pub range: Option<[String; 2]>,
}

impl<'a> Diffing<'a> {
    /// `is_affected` tells the columns that the change can reach. The others are read only where
    /// the table has no key.
    pub async fn run(
        &self,
        is_affected: impl Fn(&Field) -> bool,
    ) -> Result<(DataDiff, ModelValues)> {
        let (shared, added): (Vec<Field>, Vec<_>) =
            self.fields.iter().partition(|it| it.old.is_some());
        let reached = Vec::from_iter(shared.iter().copied().filter(&is_affected));
        let (mut key, mut values, mut found) = (Vec::new(), Vec::new(), Row::default());
        for candidate in self.keys(&shared) {
            key = candidate;
            values = reached.clone();
            values.retain(|it| key.iter().all(|key| key.new != it.new));
            if !reached.is_empty() || shared.is_empty() {
                found = self.first(&self.queries.differences(&key, &values)).await?;
            }
            if found.count(2) == 0 {
                break;
            }
        }
        let is_keyed = found.count(2) == 0 && !key.is_empty();
        if !is_keyed && !shared.is_empty() && !reached.is_empty() {
            (key, values) = (shared, Vec::new());
            found = self.first(&self.queries.differences(&key, &values)).await?;
        }
        let mut diff = DataDiff {
            key: key.iter().filter(|_| is_keyed).map(|it| it.new.name.clone()).collect(),
            added: found.count(0),
            removed: found.count(1),
            changed: found.count(3),
            ..DataDiff::default()
        };
        let changes = |field: &Field| {
            values.iter().position(|it| it.new == field.new).map_or(0, |at| found.count(4 + at))
        };
        let has_other_rows = diff.added + diff.removed > 0;
        let moved = Vec::from_iter(
            reached.into_iter().filter(|it| has_other_rows || changes(it) > 0).chain(added),
        );

        let tallies = match !moved.is_empty() && (self.depth.values || !is_keyed) {
            true => {
                self.warehouse.query(&self.queries.tallies(&moved, self.depth.values)).await?.rows
            }
            false => Vec::new(),
        };
        let profiles = profiles(self.warehouse, &self.queries, &moved, self.depth.values).await?;
        let mut shown =
            ModelValues { asset: self.model.id.clone(), columns: Vec::new(), sample: None };
        for ((field, [before, after]), at) in moved.iter().zip(profiles).zip(0..) {
            let tallies = Vec::from_iter(tallies.iter().filter(|row| row.integer(0) == Some(at)));
            let differing = match (field.old, is_keyed) {
                (None, _) => 0,
                (_, true) => changes(field),
                (_, false) => tallies.first().map_or(0, |row| row.count(4)),
            };
            if field.old.is_some() && !is_keyed && differing == 0 {
                continue;
            }
            let name = field.new.name.clone();
            let top = tallies.iter().map(|row| TopValue {
                value: shown_value(field, row, 1, false),
                before: field.old.map_or(0, |_| row.count(2)),
                after: row.count(3),
            });
            let top = top.filter(|it| it.before + it.after > 0).collect();
            diff.columns.push(ColumnDiff {
                name: name.clone(),
                differing,
                before: field.old.map(|_| before.figures),
                after: after.figures,
            });
            if self.depth.values && !field.is_sensitive {
                shown.columns.push(ColumnValues {
                    name,
                    before: before.range,
                    after: after.range,
                    top,
                });
            }
        }
        if self.depth.samples && diff.rows_changed() > 0 {
            let values = Vec::from_iter(
                values.iter().copied().filter(|it| has_other_rows || changes(it) > 0),
            );
            shown.sample = Some(self.sample(&key, &values, is_keyed).await?);
        }
        Ok((diff, shown))
    }

    /// A declared key, or else the first column and then a likely key. The comparison itself shows whether each is one.
    fn keys(&self, shared: &[Field<'a>]) -> Vec<Vec<Field<'a>>> {
        let field = |name: &String| {
            shared.iter().copied().find(|it| it.new.name.eq_ignore_ascii_case(name))
        };
        let fields = |key: &Vec<String>| key.iter().map(field).collect::<Option<Vec<_>>>();
        if let Some(declared) = self.model.dbt.iter().flat_map(|dbt| &dbt.keys).find_map(fields) {
            return vec![declared];
        }
        let first = shared.iter().copied().take(self.has_several_rows.into()).collect();
        [first].into_iter().chain(self.likely_keys.iter().find_map(fields)).collect()
    }

    async fn sample(
        &self,
        key: &[Field<'a>],
        values: &[Field<'a>],
        is_keyed: bool,
    ) -> Result<DiffSample> {
        let rows = self.warehouse.query(&self.queries.sample(key, values)).await?.rows;
        let side = |row: &Row, side: usize| {
            let keys = key.iter().zip(2..).map(|(it, at)| shown_value(it, row, at, is_keyed));
            let values = values
                .iter()
                .zip((2 + key.len() + side..).step_by(2))
                .map(|(it, at)| shown_value(it, row, at, false));
            (row.count(side) >= row.count(1 - side)).then(|| keys.chain(values).collect())
        };
        Ok(DiffSample {
            columns: key.iter().chain(values).map(|it| it.new.name.clone()).collect(),
            rows: rows
                .iter()
                .map(|row| SampledRow { before: side(row, 0), after: side(row, 1) })
                .collect(),
        })
    }

    async fn first(&self, sql: &str) -> Result<Row> {
        Ok(self.warehouse.query(sql).await?.into_first())
    }
}

/// Each field, before and after.
pub(crate) async fn profiles(
    warehouse: &dyn Warehouse,
    queries: &Queries,
    fields: &[Field<'_>],
    with_ranges: bool,
) -> Result<Vec<[Profile; 2]>> {
    let mut profiles = Vec::new();
    for fields in fields.chunks(PROFILED_AT_ONCE) {
        let rows = warehouse.query(&queries.figures(fields, with_ranges)).await?.rows;
        let profile = |side: i64, at: usize| {
            let row = rows.iter().find(|row| row.count(0) == side)?;
            let figures = Figures {
                nulls: row.count(1) - row.count(at),
                distinct: row.count(at + 1),
                // The mean of one value is that value.
                mean: row.number(at + 2).filter(|_| row.count(at) > 1),
            };
            let range = row
                .text(at + 3)
                .zip(row.text(at + 4))
                .map(|(least, greatest)| [least, greatest].map(str::to_owned));
            Some(Profile { figures, range })
        };
        profiles.extend(
            (2..)
                .step_by(5)
                .take(fields.len())
                .map(|at| [0, 1].map(|side| profile(side, at).unwrap_or_default())),
        );
    }
    Ok(profiles)
}

/// No scan may have seen the column yet, so a text that looks personal is hidden too.
fn shown_value(field: &Field, row: &Row, at: usize, is_key: bool) -> Option<String> {
    let is_plain = |text: &str| {
        field.has_a_range() || if is_key { !text.contains('@') } else { is_impersonal(text) }
    };
    let is_hidden = field.is_sensitive || row.text(at).is_some_and(|text| !is_plain(text));
    if is_hidden { Some(HIDDEN) } else { row.text(at) }.map(str::to_owned)
}
