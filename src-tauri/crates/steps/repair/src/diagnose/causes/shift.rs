//! The right rows with the wrong amounts, as after a change of units or of sign.

use countersign_base::{Result, words};
use countersign_graph::Asset;
use countersign_sql::time::{self, DAY};

use super::{Candidate, Candidates, Diagnoser, Fault, owner_of};
use crate::{
    CauseKind,
    diagnose::{
        inputs::Inputs,
        spread::wherever,
        survey::{Survey, Surveyed},
    },
};

/// Averages move by less than this with the mix of a day's rows.
const TELLING_FACTOR: f64 = 1.12;
const SHARE_OUT_OF_RANGE: f64 = 0.03;
const WORTH_SAYING: f64 = 0.1;
const LEAST_OUT_OF_RANGE: i64 = 5;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn shifted_values(&mut self) -> Candidates<'a> {
        let mut found = Vec::new();
        for survey in self.surveys().await?.iter() {
            for column in &survey.columns {
                found.extend(self.shifted_column(survey, column).await?);
            }
        }
        Ok(found)
    }

    async fn shifted_column(
        &mut self,
        survey: &Survey<'a>,
        surveyed: &Surveyed,
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, dialect, table, cube) =
            (self.investigation, self.investigation.dialect(), survey.table, &survey.cube);
        let Surveyed { column, filled, sum: Some(sum) } = surveyed else { return Ok(None) };
        let mut slices = cube.slices(*sum, Some(*filled));
        // An amount with few values is among the labels, and its slice of itself says nothing.
        slices.retain(|slice| {
            slice.parts.iter().all(|part| cube.columns[part.0].name != column.name)
        });
        let parts = if slices.is_empty() {
            vec![&[][..]]
        } else {
            slices.iter().map(|it| it.parts.as_slice()).collect()
        };
        let total = |measure: usize| {
            parts
                .iter()
                .map(|it| cube.total(measure, it))
                .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1))
        };
        let ((amount, usual_amount), (rows, usual_rows)) = (total(*sum), total(*filled));
        let (now, usual) = (amount / rows, usual_amount / usual_rows);
        let factor = now / usual;
        if !factor.is_finite() || !has_moved(factor) {
            return Ok(None);
        }
        let slice: Vec<_> = cube.in_common(&slices);
        let each = slices.iter().map(|it| investigation.within_slice(cube, it));
        let within = if slices.is_empty() {
            "true".to_owned()
        } else {
            format!("({})", Vec::from_iter(each).join(" or "))
        };

        let (name, value, time) =
            (investigation.table(table), dialect.quote_ident(&column.name), &survey.time);
        let (flagged, earlier) = (self.stretch.during(time, 0), self.stretch.earlier(time));
        let start = time::shifted(self.stretch.stored(time, 0)[0], -DAY);
        let since = format!("{} >= {}", time.sql, dialect.instant(time.clock, start));
        let median = |during: &str| {
            format!("(select {} from {name} where {within} and {during})", dialect.median(&value))
        };
        let bound =
            |function: &str| format!("(select {function}({value}) from {name} where {earlier})");
        let strays = format!(
            "from {name} where {within} and {since} and {value} not between {} and {}",
            bound("min"),
            bound("max")
        );
        let sql = format!(
            "select {} as median_flagged,\n    {} as median_earlier,\n    (select count(*) {strays}) as rows_out_of_range,\n    {} as share_below_zero",
            median(&flagged),
            median(&earlier),
            format_args!(
                "(select avg(case when {value} < 0 then 1e0 else 0 end) from {name} where {earlier})"
            )
        );
        let row = investigation.row(&sql).await?;
        let typical = row
            .number(0)
            .zip(row.number(1))
            .map(|(now, usual)| now / usual)
            .filter(|it| it.is_finite());
        let out_of_range = row.count(2);
        // One large order moves an average too, but not the rows around it.
        let is_typical =
            typical.is_some_and(|it| has_moved(it) && (it - 1.0) * (factor - 1.0) > 0.0);
        // Delays and balances lie around zero, where any small move is a large factor. A change of
        // units or of sign would scale the average and the median alike.
        let is_around_zero = row.number(3).is_some_and(|share| (0.25..0.75).contains(&share));
        let is_typical =
            is_typical && (!is_around_zero || typical.is_some_and(|it| !has_moved(it / factor)));
        let are_many =
            out_of_range >= LEAST_OUT_OF_RANGE && out_of_range as f64 >= rows * SHARE_OUT_OF_RANGE;
        if !is_typical && !are_many {
            return Ok(None);
        }
        let scaled =
            if factor.abs() < 1e-6 { usual.to_string() } else { format!("{value} / {factor:.9}") };
        let fixed = format!("case when {within} and {flagged} then {scaled} else {value} end");
        let list =
            investigation.list_with(table, |it| (it.name == column.name).then(|| fixed.clone()));
        let weight = self.weigh(table, format!("select {list} from {name}")).await?;
        let weight = weight
            .unwrap_or_else(|| self.estimate((now - usual) * rows / cube.total(*sum, &[]).1, None));
        let weight = weight.failing(Inputs::fail_a_check(investigation, table, &column.name));
        // Among many small slices, some move by chance.
        if !weight.fails_a_check && weight.share.is_none_or(|share| share.abs() < WORTH_SAYING) {
            return Ok(None);
        }
        let place = wherever(&slice);
        let finding = format!(
            "{} in {}{place} averages {} in the flagged time, and usually {}.",
            column.name,
            table.name,
            words::amount(now),
            words::amount(usual)
        );
        self.note(table, finding, Some(&sql), true);
        self.show_rows(match are_many {
            true => format!("select * {strays}"),
            false => format!("select * from {name} where {within} and {flagged}"),
        });
        let size = size_of(typical.filter(|_| is_typical).unwrap_or(factor));
        let summary = format!("The values of {} in {}{place} {size}.", column.name, table.name);
        let count = if out_of_range as f64 >= rows / 2.0 || !is_typical {
            out_of_range
        } else {
            rows as i64
        };
        Ok(Some(Candidate {
            cause: self.sliced_cause(CauseKind::ValueShift, table, Some(count), summary, slice),
            fault: ask_owner(table),
            weight,
        }))
    }
}

fn has_moved(factor: f64) -> bool {
    !(1.0 / TELLING_FACTOR..TELLING_FACTOR).contains(&factor)
}

fn size_of(factor: f64) -> String {
    match factor {
        ..0.0 => "have changed their sign".to_owned(),
        2.0.. => {
            format!("are about {} times as large as they used to be", words::amount(factor.round()))
        }
        1.0.. => format!("are {} higher than they used to be", words::percent(factor - 1.0)),
        _ => format!("are {} lower than they used to be", words::percent(1.0 - factor)),
    }
}

pub(super) fn ask_owner<'a>(table: &Asset) -> Fault<'a> {
    Fault::Elsewhere(vec![
        format!("Send the evidence to {}, and ask what changed.", owner_of(table)),
        "If the values are wrong, have them corrected there. A conversion in dbt would be a guess."
            .to_owned(),
        "If they are right, mark the change as the new normal.".to_owned(),
    ])
}
