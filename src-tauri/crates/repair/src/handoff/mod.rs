//! What each BI owner must do once the warehouse is right.

mod partitions;
mod power_bi;
mod schedule;
mod superset;
mod tableau;

use std::collections::BTreeSet;

use countersign_base::Result;
use countersign_detect::CheckKind;
use countersign_graph::{
    Asset, AssetKind, NoteBody, Period, Periods, Refresh, RefreshPolicy, Tool,
};
use jiff::civil::Date;

use crate::{
    Case, Cause, Handoff, HandoffAction, case::is_local, compare::Comparable, future::Future,
};

/// One BI asset that keeps a copy of the data, and what is known about the change under it.
struct Holder<'h, 'a> {
    case: &'h Case<'a>,
    cause: &'h Cause,
    future: Option<&'h Future<'a>>,
    asset: &'a Asset,
    /// The asset and all that shows it.
    shown_by: Vec<&'a Asset>,
}

impl<'a> Case<'a> {
    /// Without a future, the cause's days stand for the rows that change.
    pub(crate) async fn handoffs(
        &self,
        cause: &Cause,
        tables: &[&Asset],
        future: Option<&Future<'a>>,
    ) -> Result<Vec<Handoff>> {
        let mut handoffs = Vec::new();
        for asset in self.graph.with_descendants(tables.iter().map(|table| &table.id)) {
            let reads_warehouse =
                self.graph.parents(&asset.id).iter().any(|parent| !parent.is_consumer());
            let is_holder = match &asset.refresh {
                Some(Refresh::Extract { .. } | Refresh::Import { .. }) => true,
                _ => asset.is_consumer() && reads_warehouse,
            };
            if is_holder {
                let shown_by = self.graph.with_descendants([&asset.id]);
                handoffs
                    .push(Holder { case: self, cause, future, asset, shown_by }.handoff().await?);
            }
        }
        Ok(handoffs)
    }
}

impl Holder<'_, '_> {
    async fn handoff(&self) -> Result<Handoff> {
        let name = &self.asset.name;
        let noted_window = self.notes().find_map(|note| match note {
            NoteBody::RefreshWindow { days } => Some(*days),
            _ => None,
        });
        let has_noted_cache =
            self.notes().any(|note| matches!(note, NoteBody::CacheTimeout { .. }));
        Ok(match (&self.asset.refresh, noted_window) {
            (Some(Refresh::Extract { increment: Some(increment) }), _) => {
                self.incremental_extract(&increment.key, noted_window.or(increment.replaced_days))
                    .await?
            }
            (Some(Refresh::Import { policy: Some(policy) }), None) => {
                self.partitioned(policy, true).await?
            }
            (refresh, Some(days)) => {
                let known = if let Some(Refresh::Import { policy }) = refresh {
                    policy.clone()
                } else {
                    None
                };
                let window = Periods { count: days, unit: Period::Day };
                let policy = known.clone().map_or(
                    RefreshPolicy {
                        column: None,
                        archive: Periods { count: 100, unit: Period::Year },
                        window,
                        offset: 0,
                    },
                    |policy| RefreshPolicy { window, ..policy },
                );
                self.partitioned(&policy, known.is_some()).await?
            }
            _ if self.asset.tool == Tool::Superset || has_noted_cache => self.cached(),
            (Some(Refresh::Live | Refresh::DirectQuery | Refresh::DirectLake), _) => self.step(
                HandoffAction::None,
                format!("{name} reads the warehouse as it is."),
                "Nothing to do.",
            ),
            (Some(Refresh::Extract { .. } | Refresh::Import { .. }), _) => self
                .usual_refresh(format!("{name} keeps a copy, which each refresh replaces whole.")),
            _ => self.step(
                HandoffAction::Refresh,
                format!("No file says whether {name} keeps a copy of the data."),
                &format!("Refresh {name} in full, and check that it shows the new numbers."),
            ),
        })
    }

