//! Kafka Connect: the state of each connector and its tasks.

use std::collections::BTreeMap;

use countersign_base::{Job, Result, words};
use countersign_connection::{
    Health, Kind, Role, Settings,
    http::{Http, Login, Request},
    kind::{CA_FILE, TIMEOUT, optional, required},
};
use serde::{Deserialize, Deserializer, Serialize};
use ts_rs::TS;

pub const KIND: Kind = Kind {
    name: "kafka_connect",
    label: "Kafka Connect",
    role: Role::Ingestion,
    fields: &[
        required("url", "URL", "http://connect.internal:8083"),
        optional("user", "User", "For basic auth"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Password"),
    privileges: "GET on /connectors. No connector's configuration is read.",
};

pub struct KafkaConnect(Http);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Connector {
    pub name: String,
    /// What is wrong with it, as a sentence. `None` when it and all its tasks run.
    pub fault: Option<String>,
}

#[derive(Deserialize)]
struct Expanded {
    status: ConnectorStatus,
}

/// As Kafka Connect gives it, but for its traces.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ConnectorStatus {
    pub connector: Part,
    #[serde(default)]
    pub tasks: Vec<Part>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

/// The connector itself, or one of its tasks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "ConnectorPart")]
pub struct Part {
    pub id: Option<u32>,
    pub state: String,
    pub worker_id: Option<String>,
    /// Only the exception's class. Its message may quote a row or a password.
    #[serde(default, deserialize_with = "exception_class")]
    pub trace: Option<String>,
}

fn exception_class<'d, D: Deserializer<'d>>(from: D) -> Result<Option<String>, D::Error> {
    let trace = Option::<String>::deserialize(from)?.unwrap_or_default();
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '.' | '$' | '_');
    let class = trace.split(|c| !is_name(c)).next().and_then(|it| it.rsplit('.').next());
    Ok(class.filter(|it| it.ends_with("Exception") || it.ends_with("Error")).map(str::to_owned))
}

impl KafkaConnect {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        Http::new(settings, settings.url("url")?, Login::basic_or_bearer(settings)?, job).map(Self)
    }

    pub async fn connectors(&self) -> Result<Vec<Connector>> {
        let request = Request::get(["connectors"]).query("expand", "status");
        let all: BTreeMap<String, Expanded> = self.0.json(request).await?;
        let connector = |(name, Expanded { status }): (String, _)| Connector {
            fault: status.fault().map(|fault| format!("The connector {name} {fault}.")),
            name,
        };
        Ok(all.into_iter().map(connector).collect())
    }

    pub async fn status(&self, connector: &str) -> Result<ConnectorStatus> {
        self.0.json(Request::get(["connectors", connector, "status"])).await
    }

    pub async fn test(&self) -> Result<Health> {
        Ok(health(&self.connectors().await?))
    }
}

pub fn health(connectors: &[Connector]) -> Health {
    let faults: Vec<_> = connectors.iter().filter_map(|it| it.fault.as_deref()).collect();
    match (connectors.len(), faults.is_empty()) {
        (0, _) => Health::bad("It answers, and has no connectors."),
        (_, false) => Health::bad(faults.join(" ")),
        (all, true) => {
            Health::good(format!("Every task of {} runs.", words::count(all, "connector")))
        }
    }
}

impl ConnectorStatus {
    fn fault(&self) -> Option<String> {
        let halted = self.tasks.iter().filter(|task| task.state != "RUNNING");
        let halted =
            words::list(halted.map(|task| {
                format!("task {} is {}", task.id.unwrap_or_default(), task.describe())
            }));
        match (self.connector.state == "RUNNING", self.tasks.is_empty(), halted.is_empty()) {
            (false, ..) => Some(format!("is {}", self.connector.describe())),
            (true, true, _) => Some("is RUNNING, but has no tasks".to_owned()),
            (true, false, false) => Some(format!("is RUNNING, but {halted}")),
            (true, false, true) => None,
        }
    }
}

impl Part {
    fn describe(&self) -> String {
        match &self.trace {
            Some(class) => format!("{} with {class}", self.state),
            None => self.state.clone(),
        }
    }
}
