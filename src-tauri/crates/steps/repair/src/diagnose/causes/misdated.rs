//! Rows that have arrived with a time that cannot be right, as after a change from seconds to milliseconds.
//!
//! They leave the same hole as rows that never came, so this is tested first.

use countersign_base::{Result, words};
use countersign_sql::time::{self, DAY};
use jiff::Timestamp;

use super::{Candidate, Diagnoser, shift::ask_owner};
use crate::{
    CauseKind,
    diagnose::survey::{ROWS, Survey},
};

const YEAR: i64 = 365 * DAY;
const LEAST_ROWS: f64 = 5.0;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn misdated_rows(
        &mut self,
        survey: &Survey<'a>,
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, table, (now, usual)) =
            (self.investigation, survey.table, survey.cube.total(ROWS, &[]));
        let missing = usual - now;
        if missing < LEAST_ROWS.max(2.0 * usual.sqrt()) {
            return Ok(None);
        }
        let [first, last] =
            [Timestamp::UNIX_EPOCH, investigation.now].map(|it| time::shifted(it, YEAR));
        let is_plausible =
            investigation.dialect().within(&survey.time.sql, survey.time.clock, first, last);
        let strays = format!(
            "from {} where not coalesce({is_plausible}, false)",
            investigation.table(table)
        );
        let sql = format!("select count(*) {strays}");
        let rows = investigation.count(&sql).await?;
        // More than can have arrived since are the table's way to say that it has no date.
        let [flagged, since] = [self.stretch.end, investigation.now]
            .map(|end| end.duration_since(self.stretch.start).as_secs_f64());
        if !(missing / 2.0..=1.5 * usual * (since / flagged).max(1.0)).contains(&(rows as f64)) {
            return Ok(None);
        }
        let summary = format!(
            "{} of {} have a {} that is missing, in 1970 or before, or over a year ahead, as if its unit or format had changed.",
            words::count(rows, "row"),
            table.name,
            survey.time_column.name
        );
        self.note(table, summary.clone(), Some(&sql), true);
        self.show_rows(format!("select * {strays}"));
        let (source, lost) = (self.source_of(table), missing.min(rows as f64));
        Ok(Some(Candidate {
            cause: self.flagged_cause(CauseKind::ValueShift, source, Some(rows), summary),
            fault: ask_owner(source),
            weight: self.estimate(-lost / usual, Some(-lost)),
        }))
    }
}
