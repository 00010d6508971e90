//! Whose files the team's graph is made from. A laptop's manifest may be of any branch.

use countersign_base::{Digest, Job, Result};
use countersign_store::Batch;

use crate::{
    records::{HEARTBEAT, ONLY, PUBLISHERS, Publisher},
    workspace::Workspace,
};

impl Workspace {
    /// The machines that run the watch do. Until one has, it is the machine that first read the project.
    pub async fn publishes_the_graph(&self) -> Result<bool> {
        if self.shared.is_none() {
            return Ok(true);
        }
        let mut publishers = self.store.all(&PUBLISHERS).await?;
        if publishers.iter().any(|it| it.value == Publisher::Conductor) {
            publishers.retain(|it| it.value == Publisher::Conductor);
        }
        if !publishers.is_empty() {
            return Ok(publishers.iter().any(|it| it.key == self.machine_key()));
        }
        let conductor = self.store.get(&HEARTBEAT, ONLY).await?;
        if conductor.is_some_and(|beat| beat.machine != self.host.machine) {
            return Ok(false);
        }
        self.publish_as(Publisher::First).await.map(|()| true)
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

    /// Reads this machine's manifest, whatever its schemas, since a person has said that it is production's.
    pub async fn take_up_the_graph(&self, job: &Job) -> Result<()> {
        self.publish_as(Publisher::First).await?;
        self.sync_moving(true, job).await.map(drop)
    }

    fn machine_key(&self) -> String {
        let place = (&self.host.machine, &self.host.data_dir, &self.root);
        Digest::of(format!("{place:?}")).short().to_owned()
    }
}
