//! Rows that a source has deleted, within the span that it still holds, and that a model keeps.

use countersign_base::{Result, words};
use countersign_detect::table::deletions;

use super::{Candidate, Diagnoser, Fault, skipped::Versions};
use crate::{CauseKind, Removal};

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn deleted_rows(
        &mut self,
        versions: &Versions<'a>,
        key: &[String],
    ) -> Result<Option<Candidate<'a>>> {
        let (investigation, dialect, Versions { model, table, with, .. }) =
            (self.investigation, self.investigation.dialect(), versions);
        // Without a time, nothing tells a deleted row from history.
        let Some(column) = investigation.event_column(model) else { return Ok(None) };
        // A join can stop matching, so a model that has one is held against its key's own tables.
        let keys_of = |(rows, key): (String, &[String])| {
            format!("select {} as countersign_key from {rows}", investigation.key_text(key))
        };
        let origins = investigation.graph.stored_origins(model, key);
        let made = match model.parents.len() > 1 && !origins.is_empty() {
            true => Vec::from_iter(
                origins.iter().map(|(it, key)| keys_of((investigation.table(it), key))),
            )
            .join(" union all "),
            false => keys_of(("rebuilt".to_owned(), key)),
        };
        let marked = format!(
            "{with}select held.*, case when made.countersign_key is null and held.countersign_key is not null then 1 else 0 end as is_gone\n\
             from (select *, {} as countersign_key from {table}) as held\n\
             left join (select distinct countersign_key from ({made}) as made_keys) as made on made.countersign_key = held.countersign_key",
            investigation.key_text(key)
        );
        let time = dialect.quote_ident(&column);
        let dated = format!(
            "select {} as seconds, is_gone from (\n{marked}\n) as marked",
            dialect.epoch(&time)
        );
        let Some(found) =
            investigation.job.unless_cancelled(deletions(investigation.warehouse, &dated)).await?
        else {
            return Ok(None);
        };
        let from = dialect.instant(investigation.clock(model, &column), found.from);
        let rows_where = |condition: String| {
            format!(
                "select {} from (\n{marked}\n) as marked where {condition}",
                investigation.list_with(model, |_| None)
            )
        };
        let is_deleted = format!("is_gone = 1 and {time} >= {from}");
        let (at_fault, fixed) = (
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
        let weight = self.weigh_drift(model, fixed, found.rows).await?;
        let removal = Removal { asset: model.id.clone(), column, from, rows: found.rows };
        Ok(Some(Candidate { cause, fault: Fault::Kept(removal), weight }))
    }
}
