//! Who signs for what, and at which level.

use countersign_api::{ClassView, DomainView, Selection, Team, Vote};
use countersign_base::{Job, Result};
use countersign_graph::{Asset, Graph, Tool};
use countersign_ledger::{Autonomy, Domain, Selector};
use countersign_repair::CauseKind;

use super::Governance;
use crate::parts::catalog::assets::target_of;

const PREVIEWED_ASSETS: usize = 12;

impl Governance {
    pub async fn team(&self, job: &Job) -> Result<Team> {
        let (history, graph) = (self.ledger.history().await?, self.catalog.graph(job).await?);
        let policy = history.policy();
        let held: Vec<_> =
            tables(&graph).flat_map(|table| policy.domains.of(&[target_of(table)])).collect();
        let view = |domain: &Domain| {
            let assets = held.iter().filter(|holder| holder.name == domain.name).count();
            domain_view(domain, assets, &policy.autonomy)
        };
        Ok(Team {
            root: history.genesis().map(|genesis| genesis.root.clone()),
            people: policy.people.clone(),
            domains: policy.domains.all().iter().map(view).collect(),
            stop: policy.autonomy.stop.clone(),
            me: self.identity.me(&history)?,
        })
    }

    pub async fn preview_domain(&self, selectors: &[Selector], job: &Job) -> Result<Selection> {
        let graph = self.catalog.graph(job).await?;
        let is_selected = |table: &&Asset| {
            let target = target_of(table);
            selectors.iter().any(|selector| selector.selects(&target))
        };
        let selected: Vec<_> = tables(&graph).filter(is_selected).collect();
        let assets = selected.iter().take(PREVIEWED_ASSETS).map(|table| table.summary()).collect();
        Ok(Selection { total: selected.len(), assets })
    }
}

fn tables(graph: &Graph) -> impl Iterator<Item = &Asset> {
    graph.assets().filter(|asset| asset.tool == Tool::Dbt && asset.relation.is_some())
}

fn domain_view(domain: &Domain, assets: usize, autonomy: &Autonomy) -> DomainView {
    let name = &domain.name;
    let votes = |class| {
        let votes = autonomy.votes(name, class).iter();
        votes.map(|(level, vote)| Vote { by: vote.by.name.clone(), level: *level }).collect()
    };
    let class_view = |class: CauseKind| {
        let record = autonomy.record(name, class.name());
        ClassView {
            class,
            level: autonomy.level(name, Some(class.name())),
            record,
            is_proven: record.in_a_row >= domain.proven_after,
            votes: votes(Some(class.name())),
        }
    };
    DomainView {
        domain: domain.clone(),
        assets,
        level: autonomy.level(name, None),
        votes: votes(None),
        classes: CauseKind::FIXABLE.map(class_view).into(),
    }
}
