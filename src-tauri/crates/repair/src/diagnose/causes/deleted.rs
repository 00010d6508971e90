//! Rows that a source has deleted, within the span that it still holds, and that a model keeps.

use countersign_base::{Result, words};
use countersign_detect::table::deletions;

use super::{Candidate, Fault, Inquiry, skipped::Versions};
use crate::{CauseKind, Removal};

impl<'a> Inquiry<'_, 'a> {
    pub(super) async fn deleted_rows(
        &mut self,
        versions: &Versions<'a>,
        key: &[String],
    ) -> Result<Option<Candidate<'a>>> {
        let (case, dialect, Versions { model, table, with, .. }) =
            (self.case, self.case.dialect(), versions);
        // Without a time, nothing tells a deleted row from history.
        let Some(column) = case.event_column(model) else { return Ok(None) };
        let same = key.iter().map(|name| format!("made.{0} = held.{0}", dialect.spell(name)));
        let marked = format!(
            "{with}select held.*, case when made.{first} is null and held.{first} is not null then 1 else 0 end as is_gone\n\
             from {table} as held left join (select distinct {} from rebuilt) as made on {}",
            dialect.list(key),
            Vec::from_iter(same).join(" and "),
            first = dialect.spell(&key[0]),
        );
        let time = dialect.spell(&column);
        let dated = format!(
            "select {} as seconds, is_gone from (\n{marked}\n) as marked",
            dialect.epoch(&time)
        );
        let Some(found) = case.job.unless_cancelled(deletions(case.warehouse, &dated)).await?
        else {
            return Ok(None);
        };
        let from = dialect.instant(case.clock(model, &column), found.from);
        let rows_where = |condition: String| {
            format!(
                "select {} from (\n{marked}\n) as marked where {condition}",
                case.list_with(model, |_| None)
            )
        };
        let is_deleted = format!("is_gone = 1 and {time} >= {from}");
        let (at_fault, mended) = (
            rows_where(is_deleted.clone()),
            rows_where(format!("not coalesce({is_deleted}, false)")),
        );
        let rows = words::count(found.rows, "row");
        let summary = format!(
            "{} keeps {rows} that its source has deleted, and no run removes them.",
            model.name
        );
        self.note(model, summary.clone(), Some(&crate::compare::count_of(&at_fault)), true);
        self.show_rows(at_fault.clone());
        let mut cause =
            self.flagged_cause(CauseKind::IncrementalDrift, model, Some(found.rows), summary);
        self.count_spread(&mut cause, model, &at_fault).await?;
        let weight = self.weigh_drift(model, mended, found.rows).await?;
        let removal = Removal { asset: model.id.clone(), column, from, rows: found.rows };
        Ok(Some(Candidate { cause, fault: Fault::Kept(removal), weight }))
    }
}
