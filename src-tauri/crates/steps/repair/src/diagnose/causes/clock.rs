//! Times that have all moved by the same hours, as when a source changes its time zone.
//!
//! The load time is the witness: it stays right, so the wait between the two moves as well.

use countersign_base::{Result, words};
use countersign_detect::{CheckKind, table::TimeRole};
use countersign_sql::time::{self, DAY, HOUR};
use countersign_warehouses::TypeClass;

use super::{Candidate, Candidates, Diagnoser, shift::ask_owner};
use crate::{
    CauseKind,
    diagnose::{spread::wherever, survey::Survey},
};

/// Time zones differ by whole half hours.
const STEP: f64 = 1800.0;
const SLACK: f64 = 600.0;
const LEAST_ROWS: i64 = 15;
/// A backlog lands in one or two loads.
const LEAST_LOADS: i64 = 3;
const SHARE_ALIKE: f64 = 0.8;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn shifted_clocks(&mut self) -> Candidates<'a> {
        let mut found = Vec::new();
        for survey in self.surveys().await?.iter() {
            found.extend(self.shifted_clock(survey).await?);
            found.extend(self.misdated_rows(survey).await?);
        }
        Ok(found)
    }

    async fn shifted_clock(&mut self, survey: &Survey<'a>) -> Result<Option<Candidate<'a>>> {
        let (investigation, dialect, table, time) =
            (self.investigation, self.investigation.dialect(), survey.table, &survey.time);
        let is_load = |(role, name): &(TimeRole, String)| {
            *role == TimeRole::Load
                && *name != survey.time_column.name
                && investigation.column(table, name).is_some_and(|it| it.class != TypeClass::Date)
        };
        let Some((_, load)) =
            investigation.times(table).into_iter().find(is_load).filter(|_| !time.is_date)
        else {
            return Ok(None);
        };
        let (name, loaded) = (investigation.table(table), dialect.quote_ident(&load));
        let wait = format!("({} - {})", dialect.epoch(&loaded), dialect.epoch(&time.sql));
        let usual = investigation
            .row(&format!(
                "select min({wait}), {} from {name} where {}",
                dialect.median(&wait),
                self.stretch.earlier(time)
            ))
            .await?;
        let Some((least, middle)) = usual.number(0).zip(usual.number(1)) else { return Ok(None) };
        // The longest wait would be a straggler's.
        let most = 2.0 * middle - least;
        let since = dialect.instant(
            investigation.clock(table, &load),
            time::shifted(self.stretch.start, -DAY / 2),
        );
        for (is_ahead, is_odd) in [
            (true, format!("{wait} < {}", least - SLACK)),
            (false, format!("{wait} > {}", most + SLACK)),
        ] {
            let odd = format!("from {name} where {loaded} >= {since} and {is_odd}");
            let sql = format!(
                "select count(*), count(distinct {loaded}), min({wait}), {}, {} {odd}",
                dialect.median(&wait),
                dialect.epoch(&format!("min({loaded})"))
            );
            let row = investigation.row(&sql).await?;
            let moved = if is_ahead {
                row.number(2).map(|it| least - it)
            } else {
                row.number(3).map(|it| middle - it)
            };
            let seconds = (moved.unwrap_or_default() / STEP).round() * STEP;
            let is_plausible = (STEP..=26.0 * HOUR as f64).contains(&seconds.abs())
                && (is_ahead || row.count(1) >= LEAST_LOADS);
            let Some(onset) = time::from_epoch(row.integer(4))
                .filter(|_| is_plausible && row.count(0) >= LEAST_ROWS)
            else {
                continue;
            };
            let fits = format!("{wait} + {seconds} between {} and {}", least - SLACK, most + SLACK);
            if (investigation.count(&format!("select count(*) {odd} and {fits}")).await? as f64)
                < SHARE_ALIKE * row.count(0) as f64
            {
                continue;
            }
            let measures = ["count(*)".to_owned(), dialect.count_if(&format!("not ({is_odd})"))];
            let cube = investigation
                .cube(
                    &survey.rows(investigation, &self.stretch),
                    (survey.count, &survey.dimensions),
                    &measures,
                )
                .await?;
            let slices = cube.slices(1, Some(0));
            let slice: Vec<_> = cube.in_common(&slices);
            let within = slices
                .iter()
                .map(|it| investigation.within_slice(&cube, it))
                .reduce(|one, other| format!("{one} or {other}"));
            let shifted = format!(
                "({}) and {loaded} >= {} and {fits}",
                within.as_deref().unwrap_or("true"),
                dialect.instant(investigation.clock(table, &load), onset)
            );
            let rows = investigation
                .count(&format!("select count(*) from {name} where {shifted}"))
                .await?;

            let (column, by) = (&survey.time_column.name, words::duration(seconds.abs() as i64));
            let side = if is_ahead { "ahead" } else { "behind" };
            let summary = format!(
                "Since {}, {column} in {}{} runs {by} {side}, as if its time zone had changed.",
                words::when(onset),
                table.name,
                wherever(&slice)
            );
            self.note(
                table,
                format!(
                    "In {}, the wait from {column} to {load} has moved by {by} on {}.",
                    table.name,
                    words::count(rows, "row")
                ),
                Some(&sql),
                true,
            );
            self.show_rows(format!("select * from {name} where {shifted}"));
            let fixed = format!(
                "case when {shifted} then {} else {} end",
                dialect.plus_seconds(&time.sql, -seconds as i64),
                time.sql
            );
            let list =
                investigation.list_with(table, |it| (it.name == *column).then(|| fixed.clone()));
            let weight =
                self.weigh(table, format!("select {list} from {name}")).await?.unwrap_or_default();
            // Rows that only come later than they used to would be skipped, and not just the first few.
            let explains_skips = investigation
                .failing(CheckKind::Completeness)
                .iter()
                .any(|(_, signal)| signal.rows.is_some_and(|skipped| skipped * 3 <= rows));
            let cause = self.sliced_cause(CauseKind::ValueShift, table, Some(rows), summary, slice);
            return Ok(Some(Candidate {
                cause,
                fault: ask_owner(table),
                weight: weight.failing(explains_skips),
            }));
        }
        Ok(None)
    }
}
