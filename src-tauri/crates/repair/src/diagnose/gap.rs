//! Rows that never reached the warehouse, or a model that has not been run to fetch them.

use countersign_base::{Result, words};
use countersign_detect::CheckKind;
use countersign_graph::{Asset, AssetKind};
use countersign_sql::time;

use super::{
    Fault, Found, Inquiry,
    broken::build_command,
    owner_of,
    window::{Window, time_in_parent},
};
use crate::CauseKind;

/// A source explains a fall when it lacks at least this part of it.
const EXPLAINS: f64 = 0.4;
const SMALLEST_FALL: f64 = 0.02;

impl<'a> Inquiry<'_, 'a> {
    pub(super) async fn feed_gap(&mut self) -> Result<Found<'a>> {
        let case = self.case;
        for window in Window::all(case).into_iter().filter(|window| window.change < 0.0) {
            if let Some(found) = self.trace_fall(&window).await? {
                return Ok(Some(found));
            }
        }
        let stale = case.failing(CheckKind::Freshness).into_iter();
        let shrunk =
            case.failing(CheckKind::Volume).into_iter().filter(|(_, signal)| signal.rows.is_some());
        for (table, signal) in stale.chain(shrunk) {
            let clock = case.memories.get(&table.id).and_then(|memory| memory.clock.as_deref());
            let newest = clock
                .map_or(String::new(), |c| format!(", max({}) as newest", case.dialect().spell(c)));
            let sql = format!("select count(*) as all_rows{newest}\nfrom {}", case.table(table));
            self.note(table, signal.summary.clone(), Some(&sql), true);
            if table.kind != AssetKind::Model {
                let summary = format!(
                    "The feed into {} has stopped or lost rows. {}",
                    table.name, signal.summary
                );
                return Ok(self.gap_at(table, signal.rows, summary));
            }
            if let Some(found) = self.not_run(table, clock.unwrap_or_default()).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    async fn trace_fall(&mut self, window: &Window<'_, 'a>) -> Result<Found<'a>> {
        let case = self.case;
        // What the fall amounts to in a table that cannot be narrowed to its segment.
        let mut overall = window.change;
        for (table, time) in window.trail(case) {
            let filter = window.segment_filter(case, table);
            let mut rows =
                window.measure(case, table, &time, "count(*)", filter.as_deref()).await?;
            // Rows that came late leave a hole by load time for good, and none by their own time.
            if let Some(event) = case.event_column(table).filter(|event| *event != time) {
                let by_event =
                    window.measure(case, table, &event, "count(*)", filter.as_deref()).await?;
                if by_event.usual > 0.0 && by_event.change() > -SMALLEST_FALL {
                    rows = by_event;
                }
            }
            if rows.usual == 0.0 {
                let finding =
                    format!("{} has no earlier rows to compare the flagged time with.", table.name);
                self.note(table, finding, Some(&rows.sql), false);
                continue;
            }
            let wanted = if filter.is_some() { window.change } else { overall };
            let is_short = rows.change() <= (wanted * EXPLAINS).min(-SMALLEST_FALL);
            let part = window
                .segment
                .filter(|_| filter.is_some())
                .map_or(String::new(), |s| format!(" for {s}"));
            let finding = format!(
                "{} has {}{part} in the flagged time, where it usually has {}.",
                table.name,
                words::count(rows.now as i64, "row"),
                words::amount(rows.usual)
            );
            self.note(table, finding, Some(&rows.sql), is_short);
            if filter.is_some() && window.segment.is_some() {
                let whole = window.measure(case, table, &time, "count(*)", None).await?;
                overall = if is_short {
                    (rows.now - rows.usual) / whole.usual.max(1.0)
                } else {
                    whole.change()
                };
            }
            if is_short && table.kind != AssetKind::Model {
                let missing = (rows.usual - rows.now).round() as i64;
                let part =
                    window.segment.map_or(String::new(), |segment| format!(" for {segment}"));
                let summary = format!(
                    "About {}{part} never arrived in {}.",
                    words::count(missing, "row"),
                    table.name
                );
                return Ok(self.gap_at(table, Some(missing), summary));
            }
            if is_short && let Some(found) = self.not_run(table, &time).await? {
                self.fallback = Some(found);
            }
        }
        Ok(None)
    }

    fn gap_at(&self, table: &Asset, rows: Option<i64>, summary: String) -> Found<'a> {
        let steps = vec![
            format!(
                "Send the evidence to {}, and ask for the missing rows to be delivered.",
                owner_of(table)
            ),
            "Once they land, Countersign tests whether the models take them in.".to_owned(),
        ];
        Some((
            self.flagged_cause(CauseKind::FeedGap, table, rows, summary),
            Fault::Elsewhere(steps),
        ))
    }

    /// A model that is more than a day behind its parent.
    async fn not_run(&mut self, model: &Asset, clock: &str) -> Result<Found<'a>> {
        let case = self.case;
        let Some((parent, theirs)) = time_in_parent(case, model, clock) else { return Ok(None) };
        let [clock, theirs] = [clock, &theirs].map(|name| case.dialect().spell(name));
        let newest = format!("(select max({clock}) from {})", case.table(model));
        let sql = format!(
            "select count(*) as newer_rows, {} - {} as seconds_behind\nfrom {}\nwhere {theirs} > {newest}",
            case.dialect().epoch(&format!("max({theirs})")),
            case.dialect().epoch(&newest),
            case.table(parent)
        );
        let row = case.row(&sql).await?;
        if row.count(1) < time::DAY {
            return Ok(None);
        }
        let (rows, behind) = (words::count(row.count(0), "row"), words::duration(row.count(1)));
        let summary = format!(
            "{} is {behind} behind {}, and {rows} wait for its next run.",
            model.name, parent.name
        );
        self.note(model, summary.clone(), Some(&sql), true);
        let steps = vec![format!(
            "Find out why the pipeline has not run, then run: {}",
            build_command(model)
        )];
        Ok(Some((
            self.flagged_cause(CauseKind::FailedRun, model, row.integer(0), summary),
            Fault::Unbuilt(steps),
        )))
    }
}
