//! A load that did not come in its time, and whose rows have come with the next one.

use countersign_base::{Result, words};
use countersign_detect::table::TimeRole;
use countersign_sql::time;

use super::{Candidate, Diagnoser, Fault, Weight};
use crate::{
    CauseKind,
    diagnose::survey::{ROWS, Survey},
};

/// So much of what is missing must have come on top of the next load's own rows.
const MADE_UP: f64 = 0.7;
/// A smaller shortfall is within what the next load varies by.
const PLAIN_FALL: f64 = -0.5;

impl<'a> Diagnoser<'_, 'a> {
    /// Only a count by load time can show this. By any other time, late rows fill their own gap.
    pub(super) async fn caught_up(&mut self, survey: &Survey<'a>) -> Result<Option<Candidate<'a>>> {
        let (investigation, table) = (self.investigation, survey.table);
        if TimeRole::of(table, &survey.time_column.name) != TimeRole::Load
            || survey.change() > PLAIN_FALL
        {
            return Ok(None);
        }
        let (now, usual) = survey.cube.total(ROWS, &[]);
        let [start, end] = self.stretch.stored(&survey.time, 0);
        let own_share = time::DAY as f64 / end.duration_since(start).as_secs_f64();
        let next_day = investigation.dialect().within(
            &survey.time.sql,
            survey.time.clock,
            end,
            time::shifted(end, time::DAY),
        );
        let sql = format!(
            "select count(*) as rows_loaded_next\nfrom {}\nwhere {next_day}",
            investigation.table(table)
        );
        let next = investigation.row(&sql).await?.count(0);
        if (next as f64 - usual * own_share) < (usual - now) * MADE_UP {
            return Ok(None);
        }
        let finding =
            format!("The next day brought {} to {}.", words::count(next, "row"), table.name);
        self.note(table, finding, Some(&sql), true);
        let (late, source) = ((usual - now).round() as i64, self.source_of(table));
        let summary = format!(
            "A load into {} was late. About {} came with the next one, so none seem to be missing.",
            source.name,
            words::count(late, "row")
        );
        Ok(Some(Candidate {
            cause: self.sliced_cause(
                CauseKind::NoFaultFound,
                source,
                Some(late),
                summary,
                Vec::new(),
            ),
            fault: Fault::Elsewhere(vec![
                "If a late load does no harm here, close the incident.".to_owned(),
            ]),
            weight: Weight {
                is_harmless: true,
                ..self.estimate(survey.change(), Some(now - usual))
            },
        }))
    }
}
