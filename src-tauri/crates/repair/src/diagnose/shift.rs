//! The right rows with the wrong values: a change of units, or a column that has gone null.

use countersign_base::{Result, words};
use countersign_connectors::warehouse::TypeClass;
use countersign_detect::CheckKind;
use countersign_graph::Asset;
use countersign_sql::template::Template;

use super::{
    Fault, Found, Inquiry, owner_of,
    window::{Measured, Window, time_in_parent},
};
use crate::CauseKind;

/// A column explains a metric's change when its average moves by at least this part of it.
const EXPLAINS: f64 = 0.5;

impl<'a> Inquiry<'_, 'a> {
    pub(super) async fn value_shift(&mut self) -> Result<Found<'a>> {
        let case = self.case;
        for window in Window::all(case) {
            let value =
                window.metric.and_then(|metric| metric.value.as_deref()).unwrap_or_default();
            let names: Vec<_> =
                Template::new(value).tokens.iter().filter_map(|token| token.name()).collect();
            for name in names {
                if let Some(found) = self.trace_shift(&window, name).await? {
                    return Ok(Some(found));
                }
            }
        }
        let Some(&(table, signal)) = case.failing(CheckKind::Nulls).first() else {
            return Ok(None);
        };
        let nulls = format!(
            "from {}\nwhere {} is null",
            case.table(table),
            case.dialect().list(&signal.columns)
        );
        self.note(
            table,
            signal.summary.clone(),
            Some(&format!("select count(*) as null_rows\n{nulls}")),
            true,
        );
        let summary = format!(
            "{} of {} arrived without {}.",
            words::count(signal.rows.unwrap_or_default(), "row"),
            table.name,
            words::list(&signal.columns)
        );
        let mut cause = self.flagged_cause(CauseKind::ValueShift, table, signal.rows, summary);
        if cause.days.is_empty() {
            self.count_spread(&mut cause, table, &format!("select * {nulls}")).await?;
        }
        Ok(Some((cause, ask_owner(table))))
    }

    async fn trace_shift(&mut self, window: &Window<'_, 'a>, column: &str) -> Result<Found<'a>> {
        let case = self.case;
        let mut open = vec![(window.table, column.to_owned(), window.time.clone())];
        let mut least = window.change.abs().min(1.0) * EXPLAINS;
        let mut origin: Option<(&Asset, String, String, Measured)> = None;
        while let Some((table, column, time)) = open.pop() {
            let is_number = |class| matches!(class, TypeClass::Integer | TypeClass::Number);
            let Some(column) = case.column(table, &column).filter(|c| is_number(c.class)) else {
                continue;
            };
            let average = format!("avg({})", case.dialect().spell(&column.name));
            let filter = window.segment_filter(case, table);
            let found = window.measure(case, table, &time, &average, filter.as_deref()).await?;
            let is_shifted = found.now != 0.0 && found.change().abs() >= least;
            let finding = format!(
                "{} in {} averages {} in the flagged time, and usually {}.",
                column.name,
                table.name,
                words::amount(found.now),
                words::amount(found.usual)
            );
            self.note(table, finding, Some(&found.sql), is_shifted);
            if !is_shifted {
                continue;
            }
            if filter.is_some() {
                let whole = window.measure(case, table, &time, &average, None).await?;
                least = least.min(whole.change().abs() * EXPLAINS);
            }
            let with_time = |(parent, name): (&'a Asset, String)| {
                let copied =
                    time_in_parent(case, table, &time).filter(|found| found.0.id == parent.id);
                Some((
                    parent,
                    name,
                    copied.map(|found| found.1).or_else(|| case.event_column(parent))?,
                ))
            };
            open = case.inputs(table, &column.name).into_iter().filter_map(with_time).collect();
            origin = Some((table, column.name.clone(), time, found));
        }
        let Some((table, column, time, found)) = origin else { return Ok(None) };
        let rows = self.out_of_range(window, table, &column, &time).await?;
        let ratio = found.now / found.usual;
        let size = match ratio {
            2.0.. => format!("about {} times as large as", words::amount(ratio.round())),
            _ if ratio > 1.0 => format!("{} higher than", words::percent(ratio - 1.0)),
            _ => format!("{} lower than", words::percent(1.0 - ratio)),
        };
        let summary =
            format!("The values of {column} in {} are {size} they used to be.", table.name);
        Ok(Some((
            self.flagged_cause(CauseKind::ValueShift, table, rows, summary),
            ask_owner(table),
        )))
    }

    /// The rows whose value lies outside the range that the column had before the day of the fault.
    async fn out_of_range(
        &mut self,
        window: &Window<'_, 'a>,
        table: &Asset,
        column: &str,
        time: &str,
    ) -> Result<Option<i64>> {
        use countersign_sql::time::{DAY, shifted};
        let (case, name) = (self.case, self.case.table(table));
        let since = case.dialect().instant(case.clock(table, time), shifted(window.start, -DAY));
        let [value, time] = [column, time].map(|column| case.dialect().spell(column));
        let sql = format!(
            "select count(*) as rows_out_of_range\nfrom {name}, (\n    select min({value}) as lowest, \
             max({value}) as highest from {name} where {time} < {since}\n) as earlier\n\
             where {time} >= {since} and {value} not between earlier.lowest and earlier.highest"
        );
        let rows = case.count(&sql).await?;
        let finding = format!(
            "In {}, {column} is outside its earlier range in {}.",
            table.name,
            words::count(rows, "row")
        );
        self.note(table, finding, Some(&sql), rows > 0);
        Ok(Some(rows).filter(|rows| *rows > 0))
    }
}

fn ask_owner<'a>(table: &Asset) -> Fault<'a> {
    Fault::Elsewhere(vec![
        format!("Send the evidence to {}, and ask what changed.", owner_of(table)),
        "If the values are wrong, have them corrected there. A conversion in dbt would be a guess."
            .to_owned(),
        "If they are right, mark the change as the new normal.".to_owned(),
    ])
}
