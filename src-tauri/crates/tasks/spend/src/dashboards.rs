//! Passes what models cost on to the dashboards that they feed.

use std::collections::HashMap;

use countersign_graph::{Asset, AssetId, AssetKind, Graph};

use crate::{DashboardSpend, ModelSpend};

pub(crate) fn fed_by(models: &[ModelSpend], graph: &Graph) -> Vec<DashboardSpend> {
    let amounts: HashMap<_, _> = models.iter().map(|it| (&it.asset.id, it.amount)).collect();
    let mut feeds: Vec<(&Asset, Vec<(&AssetId, f64)>)> = Vec::new();
    let mut dashboards_fed: HashMap<&AssetId, f64> = HashMap::new();
    for dashboard in graph.assets().filter(|asset| is_dashboard(asset)) {
        let upstream = graph.with_ancestors([&dashboard.id]).into_iter();
        let costs = Vec::from_iter(upstream.filter_map(|it| Some((&it.id, *amounts.get(&it.id)?))));
        for (model, _) in &costs {
            *dashboards_fed.entry(model).or_default() += 1.0;
        }
        feeds.extend((!costs.is_empty()).then_some((dashboard, costs)));
    }
    let spend = |(dashboard, costs): (&Asset, Vec<(&AssetId, f64)>)| DashboardSpend {
        asset: dashboard.summary(),
        share: costs.iter().map(|(model, amount)| amount / dashboards_fed[model]).sum(),
        upstream: costs.iter().map(|(_, amount)| amount).sum(),
        models: costs.len(),
    };
    let mut dashboards = Vec::from_iter(feeds.into_iter().map(spend));
    dashboards
        .sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.asset.id.cmp(&b.asset.id)));
    dashboards
}

/// Charts and datasets are left out, because they are on the way to one of these.
fn is_dashboard(asset: &Asset) -> bool {
    matches!(asset.kind, AssetKind::Dashboard | AssetKind::Report | AssetKind::Exposure)
}
