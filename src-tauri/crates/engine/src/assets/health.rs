//! An asset's health follows from its own checks and from all that feeds it.

use std::collections::{BTreeMap, HashMap, HashSet};

use countersign_api::{Health, ProposalStatus};
use countersign_base::Result;
use countersign_graph::{AssetId, Graph, ProblemKind};

use crate::{
    records::{LAST_CHECK, ONLY, PROPOSALS},
    workspace::Workspace,
};

pub(crate) struct Standing {
    checked: BTreeMap<AssetId, Health>,
    /// BI assets that still hold the wrong numbers.
    unrefreshed: HashSet<AssetId>,
}

impl Workspace {
    pub async fn standing(&self) -> Result<Standing> {
        let checked = self
            .store
            .get(&LAST_CHECK, ONLY)
            .await?
            .map(|last| last.value.health)
            .unwrap_or_default();
        let proposals = self.store.all(&PROPOSALS).await?;
        let handoffs = proposals
            .iter()
            .filter(|p| p.status == ProposalStatus::AwaitingHandoff)
            .flat_map(|p| &p.handoff);
        Ok(Standing {
            checked,
            unrefreshed: handoffs
                .filter(|step| step.is_waiting())
                .map(|step| step.asset.clone())
                .collect(),
        })
    }
}

impl Standing {
    /// Of the assets and all that feeds them.
    pub fn health<'g, 'i>(
        &self,
        graph: &'g Graph,
        assets: impl IntoIterator<Item = &'i AssetId>,
    ) -> HashMap<&'g AssetId, Health> {
        let gaps = graph
            .problems()
            .iter()
            .filter(|p| matches!(p.kind, ProblemKind::Unreadable | ProblemKind::UnresolvedLink));
        let gaps: HashSet<_> = gaps.filter_map(|problem| problem.asset.as_ref()).collect();
        let mut known = HashMap::new();
        for asset in graph.with_ancestors(assets) {
            let own = self.checked.get(&asset.id).copied();
            let upstream =
                asset.parents.iter().filter_map(|parent| known.get(parent).copied()).min();
            let health = match (own, upstream) {
                (Some(Health::Failing), _) => Health::Failing,
                (_, Some(Health::Failing | Health::AtRisk)) => Health::AtRisk,
                _ if self.unrefreshed.contains(&asset.id) => Health::AtRisk,
                (Some(Health::Unknown), _) | (_, Some(Health::Unknown)) => Health::Unknown,
                _ if gaps.contains(&asset.id) => Health::Unknown,
                (Some(own), _) => own,
                (None, Some(upstream)) if asset.relation.is_none() => upstream,
                (None, _) => Health::Unwatched,
            };
            known.insert(&asset.id, health);
        }
        known
    }
}
