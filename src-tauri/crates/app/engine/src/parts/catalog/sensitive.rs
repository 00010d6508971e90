//! Which columns hold sensitive values, as far as is known without reading them.

use std::{collections::HashSet, sync::Arc};

use countersign_base::Result;
use countersign_detect::Metric;
use countersign_graph::{Asset, AssetId, ColumnRef, Graph};
use countersign_privacy::masking::{Known, is_marked};

use super::Catalog;
use crate::records::{ONLY, REQUESTS, SENSITIVE};

pub type IsSensitive = dyn Fn(&Asset, &str) -> bool + Send + Sync;

impl Catalog {
    /// Tells whether a column of this graph may hold sensitive values.
    pub async fn sensitivity(&self, graph: Arc<Graph>) -> Result<Box<IsSensitive>> {
        let scanned = self.store.get_or_default(&SENSITIVE, ONLY).await?.findings.into_iter();
        let found = Vec::from_iter(scanned.map(|it| (it.asset.id, it.column)));
        Ok(Box::new(move |table, column| is_sensitive(&graph, &found, table, column)))
    }

    /// What scans, masks and dismissals have settled.
    pub async fn known_sensitive(&self) -> Result<Known> {
        let (scan, notes) =
            (self.store.get_or_default(&SENSITIVE, ONLY).await?, self.notes().await?);
        let mut known = Known { cleared: scan.cleared, ..Known::default() };
        for finding in scan.findings {
            let list = if finding.dismissal(&notes).is_some() {
                &mut known.cleared
            } else {
                &mut known.found
            };
            list.push(ColumnRef { asset: finding.asset.id, column: finding.column });
        }
        let requests = self.store.all(&REQUESTS).await?;
        let masked = requests.iter().filter_map(|it| {
            Some(ColumnRef {
                asset: it.ask.asset.clone(),
                column: it.ask.masked_column()?.to_owned(),
            })
        });
        known.masked.extend(masked);
        known.found.extend(known.masked.iter().cloned());
        Ok(known)
    }
}

/// The metric as one total, if its segments may show the values of a sensitive column.
pub fn without_people(known: &Known, graph: &Graph, table: &Asset, metric: &Metric) -> Metric {
    let is_sensitive = metric.names_in_by().any(|name| known.may_show(graph, table, name));
    Metric { by: metric.by.clone().filter(|_| !is_sensitive), ..metric.clone() }
}

/// By its name, its tags or the last scan, or by those of a column that it is made from.
fn is_sensitive(graph: &Graph, found: &[(AssetId, String)], table: &Asset, column: &str) -> bool {
    let (mut open, mut seen) = (vec![(table, column)], HashSet::new());
    while let Some((table, column)) = open.pop() {
        if is_marked(Some(table), column)
            || found.iter().any(|(id, name)| *id == table.id && name.eq_ignore_ascii_case(column))
        {
            return true;
        }
        let inputs = table
            .column(column)
            .into_iter()
            .flat_map(|it| &it.inputs)
            .filter(|it| seen.insert(*it));
        open.extend(inputs.filter_map(|it| Some((graph.get(&it.asset)?, it.column.as_str()))));
    }
    false
}
