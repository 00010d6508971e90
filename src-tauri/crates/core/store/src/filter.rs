//! The one place through which all text enters the store.

use std::sync::Arc;

use countersign_base::{Error, Result};
use countersign_ledger::Entry;

use crate::{Batch, Store, batch::Write};

/// Rewrites what must not be stored. It may block.
pub trait Filter: Send + Sync {
    fn record(&self, collection: &str, json: &mut String) -> Result<()>;

    fn entry(&self, entry: &mut Entry) -> Result<()>;
}

impl Store {
    /// From here on, each commit goes through `filter`.
    #[must_use]
    pub fn filtered_by(self, filter: Arc<dyn Filter>) -> Self {
        Self { filter: Some(filter), ..self }
    }

    pub(crate) async fn filtered(&self, mut batch: Batch) -> Result<Batch> {
        let Some(filter) = self.filter.clone() else { return Ok(batch) };
        let filtering = tokio::task::spawn_blocking(move || {
            for (collection, _, write) in &mut batch.writes {
                if let Write::Record { json, .. } = write {
                    filter.record(collection, json)?;
                }
            }
            batch.entries.iter_mut().try_for_each(|entry| filter.entry(entry))?;
            Ok(batch)
        });
        filtering.await.map_err(Error::internal)?
    }
}
