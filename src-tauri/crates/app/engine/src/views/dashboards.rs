//! Whether each dashboard is right, and why. No I/O.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use countersign_api::{DashboardState, DashboardStatus, Health};
use countersign_base::words;
use countersign_graph::{Asset, AssetId, Graph};
use jiff::Timestamp;

use super::health::{HealthBoard, with_gaps};
use crate::{
    parts::catalog::deadlines::{Deadlines, Upcoming},
    records::Incident,
};

pub(crate) struct Facts<'f> {
    pub graph: &'f Graph,
    pub board: &'f HealthBoard,
    /// The open ones.
    pub incidents: &'f [Incident],
    pub deadlines: &'f Deadlines,
    /// A check from before this says nothing about today.
    pub outdated_before: Timestamp,
}

/// The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    Failing,
    Unrefreshed,
    Unreadable,
    Unlinked,
    Unchecked,
    /// A number is out of its range, and nothing is at fault.
    Unusual,
}

/// What an asset rests on.
#[derive(Clone, Copy, Default)]
struct Footing<'g> {
    /// The worst, with the first asset that it starts from.
    doubt: Option<(Doubt, &'g Asset)>,
    /// `None` without a watched table, and `Some(None)` when one has never passed.
    verified_at: Option<Option<Timestamp>>,
    upcoming: Upcoming,
}

impl Footing<'_> {
    fn and(self, other: Self) -> Self {
        Self {
            doubt: self.doubt.into_iter().chain(other.doubt).min_by_key(|(doubt, _)| *doubt),
            verified_at: self.verified_at.into_iter().chain(other.verified_at).min(),
            upcoming: self.upcoming.and(other.upcoming),
        }
    }
}

impl<'f> Facts<'f> {
    /// Those at risk first, and among them the one that is read soonest.
    pub fn statuses(&self, dashboards: &[&Asset]) -> Vec<DashboardStatus> {
        let mut reaching = HashMap::<_, Vec<&Incident>>::new();
        let mut faults = Vec::from_iter(self.incidents.iter().filter(|it| it.endangers_data()));
        faults.sort_by_key(|it| Reverse(it.severity));
        for incident in faults {
            for asset in self.graph.with_descendants(incident.assets()) {
                reaching.entry(&asset.id).or_default().push(incident);
            }
        }
        let footings = self.footings(dashboards);
        let status = |asset: &&Asset| {
            let footing = footings.get(&asset.id).copied().unwrap_or_default();
            let incidents = reaching.get(&asset.id).map_or(&[][..], Vec::as_slice);
            let (state, reason) = self.judge(footing, incidents);
            let status = DashboardStatus {
                asset: asset.summary(),
                state,
                reason,
                incidents: incidents.iter().map(|it| it.id.clone()).collect(),
                verified_at: footing.verified_at.flatten(),
                next_refresh: footing.upcoming.refresh,
                next_mail: footing.upcoming.mail,
            };
            (
                (
                    state,
                    footing.upcoming.first().unwrap_or(Timestamp::MAX),
                    asset.name.to_lowercase(),
                ),
                status,
            )
        };
        let mut all = Vec::from_iter(dashboards.iter().map(status));
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all.into_iter().map(|(_, status)| status).collect()
    }

    /// One walk serves every dashboard.
    fn footings(&self, dashboards: &[&Asset]) -> HashMap<&'f AssetId, Footing<'f>> {
        let (board, gaps) = (self.board, with_gaps(self.graph));
        let harmless = self.incidents.iter().filter(|it| !it.endangers_data());
        let unusual = HashSet::<&AssetId>::from_iter(harmless.flat_map(Incident::assets));
        let checked_at = board.last_check.as_ref().map(|it| it.at);
        let mut known = HashMap::<_, Footing>::new();
        for asset in self.graph.with_ancestors(dashboards.iter().map(|it| &it.id)) {
            let parents = asset.parents.iter().filter_map(|id| known.get(id).copied());
            let mut above = parents.fold(Footing::default(), Footing::and);
            let passed_at = board.passed_at.get(&asset.id).copied();
            let (doubt, verified_at) = match board.checked.get(&asset.id) {
                _ if board.unrefreshed.contains(&asset.id) => (Some(Doubt::Unrefreshed), None),
                Some(Health::Failing) if unusual.contains(&asset.id) => {
                    (Some(Doubt::Unusual), Some(checked_at))
                }
                Some(Health::Failing | Health::AtRisk) => (Some(Doubt::Failing), Some(passed_at)),
                Some(Health::Unknown) => (Some(Doubt::Unreadable), Some(passed_at)),
                _ if gaps.contains(&asset.id) => (Some(Doubt::Unlinked), None),
                Some(Health::Healthy) => {
                    // Its own checks stand in for those of a table above it that nobody watches.
                    above.doubt = above.doubt.filter(|(doubt, _)| *doubt != Doubt::Unchecked);
                    (None, Some(passed_at.or(checked_at)))
                }
                _ => (asset.relation.as_ref().map(|_| Doubt::Unchecked), None),
            };
            let upcoming = self.deadlines.of(self.graph, asset);
            let own = Footing { doubt: doubt.map(|it| (it, asset)), verified_at, upcoming };
            known.insert(&asset.id, above.and(own));
        }
        known
    }

    fn judge(&self, footing: Footing, incidents: &[&Incident]) -> (DashboardState, String) {
        use DashboardState::{AtRisk, NotChecked, Right};
        // An incident stays open for the refresh, and its title is then no longer true of the data.
        let is_fixed = matches!(footing.doubt, Some((Doubt::Unrefreshed, _)))
            && incidents.iter().flat_map(|it| &it.signals).all(|it| it.cleared);
        if let Some((worst, others)) = incidents.split_first().filter(|_| !is_fixed) {
            let more = match others.len() {
                0 => String::new(),
                count => format!(", and {}", words::count(count, "more incident")),
            };
            return (AtRisk, format!("{}{more}.", worst.title));
        }
        let doubt = footing.doubt.map(|(doubt, asset)| (doubt, &asset.name));
        match (doubt, footing.verified_at.flatten()) {
            (Some((Doubt::Failing, name)), _) => (AtRisk, format!("{name} fails a check.")),
            (Some((Doubt::Unrefreshed, name)), _) => {
                (AtRisk, format!("The data is fixed, and {name} still holds the old numbers."))
            }
            (Some((Doubt::Unreadable, name)), _) => {
                (NotChecked, format!("{name} could not be checked."))
            }
            (Some((Doubt::Unlinked, name)), _) => {
                (NotChecked, format!("{name} reads something that is not linked."))
            }
            (Some((Doubt::Unchecked, _)), _) if self.board.last_check.is_none() => {
                (NotChecked, "No check has run yet.".to_owned())
            }
            (Some((Doubt::Unchecked, name)), _) => {
                (NotChecked, format!("{name} has not been checked."))
            }
            (_, None) => (NotChecked, "No warehouse table is known under it.".to_owned()),
            (_, Some(at)) if at < self.outdated_before => {
                (NotChecked, format!("Its tables last passed on {}.", words::when(at)))
            }
            (Some((Doubt::Unusual, name)), _) => {
                (Right, format!("{name} has an unusual number, and nothing is at fault."))
            }
            (None, _) => (Right, "Every table under it passes its checks.".to_owned()),
        }
    }
}
