//! Totals of a table's rows, by period and by each combination of its few-valued columns.

use std::collections::{BTreeSet, HashMap};

use countersign_base::Result;
use countersign_graph::Asset;
use countersign_warehouses::{ColumnShape, Row, TypeClass};

use super::{Cell, Slice, Stretch, Time};
use crate::Investigation;

pub(crate) const BLANK: &str = "(blank)";
pub(crate) const WITHHELD: &str = "(withheld)";
const MAX_LABELS: i64 = 50;
const MAX_COLUMNS: usize = 8;
const MAX_CELLS: i64 = 20_000;
const MAX_LABEL_CHARS: usize = 60;
/// A value that fewer rows share on average says who a row is about, and not what kind it is.
const ROWS_FOR_EACH_LABEL: i64 = 3;

/// The rows to add up.
pub(crate) struct Rows<'r> {
    /// What follows `from`.
    pub from: String,
    pub time: &'r Time,
    pub filter: Option<String>,
    pub stretch: &'r Stretch,
}

pub(crate) struct Dimension {
    pub column: ColumnShape,
    /// How many values it has in these periods.
    pub values: i64,
    /// Its values may be shown.
    pub is_label: bool,
}

pub(crate) struct Cube {
    pub columns: Vec<ColumnShape>,
    /// For each column.
    pub labels: Vec<Vec<String>>,
    /// Each cell's labels, and its totals by measure and then by period.
    cells: Vec<(Vec<usize>, Vec<Vec<f64>>)>,
    pub sql: String,
}

impl Rows<'_> {
    pub fn clause(&self) -> String {
        let filter = self.filter.as_ref().map_or(String::new(), |it| format!(" and {it}"));
        format!("from {}\nwhere {}{filter}", self.from, self.stretch.any(self.time))
    }
}

impl Investigation<'_> {
    /// The columns that could set a slice apart: neither times, nor amounts, nor sensitive.
    pub(crate) fn labelling_columns(&self, table: &Asset) -> Vec<ColumnShape> {
        let is_fit = |column: &&ColumnShape| {
            matches!(column.class, TypeClass::Text | TypeClass::Boolean | TypeClass::Integer)
                && !self.keys(table).any(|key| key[..] == [column.name.clone()])
                && !(self.is_sensitive)(table, &column.name)
        };
        self.columns(table).iter().filter(is_fit).cloned().collect()
    }

    /// Those of the columns that vary and repeat, text before numbers and few values before many.
    pub(crate) async fn dimensions(
        &self,
        rows: &Rows<'_>,
        columns: Vec<ColumnShape>,
    ) -> Result<(i64, Vec<Dimension>)> {
        let counts = columns.iter().map(|it| format!(", count(distinct {})", self.label(it)));
        let row = self
            .row(&format!("select count(*){}\n{}", String::from_iter(counts), rows.clause()))
            .await?;
        let dimension = |(column, place): (ColumnShape, usize)| {
            let values = row.count(place);
            (values > 1 && values * ROWS_FOR_EACH_LABEL <= row.count(0)).then_some(Dimension {
                column,
                values,
                is_label: values <= MAX_LABELS,
            })
        };
        let mut found: Vec<_> = columns.into_iter().zip(1..).filter_map(dimension).collect();
        found.sort_by_key(|it| (it.column.class != TypeClass::Text, it.values));
        Ok((row.count(0), found))
    }

    pub(crate) async fn cube(
        &self,
        rows: &Rows<'_>,
        (count, dimensions): (i64, &[Dimension]),
        measures: &[String],
    ) -> Result<Cube> {
        let mut cells = 1_i64;
        let fits = |it: &&Dimension| {
            cells = cells.saturating_mul(it.values);
            cells.min(count) <= MAX_CELLS
        };
        let columns = dimensions.iter().filter(|it| it.is_label).take(MAX_COLUMNS).take_while(fits);
        let columns: Vec<_> = columns.map(|it| it.column.clone()).collect();
        let mut list = vec![format!("{} as periods_back", rows.stretch.period(rows.time))];
        list.extend(columns.iter().map(|it| self.label(it)));
        let places = Vec::from_iter((1..=list.len()).map(|place| place.to_string())).join(", ");
        list.extend_from_slice(measures);
        let sql =
            format!("select\n    {}\n{}\ngroup by {places}", list.join(",\n    "), rows.clause());
        let found = self.rows(&sql).await?;
        Ok(Cube::of(columns, &found, measures.len(), rows.stretch.periods().count(), sql))
    }

    pub(crate) fn label(&self, column: &ColumnShape) -> String {
        format!("coalesce(nullif({}, ''), '{BLANK}')", column.as_text(self.dialect()))
    }

    /// The condition for a slice's rows.
    pub(crate) fn within_slice(&self, cube: &Cube, slice: &Slice) -> String {
        let part = |&(column, label): &(usize, usize)| {
            format!(
                "{} = {}",
                self.label(&cube.columns[column]),
                self.dialect().literal(&cube.labels[column][label])
            )
        };
        Vec::from_iter(slice.parts.iter().map(part)).join(" and ")
    }
}

