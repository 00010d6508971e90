//! What came of each connection's last test or use.

use countersign_api::ConnectionStatus;
use countersign_base::{Code, Result};
use countersign_connection::Health;

use super::Connections;
use crate::{config::Config, records::CONNECTIONS};

impl Connections {
    pub async fn note_status(
        &self,
        name: &str,
        outcome: Result<Health>,
        unsent: usize,
    ) -> Result<()> {
        let (at, machine) = (self.env.now(), self.env.host.machine.clone());
        let (health, error) = (outcome.clone().ok(), outcome.err());
        self.store
            .put(&CONNECTIONS, name, &ConnectionStatus { at, machine, health, error, unsent })
            .await
    }

    /// Passes on the outcome of a call to a service, which becomes its last status.
    pub async fn noting<T>(&self, name: &str, outcome: Result<T>) -> Result<T> {
        if !outcome.as_ref().is_err_and(|error| error.code == Code::Cancelled) {
            let health =
                outcome.as_ref().map(|_| Health::good("It answered.")).map_err(Clone::clone);
            self.note_status(name, health, 0).await?;
        }
        outcome
    }

    /// The connections whose last test or use went wrong.
    pub async fn failing_connections(&self, config: &Config) -> Result<Vec<String>> {
        let mut all = self.store.all(&CONNECTIONS).await?;
        all.retain(|last| last.unsent > 0 || !last.health.as_ref().is_some_and(|it| it.is_healthy));
        Ok(all
            .into_iter()
            .map(|last| last.key)
            .filter(|it| config.connections.contains_key(it))
            .collect())
    }
}
