//! Whose files the team's graph is made from. A laptop's manifest may be of any branch.

use countersign_base::{Digest, Result};
use countersign_store::Batch;

use super::Catalog;
use crate::records::{HEARTBEAT, ONLY, PUBLISHERS, Publisher};

impl Catalog {
    /// The machines that run the watch do. Until one has, it is the machine that first read the project.
    pub async fn publishes_the_graph(&self) -> Result<bool> {
        if self.env.shared.is_none() {
            return Ok(true);
        }
        if self.store.count(&PUBLISHERS).await? > 0 {
            return self.is_publisher().await;
        }
        let conductor = self.store.get(&HEARTBEAT, ONLY).await?;
        if conductor.is_some_and(|beat| beat.machine != self.env.host.machine) {
            return Ok(false);
        }
        self.publish_as(Publisher::First).await.map(|()| true)
    }

    /// As things stand. Unlike [`Self::publishes_the_graph`], it never takes the role.
    pub async fn is_publisher(&self) -> Result<bool> {
        let all = self.store.all(&PUBLISHERS).await?;
        let highest = all.iter().map(|it| it.value).max();
        Ok(all.iter().any(|it| it.key == self.machine_key() && Some(it.value) == highest))
    }

    pub async fn publish_as(&self, role: Publisher) -> Result<()> {
        let (own, mut batch) = (self.machine_key(), Batch::default());
        let known = self.store.all(&PUBLISHERS).await?;
        if known.iter().any(|it| it.key == own && it.value >= role) {
            return Ok(());
        }
        for first in known.iter().filter(|it| it.value == Publisher::First && it.key != own) {
            batch.remove(&PUBLISHERS, &first.key);
        }
        batch.put(&PUBLISHERS, &own, &role)?;
        self.store.commit(batch).await
    }

    /// For a machine that conducts no longer. It goes on publishing only if no other does.
    pub async fn stop_publishing(&self) -> Result<()> {
        let mut batch = Batch::default();
        if self.store.get(&PUBLISHERS, &self.machine_key()).await?.is_some() {
            batch.put(&PUBLISHERS, &self.machine_key(), &Publisher::First)?;
        }
        self.store.commit(batch).await
    }

    fn machine_key(&self) -> String {
        let place = (&self.env.host.machine, &self.env.host.data_dir, &self.env.root);
        Digest::of(format!("{place:?}")).short().to_owned()
    }
}
