//! Rows that a join left out because their side of it was not ready.

use countersign_base::{Result, words};
use countersign_detect::CheckKind;
use countersign_graph::Asset;

use super::Diagnoser;

impl Diagnoser<'_, '_> {
    /// A column of `table` that `reader` joins or filters on, and that is or has been null.
    pub(super) async fn null_join_key(
        &mut self,
        reader: &Asset,
        table: &Asset,
    ) -> Result<Option<String>> {
        let investigation = self.investigation;
        for column in investigation.join_keys(reader, table) {
            let sql = format!(
                "select count(*) as null_rows\nfrom {}\nwhere {} is null",
                investigation.table(table),
                investigation.dialect().quote_ident(&column)
            );
            let nulls = investigation.count(&sql).await?;
            let rows = investigation
                .learned_states
                .get(&table.id)
                .map_or(0, |learned| learned.latest.rows);
            let was_flagged =
                investigation.signals.iter().chain(&investigation.cleared).any(|signal| {
                    signal.kind == CheckKind::Nulls && signal.columns.contains(&column)
                });
            // A column that is mostly null, such as a deletion mark, is not waiting for a value.
            if was_flagged
                || (nulls > 0
                    && nulls * 10 < rows
                    && !self.is_null_throughout(table, &column).await?)
            {
                let still = words::count(nulls, "row");
                let finding = format!(
                    "{} needs {column}, which {} fills in late: {still} still lack it.",
                    reader.name, table.name
                );
                self.note(table, finding, Some(&sql), true);
                return Ok(Some(column));
            }
        }
        Ok(None)
    }

    /// Rows that landed on time waited for their match if no loaded row has ever had it.
    /// `skipped` and `held` are conditions on `table`.
    pub(super) async fn late_match(
        &mut self,
        reader: &Asset,
        table: &Asset,
        skipped: &str,
        held: &str,
    ) -> Result<Option<String>> {
        let investigation = self.investigation;
        let mut columns = investigation.matched_on(reader, table);
        columns.retain(|column| investigation.keys(table).all(|key| key[..] != [column.clone()]));
        if columns.is_empty() || reader.parents.len() < 2 {
            return Ok(None);
        }
        let values = |rows: &str| {
            format!(
                "select distinct {} from {} where {rows}",
                investigation.dialect().list(&columns),
                investigation.table(table)
            )
        };
        let sql = format!(
            "select (select count(*) from ({0} {2} {1}) as unseen) as unseen_values,\n    (select count(*) from ({0}) as wanted) as all_values",
            values(skipped),
            values(held),
            investigation.dialect().except()
        );
        let (row, key) = (investigation.row(&sql).await?, words::list(&columns));
        if row.count(0) == 0 || row.count(0) < row.count(1) {
            return Ok(None);
        }
        self.note(
            table,
            format!("No column shows the skipped rows to be late, and each has a {key} that no loaded row has."),
            Some(&sql),
            true,
        );
        Ok(Some(format!("match on {key}")))
    }

    /// Values that are filled in later are null in new rows only. An optional column is null in old ones too.
    async fn is_null_throughout(&self, table: &Asset, column: &str) -> Result<bool> {
        let investigation = self.investigation;
        let Some(event) = investigation.event_column(table) else { return Ok(false) };
        let (name, when) = (
            investigation.table(table),
            investigation.dialect().epoch(&investigation.dialect().quote_ident(&event)),
        );
        let column = investigation.dialect().quote_ident(column);
        let sql = format!(
            "select count(*) from {name} where {column} is null and {when} < (select avg({when}) from {name})"
        );
        Ok(investigation.count(&sql).await? > 0)
    }
}
