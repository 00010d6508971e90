//! What the ingestion services say, as evidence in a diagnosis.

use countersign_base::{Job, Result, words};
use countersign_connection::Role;
use countersign_graph::{Asset, AssetKind, Graph};
use countersign_integrations::kafka::{self, Connector, KafkaConnect};
use countersign_repair::{CauseKind, Diagnosis, Evidence};

use super::Diagnoser;

impl Diagnoser {
    /// Asks only when the fault came in from outside dbt, or nobody knows where it came from.
    pub async fn add_ingestion_evidence(
        &self,
        diagnosis: &mut Diagnosis,
        graph: &Graph,
        job: &Job,
    ) -> Result<()> {
        let is_unknown = diagnosis.cause.kind == CauseKind::Unknown;
        let is_loaded = |asset: &&Asset| matches!(asset.kind, AssetKind::Source | AssetKind::Table);
        let table = graph.get(&diagnosis.cause.asset).filter(|it| is_unknown || is_loaded(it));
        let (Some(table), config) = (table, self.env.config()?) else { return Ok(()) };
        for (name, _) in config.with_role(Role::Ingestion) {
            let asked = async {
                KafkaConnect::new(&self.connections.settings_of(name).await?, job)?
                    .connectors()
                    .await
            };
            let connectors = asked.await;
            job.ensure_active()?;
            self.connections
                .note_status(
                    name,
                    connectors.as_deref().map(kafka::health).map_err(Clone::clone),
                    0,
                )
                .await?;
            let findings = match connectors {
                Ok(connectors) => findings(name, &connectors, table),
                Err(error) => vec![(format!("Could not check {name}. {}", error.message), false)],
            };
            diagnosis.evidence.extend(findings.into_iter().map(|(finding, at_fault)| Evidence {
                rows_sql: None,
                untested: None,
                finding,
                sql: None,
                asset: table.id.clone(),
                at_fault,
            }));
        }
        Ok(())
    }
}

/// Kafka Connect's status does not say what a connector writes, so only its name can tie it to a table.
fn findings(service: &str, connectors: &[Connector], table: &Asset) -> Vec<(String, bool)> {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let own = letters(table.relation.as_ref().map_or(&table.name, |relation| relation.table()));
    let finding = |connector: &Connector| {
        let fault = connector.fault.as_ref()?;
        Some(match letters(&connector.name).contains(&own) {
            true => (format!("In Kafka Connect ({service}): {fault}"), true),
            false => (
                format!("In Kafka Connect ({service}): {fault} It may not feed {}.", table.name),
                false,
            ),
        })
    };
    let faults: Vec<_> = connectors.iter().filter_map(finding).collect();
    let all_run = format!(
        "Kafka Connect ({service}) has {}, and no task is down now. It keeps no history.",
        words::count(connectors.len(), "connector")
    );
    if faults.is_empty() { vec![(all_run, false)] } else { faults }
}
