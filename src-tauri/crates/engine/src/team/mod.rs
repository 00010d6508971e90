//! People, domains and autonomy.

mod govern;
mod identity;

use countersign_api::{ClassView, DomainView, Selection, Team, Vote};
use countersign_base::{Job, Result};
use countersign_graph::{Asset, Graph, Tool};
use countersign_ledger::{Autonomy, Domain, Selector, Target};
use countersign_repair::CauseKind;
pub(crate) use identity::{DEMO_KEY, no_key};

use crate::workspace::Workspace;

const PREVIEWED_ASSETS: usize = 12;

impl Workspace {
    pub async fn team(&self, job: &Job) -> Result<Team> {
        let (history, graph) = (self.history().await?, self.graph(job).await?);
        let policy = history.policy();
        let held: Vec<_> =
            tables(&graph).flat_map(|table| policy.domains.of(&[target_of(table)])).collect();
        let view = |domain: &Domain| {
            let assets = held.iter().filter(|holder| holder.name == domain.name).count();
            domain_view(domain, assets, &policy.autonomy)
        };
        Ok(Team {
            root: history.charter().map(|charter| charter.root.clone()),
            people: policy.people.clone(),
            domains: policy.domains.all().iter().map(view).collect(),
            stop: policy.autonomy.stop.clone(),
            me: self.me(&history)?,
        })
    }

    pub async fn preview_domain(&self, selectors: &[Selector], job: &Job) -> Result<Selection> {
        let graph = self.graph(job).await?;
        let is_selected = |table: &&Asset| {
            let target = target_of(table);
            selectors.iter().any(|selector| selector.selects(&target))
        };
        let selected: Vec<_> = tables(&graph).filter(is_selected).collect();
        let assets = selected.iter().take(PREVIEWED_ASSETS).map(|table| table.summary()).collect();
        Ok(Selection { total: selected.len(), assets })
    }
}

/// What a domain's selectors can see of an asset.
pub(crate) fn target_of(asset: &Asset) -> Target {
    Target {
        name: asset.name.clone(),
        group: asset.dbt.as_ref().and_then(|dbt| dbt.group.clone()),
        tags: asset.tags.clone(),
        path: asset.path.clone(),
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
        classes: CauseKind::MENDABLE.map(class_view).into(),
    }
}
