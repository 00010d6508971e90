//! Gives every asset its columns.

use countersign_base::{Job, Result};
use countersign_graph::Fragment;
use countersign_sql::Dialect;

use crate::project::Entry;

pub(crate) fn run(
    entries: Vec<Entry>,
    _dialect: Dialect,
    _previous: Option<&Fragment>,
    job: &Job,
) -> Result<Fragment> {
    job.ensure_active()?;
    let assets = entries.into_iter().map(|Entry { mut asset, documented, .. }| {
        if asset.columns.is_empty() {
            asset.columns = documented;
        }
        asset
    });
    Ok(Fragment { assets: assets.collect(), ..Fragment::default() })
}
