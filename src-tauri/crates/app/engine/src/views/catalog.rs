//! A page of the catalog.

use std::sync::Arc;

use countersign_api::{CatalogPage, CatalogQuery};
use countersign_base::{Job, Result};
use countersign_graph::{AssetId, Graph};
use countersign_ledger::Domains;

use super::{Views, catalog_index::CatalogIndex, health::HealthBoard};
use crate::parts::catalog::assets::asset_of;

/// The index, with all that it was made from.
pub struct IndexedCatalog {
    graph: Arc<Graph>,
    facts: (HealthBoard, Domains, Vec<AssetId>),
    index: CatalogIndex,
}

impl Views {
    pub async fn catalog_page(&self, query: &CatalogQuery, job: &Job) -> Result<CatalogPage> {
        let (graph, metrics) =
            (self.catalog.graph(job).await?, self.rules.metrics_to_show().await?);
        let watched = metrics
            .iter()
            .filter_map(|(metric, _)| Some(asset_of(&graph, metric).ok()?.id.clone()));
        let watched = Vec::from_iter(watched);
        let domains = self.ledger.history_to_show().await?.policy().domains.clone();
        let facts = (self.health_board().await?, domains, watched);

        let mut cache = self.indexed.lock().await;
        let known = cache.take().filter(|it| Arc::ptr_eq(&it.graph, &graph) && it.facts == facts);
        let indexed = known.unwrap_or_else(|| {
            let (board, domains, watched) = &facts;
            let health = board.health(&graph, graph.assets().map(|it| &it.id));
            let index = CatalogIndex::new(&graph, &health, domains, watched);
            IndexedCatalog { graph, facts, index }
        });
        Ok(cache.insert(indexed).index.page(query))
    }
}