impl Cube {
    fn of(
        columns: Vec<ColumnShape>,
        rows: &[Row],
        measures: usize,
        periods: usize,
        sql: String,
    ) -> Self {
        let value = |row: &'_ Row, place: usize| row.text(1 + place).unwrap_or(BLANK).to_owned();
        let text = |row: &'_ Row, place: usize| {
            Some(value(row, place))
                .filter(|it| is_impersonal(it))
                .unwrap_or_else(|| WITHHELD.to_owned())
        };
        // A few odd values are only withheld. A column that has many is about people.
        let is_shown = |place: &usize| {
            let values = BTreeSet::from_iter(rows.iter().map(|row| value(row, *place)));
            values.iter().filter(|it| !is_impersonal(it)).count() * 3 <= values.len()
        };
        let shown: Vec<usize> = (0..columns.len()).filter(is_shown).collect();
        let labels_of = |place: &usize| {
            Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| text(row, *place))))
        };
        let labels: Vec<Vec<String>> = shown.iter().map(labels_of).collect();
        let mut cells: HashMap<Vec<usize>, Vec<Vec<f64>>> = HashMap::new();
        for row in rows {
            let Some(period) = usize::try_from(row.count(0)).ok().filter(|it| *it < periods) else {
                continue;
            };
            let own = shown
                .iter()
                .zip(&labels)
                .map(|(place, all)| all.partition_point(|it| *it < text(row, *place)));
            let totals =
                cells.entry(own.collect()).or_insert_with(|| vec![vec![0.0; periods]; measures]);
            for (measure, by_period) in totals.iter_mut().enumerate() {
                by_period[period] += row.number(1 + columns.len() + measure).unwrap_or_default();
            }
        }
        // An earlier period without any row says nothing of what is usual.
        let has_rows =
            |period: usize| period == 0 || rows.iter().any(|row| row.count(0) == period as i64);
        let kept: Vec<usize> = (0..periods).filter(|period| has_rows(*period)).collect();
        let mut cells = Vec::from_iter(cells);
        cells
            .iter_mut()
            .flat_map(|(_, totals)| totals)
            .for_each(|all| *all = kept.iter().map(|at| all[*at]).collect());
        cells.sort_by(|a, b| a.0.cmp(&b.0));
        Self {
            columns: shown.iter().map(|place| columns[*place].clone()).collect(),
            labels,
            cells,
            sql,
        }
    }

    /// The slices that hold the change of one measure, or of its ratio to another.
    pub fn slices(&self, top: usize, bottom: Option<usize>) -> Vec<Slice> {
        let cell = |(labels, totals): &(Vec<usize>, Vec<Vec<f64>>)| Cell {
            labels: labels.clone(),
            tops: totals[top].clone(),
            bottoms: bottom.map(|bottom| totals[bottom].clone()).unwrap_or_default(),
        };
        match self.has_past() {
            true => super::slices::slices(&Vec::from_iter(self.cells.iter().map(cell))),
            false => Vec::new(),
        }
    }

    pub fn has_past(&self) -> bool {
        self.cells.first().is_some_and(|(_, totals)| totals[0].len() > 1)
    }

    /// A measure over the cells with these labels: in the flagged time, and on average before.
    pub fn total(&self, measure: usize, parts: &[(usize, usize)]) -> (f64, f64) {
        let within =
            self.cells.iter().filter(|(labels, _)| parts.iter().all(|it| labels[it.0] == it.1));
        within.fold((0.0, 0.0), |(now, usual), (_, totals)| {
            let earlier = &totals[measure][1..];
            (
                now + totals[measure][0],
                usual + earlier.iter().sum::<f64>() / earlier.len().max(1) as f64,
            )
        })
    }

    /// What can be said of all the slices: each column with its labels, where every slice names that column.
    pub fn in_common(&self, slices: &[Slice]) -> Vec<(String, String)> {
        let is_shared = |part: &&(usize, usize)| {
            slices.iter().all(|it| it.parts.iter().any(|other| other.0 == part.0))
        };
        let parts =
            BTreeSet::from_iter(slices.iter().flat_map(|it| &it.parts).filter(is_shared).copied());
        self.named(&Vec::from_iter(parts))
    }

    /// Each column with its label.
    pub fn named(&self, parts: &[(usize, usize)]) -> Vec<(String, String)> {
        let name = |&(column, label): &(usize, usize)| {
            (self.columns[column].name.clone(), self.labels[column][label].clone())
        };
        parts.iter().map(name).collect()
    }
}

/// False for what may be an address, a phone or account number, or free text.
pub fn is_impersonal(label: &str) -> bool {
    let is_dotted =
        label.split('.').count() == 4 && label.split('.').all(|part| part.parse::<u8>().is_ok());
    let is_date = label.parse::<jiff::civil::Date>().is_ok();
    !label.contains('@')
        && !is_dotted
        && (is_date || label.chars().filter(char::is_ascii_digit).count() < 7)
        && label.chars().count() <= MAX_LABEL_CHARS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_of_personal_values_is_left_out_whole() {
        let column = |name: &str| ColumnShape::new(name.to_owned(), "text".to_owned());
        let row = |line: &str| Row(line.split(' ').map(|it| Some(it.to_owned())).collect());
        let rows = ["0 web none 3", "0 web a@b.test 4", "2 web none 5", "2 app none 1"].map(row);
        let cube = Cube::of(vec![column("channel"), column("note")], &rows, 1, 3, String::new());
        assert_eq!(cube.labels, [["app", "web"]]);
        assert_eq!(cube.total(0, &[(0, 1)]), (7.0, 5.0));
    }
}
