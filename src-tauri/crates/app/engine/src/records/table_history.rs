//! What the checks have seen of a table over the last months. It holds counts, and never a value.

use std::collections::BTreeMap;

use countersign_api::{StoryEvent, StoryKind, TableDay};
use countersign_base::words;
use countersign_detect::table::Profile;
use countersign_graph::{Asset, AssetKind, RunStatus};
use countersign_sql::time::DAY;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const DAYS_KEPT: usize = 90;
/// Of each kind, so that hourly builds push out no change of the schema.
const EVENTS_KEPT: usize = 30;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableHistory {
    /// Oldest first, as are the events.
    pub days: Vec<TableDay>,
    pub events: Vec<StoryEvent>,
    /// Each column's type, as last seen.
    types: BTreeMap<String, String>,
    built_at: Option<Timestamp>,
}

impl TableHistory {
    /// Whether anything is new, so that it is worth saving.
    pub fn note(&mut self, asset: &Asset, scan: &Profile, now: Timestamp) -> bool {
        [self.note_day(scan, now), self.note_columns(scan, now), self.note_build(asset)]
            .contains(&true)
    }

    fn note_day(&mut self, scan: &Profile, now: Timestamp) -> bool {
        let share = |nulls: i64| (1e4 * nulls as f64 / scan.rows.max(1) as f64).ceil() / 1e4;
        let with_nulls = scan.nulls.iter().filter(|(_, nulls)| **nulls > 0);
        let today = TableDay {
            at: now,
            rows: scan.rows,
            age: scan.newest.map(|newest| now.duration_since(newest).as_secs().max(0)),
            null_shares: with_nulls
                .map(|(column, nulls)| (column.clone(), share(*nulls)))
                .collect(),
        };
        let day_of = |at: Timestamp| at.as_second().div_euclid(DAY);
        let is_known = |last: &TableDay| {
            day_of(last.at) == day_of(now)
                && (last.rows, &last.null_shares) == (today.rows, &today.null_shares)
        };
        if self.days.last().is_some_and(is_known) {
            return false;
        }
        self.days.retain(|day| day_of(day.at) < day_of(now));
        self.days.push(today);
        self.days.drain(..self.days.len().saturating_sub(DAYS_KEPT));
        true
    }

    fn note_columns(&mut self, scan: &Profile, now: Timestamp) -> bool {
        let types = BTreeMap::from_iter(
            scan.columns.iter().map(|it| (it.name.clone(), it.data_type.clone())),
        );
        let gone = self.types.keys().filter(|name| !types.contains_key(*name));
        let changed = types.iter().filter_map(|(name, new)| match self.types.get(name) {
            None => Some(format!("{name} is new")),
            Some(old) => (old != new).then(|| format!("{name} went from {old} to {new}")),
        });
        let changes = words::list(gone.map(|name| format!("{name} is gone")).chain(changed));
        if changes.is_empty() {
            return false;
        }
        if !std::mem::replace(&mut self.types, types).is_empty() {
            self.add(now, StoryKind::Schema, format!("Its columns changed: {changes}."));
        }
        true
    }

    fn note_build(&mut self, asset: &Asset) -> bool {
        let run = asset.dbt.as_ref().and_then(|dbt| dbt.last_run.as_ref());
        let run =
            run.filter(|it| asset.kind != AssetKind::Source && it.status != RunStatus::Skipped);
        let Some((run, at)) =
            run.and_then(|it| Some((it, it.at?))).filter(|(_, at)| Some(*at) > self.built_at)
        else {
            return false;
        };
        self.built_at = Some(at);
        match run.status {
            RunStatus::Failed => {
                self.add(at, StoryKind::FailedBuild, "dbt failed to build it.".to_owned())
            }
            _ => self.add(at, StoryKind::Build, "dbt built it.".to_owned()),
        }
        true
    }

    fn add(&mut self, at: Timestamp, kind: StoryKind, text: String) {
        let alike = Vec::from_iter(
            self.events.iter().enumerate().filter(|(_, it)| it.kind == kind).map(|it| it.0),
        );
        if alike.len() >= EVENTS_KEPT {
            self.events.remove(alike[0]);
        }
        self.events.push(StoryEvent { at, kind, text, id: None });
    }
}
