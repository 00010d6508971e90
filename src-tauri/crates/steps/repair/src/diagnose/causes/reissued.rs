//! Rows that were sent again with one more value filled in, and that now count twice.

use countersign_base::{Result, words};
use countersign_detect::table::surplus_sql;

use super::{Candidate, Diagnoser, Fault, owner_of};
use crate::{
    CauseKind,
    diagnose::survey::{ROWS, Survey},
};

/// The share by which a table must have grown, and the least that the second copies must make of it.
const TELLING_SHARE: f64 = 0.05;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn reissued_rows(
        &mut self,
        survey: &Survey<'a>,
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, dialect, table) =
            (self.investigation, self.investigation.dialect(), survey.table);
        let content = self.content_of(table);
        if survey.change() < TELLING_SHARE {
            return Ok(None);
        }
        let (name, flagged) = (investigation.table(table), self.stretch.during(&survey.time, 0));
        let filled = String::from_iter(
            content.iter().map(|it| format!(", count({})", dialect.quote_ident(it))),
        );
        let counts = investigation
            .row(&format!("select count(*){filled} from {name} where {flagged}"))
            .await?;
        let is_optional = |at: &usize| (1..counts.count(0)).contains(&counts.count(at + 1));
        let (optional, rest): (Vec<_>, Vec<_>) = (0..content.len()).partition(is_optional);
        let [optional, rest] =
            [optional, rest].map(|some| Vec::from_iter(some.iter().map(|at| content[*at].clone())));
        if optional.is_empty() || rest.len() < 3 {
            return Ok(None);
        }
        let surplus = |during: &str| {
            format!("(select {} from {name} where {during})", surplus_sql(dialect, &rest))
        };
        let sql = format!(
            "select {} as flagged,\n    {} as earlier",
            surplus(&flagged),
            surplus(&self.stretch.earlier(&survey.time))
        );
        let (row, usual) = (investigation.row(&sql).await?, survey.cube.total(ROWS, &[]).1);
        let again = row.count(0) as f64;
        if again < TELLING_SHARE * usual || row.count(0) < 10 * row.count(1) {
            return Ok(None);
        }
        let rows = investigation.count(&investigation.duplicates_sql(&name, &rest)).await?;
        let mut filled = self.copies(table, rest.clone()).await?.differing;
        filled.retain(|it| optional.contains(it));
        if filled.is_empty() {
            return Ok(None);
        }
        let (filled, source) = (words::list(filled), self.source_of(table));
        let summary = format!(
            "{} arrived in {} a second time with another {filled}, and both versions count.",
            words::count(rows, "row"),
            source.name
        );
        self.note(table, summary.clone(), Some(&sql), true);
        let steps = vec![
            format!(
                "Ask {} whether the later row replaces the earlier. Only they can say.",
                owner_of(source)
            ),
            format!(
                "If it does, keep the newest version and take {filled} out of any key. Such an edit is rehearsed like any other."
            ),
        ];
        Ok(Some(Candidate {
            cause: self
                .duplicate_cause(CauseKind::DuplicateDelivery, table, &rest, rows, summary)
                .await?,
            fault: Fault::Elsewhere(steps),
            weight: self.estimate(again / usual, Some(again)),
        }))
    }
}
