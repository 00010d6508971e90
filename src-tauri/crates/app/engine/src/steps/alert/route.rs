//! Which channel hears of which incident, and when. No I/O.

use countersign_api::Severity;
use countersign_connection::kind::{DOMAINS, MIN_SEVERITY, OWNERS};
use countersign_graph::Graph;
use countersign_ledger::Domains;

use crate::{
    config::Entry,
    parts::catalog::assets::{audiences, domains_of},
    records::WorkItem,
};

/// What a channel's settings ask for. An empty list selects everything.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Route {
    domains: Vec<String>,
    owners: Vec<String>,
    min_severity: Severity,
}

/// What an incident or a request is routed by.
pub(crate) struct Concern {
    pub domains: Vec<String>,
    /// Of its tables and its dashboards, and its assignee.
    pub owners: Vec<String>,
    pub severity: Severity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hearing {
    AtOnce,
    InTheDigest,
    Never,
}

impl Concern {
    pub fn of(item: &WorkItem, graph: &Graph, domains: &Domains) -> Self {
        let (assets, summary) = (item.assets(), item.summary());
        let owned =
            assets.iter().filter_map(|id| graph.get(id)).chain(audiences(graph, item.assets()));
        Self {
            domains: domains_of(graph, domains, item.assets()),
            owners: owned.flat_map(|it| it.owners.clone()).chain(summary.duty.assignee).collect(),
            severity: summary.severity,
        }
    }
}

impl Route {
    pub fn of(connection: &Entry) -> Self {
        let value =
            |key: &str| connection.values.get(key).map(|it| it.to_lowercase()).unwrap_or_default();
        let list = |key| {
            value(key)
                .split(',')
                .map(|it| it.trim().to_owned())
                .filter(|it| !it.is_empty())
                .collect()
        };
        Self {
            domains: list(DOMAINS.key),
            owners: list(OWNERS.key),
            min_severity: serde_json::from_value(value(MIN_SEVERITY.key).into())
                .unwrap_or(Severity::Low),
        }
    }

    /// What no channel selects goes to all, so that a misspelt name silences nothing.
    pub fn hearing(&self, concern: &Concern, all: &[Self]) -> Hearing {
        match self.selects(concern) || !all.iter().any(|route| route.selects(concern)) {
            true if concern.severity >= self.min_severity => Hearing::AtOnce,
            true => Hearing::InTheDigest,
            false => Hearing::Never,
        }
    }

    fn selects(&self, concern: &Concern) -> bool {
        let has_one = |wanted: &[String], found: &[String]| {
            wanted.is_empty() || found.iter().any(|it| wanted.contains(&it.trim().to_lowercase()))
        };
        has_one(&self.domains, &concern.domains) && has_one(&self.owners, &concern.owners)
    }
}
