//! A column that has gone null at its source.

use countersign_base::words;
use countersign_detect::CheckKind;
use countersign_graph::AssetKind;

use super::{Candidate, Candidates, Diagnoser, shift::ask_owner};
use crate::{
    CauseKind,
    diagnose::{
        inputs::Inputs,
        spread::wherever,
        survey::{ROWS, Surveyed},
    },
};

const TELLING_RISE: f64 = 0.03;
const LEAST_ROWS: f64 = 5.0;

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn missing_values(&mut self) -> Candidates<'a> {
        let (investigation, mut found) = (self.investigation, Vec::new());
        for survey in self.surveys().await?.iter() {
            let (table, cube, (rows, usual_rows)) =
                (survey.table, &survey.cube, survey.cube.total(ROWS, &[]));
            for Surveyed { column, filled, .. } in &survey.columns {
                let (has, usually_has) = cube.total(*filled, &[]);
                let (now, usual) = (1.0 - has / rows, 1.0 - usually_has / usual_rows);
                let chance = 4.0 * (usual * (1.0 - usual) / rows).sqrt();
                if rows == 0.0 || now - usual < TELLING_RISE.max(chance).max(LEAST_ROWS / rows) {
                    continue;
                }
                let (name, spelt) =
                    (&column.name, investigation.dialect().quote_ident(&column.name));
                let finding = format!(
                    "{name} in {} is null in {} of the flagged rows, and usually in {}.",
                    table.name,
                    words::percent(now),
                    words::percent(usual)
                );
                self.note(table, finding, Some(&cube.sql), true);
                self.show_rows(format!(
                    "select * from {} where {} and {spelt} is null",
                    investigation.table(table),
                    self.stretch.during(&survey.time, 0)
                ));
                let slices = cube.slices(*filled, Some(ROWS));
                let mut slice: Vec<_> = cube.in_common(&slices);
                slice.retain(|(column, _)| column != name);
                let flagged = investigation
                    .failing(CheckKind::Nulls)
                    .into_iter()
                    .find(|(it, signal)| it.id == table.id && signal.columns.contains(name));
                let lacking = ((now - usual) * rows).round();
                let count = flagged.and_then(|(_, signal)| signal.rows).unwrap_or(lacking as i64);
                let summary = format!(
                    "{} of {}{} arrived without {name}.",
                    words::count(count, "row"),
                    table.name,
                    wherever(&slice)
                );
                let weight = self.estimate(-(now - usual) / (1.0 - usual), Some(-lacking));
                found.push(Candidate {
                    cause: self.sliced_cause(
                        CauseKind::ValueShift,
                        table,
                        Some(count),
                        summary,
                        slice,
                    ),
                    fault: ask_owner(table),
                    weight: weight.failing(Inputs::fail_a_check(investigation, table, name)),
                });
            }
        }
        // Old rows can lose their values too, and a table may have no time to survey it by.
        for (table, signal) in investigation.failing(CheckKind::Nulls) {
            if table.kind == AssetKind::Model || found.iter().any(|it| it.cause.asset == table.id) {
                continue;
            }
            let nulls = format!(
                "from {}\nwhere {} is null",
                investigation.table(table),
                investigation.dialect().list(&signal.columns)
            );
            self.note(
                table,
                signal.summary.clone(),
                Some(&format!("select count(*) as null_rows\n{nulls}")),
                true,
            );
            self.show_rows(format!("select * {nulls}"));
            let rows = words::count(signal.rows.unwrap_or_default(), "row");
            let summary = format!(
                "{rows} of {} arrived without {}.",
                table.name,
                words::list(&signal.columns)
            );
            let mut cause = self.flagged_cause(CauseKind::ValueShift, table, signal.rows, summary);
            if cause.days.is_empty() {
                self.count_spread(&mut cause, table, &format!("select * {nulls}")).await?;
            }
            found.push(Candidate {
                cause,
                fault: ask_owner(table),
                weight: self.breakage(table, false),
            });
        }
        Ok(found)
    }
}
