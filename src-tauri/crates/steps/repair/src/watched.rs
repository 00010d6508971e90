//! Whether a dbt target builds the tables that are watched.

use countersign_base::{Code, Error};
use countersign_graph::{Asset, Graph};

/// How the tables that a target names stand to the watched ones of the same nodes.
#[derive(Debug, Default)]
pub struct Agreement {
    pub same: usize,
    /// Each as it is watched, and as the target names it.
    pub differing: Vec<(String, String)>,
}

impl Agreement {
    /// `relations` are each node's unique id and its table in SQL.
    pub fn of<'r>(
        watched: &Graph,
        relations: impl IntoIterator<Item = (&'r str, &'r str)>,
    ) -> Self {
        let mut agreement = Self::default();
        for (id, theirs) in relations {
            let Some(ours) = watched.get(&id.into()).and_then(relation_of) else { continue };
            let [ours, theirs] = [ours, theirs].map(|name| name.replace(['"', '`'], ""));
            match ours.eq_ignore_ascii_case(&theirs) {
                true => agreement.same += 1,
                false => agreement.differing.push((ours, theirs)),
            }
        }
        agreement
    }

    /// A commit may move a model or two. Another target moves most of them.
    pub fn is_another_target(&self) -> bool {
        self.differing.len() >= self.same.max(1)
    }

    /// `None` when every table is the watched one.
    pub fn refusal(&self, target: Option<&str>) -> Option<Error> {
        let (watched, built) = self.differing.first()?;
        let target = target.map_or("default target".to_owned(), |name| format!("target {name}"));
        Some(Error::new(
            Code::WrongTarget,
            format!("dbt's {target} goes to {built}, and the table that is watched is {watched}."),
            "Name production's target in Settings, or with `countersign production --target NAME`.",
        ))
    }
}

pub fn relation_of(asset: &Asset) -> Option<&str> {
    asset.dbt.as_ref()?.relation_sql.as_deref()
}