    fn step(&self, action: HandoffAction, reason: String, instruction: &str) -> Handoff {
        let is_shown = |asset: &&&Asset| {
            matches!(asset.kind, AssetKind::Dashboard | AssetKind::Report | AssetKind::Workbook)
        };
        let owners: BTreeSet<_> = self.shown_by.iter().flat_map(|asset| &asset.owners).collect();
        Handoff {
            tool: self.asset.tool,
            asset: self.asset.id.clone(),
            name: self.asset.name.clone(),
            action,
            days: Vec::new(),
            owners: owners.into_iter().cloned().collect(),
            reason,
            instruction: instruction.to_owned(),
            partitions: Vec::new(),
            dashboards: self
                .shown_by
                .iter()
                .filter(is_shown)
                .map(|asset| asset.name.clone())
                .collect(),
            cache_expires_at: None,
            copy: None,
            hardening: None,
            confirmed: None,
        }
    }

    fn usual_refresh(&self, reason: String) -> Handoff {
        self.step(
            HandoffAction::Refresh,
            reason,
            &format!("Refresh {} as usual, or wait for its next refresh.", self.asset.name),
        )
    }

    /// The holder's own notes come first, and of those the newest.
    fn notes(&self) -> impl Iterator<Item = &NoteBody> {
        let of = |asset: &&Asset| {
            self.case
                .graph
                .notes(&asset.id)
                .map(|note| &note.body)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
        };
        self.shown_by.iter().flat_map(of)
    }

    /// Runs a query over the rows that the fix adds, removes or changes in each table that the
    /// holder reads. `query` is given those rows, the column and the table. `None` means that
    /// this could not be told.
    async fn ask_of_changes(
        &self,
        column: Option<&str>,
        query: impl Fn(&str, &str, &str) -> String,
    ) -> Result<Option<Vec<String>>> {
        let (case, mut answers) = (self.case, None);
        let Some(future) = self.future else { return Ok(None) };
        for table in case.graph.parents(&self.asset.id) {
            let (Some(after), now) = (future.name(table), case.table(table)) else { continue };
            let named = column.map_or(case.event_column(table), |name| {
                Some(case.column(table, name)?.name.clone())
            });
            let Some(column) = named.map(|name| case.dialect().spell(&name)) else {
                return Ok(None);
            };
            let ask = async {
                let columns = case
                    .warehouse
                    .describe_query(&future.define(&format!("select * from {after}")))
                    .await?;
                let shared = Comparable::of(case, table, case.columns(table), &columns);
                let changed = format!(
                    "(({})\nunion all\n({})) as changed",
                    shared.lacking(&now, after),
                    shared.lacking(after, &now)
                );
                case.warehouse.query(&future.define(&query(&changed, &column, &now))).await
            };
            match case.job.unless_cancelled(ask).await {
                Err(error) if is_local(&error) => return Ok(None),
                rows => answers
                    .get_or_insert_with(Vec::new)
                    .extend(rows?.rows.iter().filter_map(|row| row.text(0).map(str::to_owned))),
            }
        }
        Ok(answers)
    }

    /// `None` when they could not be told.
    async fn changed_days(&self, column: Option<&str>) -> Result<Option<BTreeSet<Date>>> {
        let days = self
            .ask_of_changes(column, |rows, column, _| {
                format!("select distinct cast({column} as date) from {rows}")
            })
            .await?;
        let mut days: BTreeSet<Date> = match days {
            Some(days) => days.iter().filter_map(|day| day.parse().ok()).collect(),
            None if self.cause.days.is_empty() => return Ok(None),
            None => self.cause.days.iter().copied().collect(),
        };
        // A day that was flagged may have been mended by an ordinary run since the holder copied it.
        let signals = self.case.signals.iter().chain(&self.case.cleared);
        let seen_here = signals.filter(|signal| {
            signal.kind == CheckKind::Metric && self.asset.parents.contains(&signal.asset)
        });
        days.extend(
            seen_here
                .flat_map(|signal| &signal.deviation)
                .flat_map(|found| self.case.days_of(found)),
        );
        Ok(Some(days))
    }
}
