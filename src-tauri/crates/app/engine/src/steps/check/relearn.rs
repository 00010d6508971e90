//! A signed change restates its tables' history, so what was learnt from the old one says nothing
//! of them. The next check learns them afresh, and still finds what is out of line in the new.

use countersign_api::Goal;
use countersign_base::Result;
use countersign_store::{Batch, Store};

use crate::records::{METRICS, Proposal, TABLES, is_intact};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Restated {
    All,
    /// Other projects' models, which may be rebuilt at any time until the receipt.
    Followers,
}

pub(crate) async fn relearn(store: &Store, proposal: &Proposal, which: Restated) -> Result<()> {
    let Some(Goal::Deployed { change }) = proposal.goal().filter(|_| is_intact(proposal)) else {
        return Ok(());
    };
    let own = change.tables.iter().filter(|_| which == Restated::All).map(|it| &it.asset);
    let (mut batch, tables) = (Batch::default(), Vec::from_iter(own.chain(&change.followers)));
    if tables.is_empty() {
        return Ok(());
    }
    tables.iter().for_each(|table| batch.remove(&TABLES, table.as_str()));
    for state in store.all(&METRICS).await? {
        let is_read = state.definition.iter().any(|it| !it.is_pushed());
        if is_read && state.results.iter().any(|it| tables.contains(&&it.asset)) {
            batch.remove(&METRICS, &state.key);
        }
    }
    store.commit(batch).await
}
