//! Queues an approved rerun in the team's own scheduler, once, and follows it.

mod adf;
mod airflow;
mod dagster;
mod dbt_cloud;
mod prefect;

use std::{fs, path::Path, time::Duration};

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result, files};
use countersign_connection::{Connector, Health, Kind, Role, Settings, http::Failure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

pub const LOCAL_DBT_KIND: Kind = Kind {
    name: "dbt",
    label: "Local dbt",
    role: Role::Rerun,
    fields: &[],
    secret: None,
    privileges: "Those of dbt's own profile.",
};

/// How long a request whose reply was lost may take to show up as a run.
const GRACE: SignedDuration = SignedDuration::from_mins(5);
const LOOKS_AFTER_A_LOST_REPLY: u32 = 3;
const LONGEST_POLL: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Order {
    /// Names this one attempt. It has only letters, digits and dashes.
    pub key: String,
    /// The arguments of each dbt command, in order.
    pub commands: Vec<Vec<String>>,
    pub models: Vec<String>,
    pub full_refresh: Vec<String>,
    /// The commit that has the signed code.
    pub commit: Option<String>,
    /// No run of it can be older.
    pub placed_at: Timestamp,
}

impl Order {
    /// What a pipeline is given, under the same names everywhere.
    fn parameters(&self) -> Map<String, Value> {
        let all = [
            ("countersign_key", json!(self.key)),
            ("commands", json!(self.commands)),
            ("models", json!(self.models)),
            ("full_refresh", json!(self.full_refresh)),
        ];
        all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// For services that take only text. A list becomes its JSON.
    fn text_parameters(&self) -> impl Iterator<Item = (String, String)> {
        let text = |value: Value| value.as_str().map_or(value.to_string(), str::to_owned);
        self.parameters().into_iter().map(move |(name, value)| (name, text(value)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RemoteRun {
    pub id: String,
    /// `None` until it has ended.
    pub succeeded: Option<bool>,
    /// In the service's own words.
    pub state: String,
    pub link: Option<String>,
}

#[async_trait]
pub trait Orchestrator: Send + Sync {
    /// Unhealthy when a run that was queued now would not do its work.
    async fn test(&self) -> Result<Health>;

    async fn find(&self, order: &Order) -> Result<Option<RemoteRun>>;

    async fn queue(&self, order: &Order) -> Result<RemoteRun, Failure>;

    /// Whether the service itself refuses a second run with the same key.
    fn knows_keys(&self) -> bool;

    async fn look_at(&self, id: &str) -> Result<RemoteRun>;

    /// The service's id for the pipeline, where the settings have only its name.
    async fn pipeline_id(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

/// A new one is a module, and a line here.
pub(crate) static ALL: &[Connector<dyn Orchestrator>] = &[
    prefect::CONNECTOR,
    airflow::CONNECTOR,
    dagster::CONNECTOR,
    adf::CONNECTOR,
    dbt_cloud::CONNECTOR,
];

pub async fn connect(settings: &Settings, job: &Job) -> Result<Box<dyn Orchestrator>> {
    Connector::open(ALL, settings, job).await
}

/// Finds the order's run, or queues it. It can be called again after any error or crash.
///
/// `sent` is a file that exists from just before the request until it is known not to have
/// arrived. While it does, a service that knows no keys is never asked a second time. `None` means
/// that the one request has left no run.
pub async fn queue_once(
    orchestrator: &dyn Orchestrator,
    order: &Order,
    sent: &Path,
) -> Result<Option<RemoteRun>> {
    if let Some(run) = orchestrator.find(order).await? {
        return Ok(Some(run));
    }
    if sent.exists() && !orchestrator.knows_keys() {
        let sent_at = files::read_text(sent, files::MIB)?.parse().unwrap_or(order.placed_at);
        return if Timestamp::now().duration_since(sent_at) > GRACE {
            Ok(None)
        } else {
            Err(in_doubt())
        };
    }
    files::write(sent, Timestamp::now().to_string())?;
    let failure = match orchestrator.queue(order).await {
        Ok(run) => return Ok(Some(run)),
        Err(failure) => failure,
    };
    if !failure.may_have_arrived {
        fs::remove_file(sent).map_err(|error| Error::io("remove", sent, &error))?;
        return Err(failure.error);
    }
    for look in 0..LOOKS_AFTER_A_LOST_REPLY {
        tokio::time::sleep(Duration::from_millis(500) * look).await;
        if let Some(run) = orchestrator.find(order).await? {
            return Ok(Some(run));
        }
    }
    Err(failure.error.with_hint(in_doubt().hint))
}

/// Waits for the run's end. Cancelling stops the waiting, and not the run.
pub async fn follow(
    orchestrator: &dyn Orchestrator,
    mut run: RemoteRun,
    job: &Job,
) -> Result<RemoteRun> {
    let mut pause = Duration::from_millis(250);
    while run.succeeded.is_none() {
        job.report(format!("The run is {}", run.state.to_lowercase()));
        job.unless_cancelled(async {
            tokio::time::sleep(pause).await;
            Ok(())
        })
        .await?;
        match orchestrator.look_at(&run.id).await {
            // A new run can be unknown for a moment.
            Err(error) if error.code == Code::NotFound && pause < Duration::from_secs(4) => {}
            newer => run = newer?,
        }
        pause = pause.mul_f32(1.5).min(LONGEST_POLL);
    }
    Ok(run)
}

fn in_doubt() -> Error {
    Error::new(
        Code::Unreachable,
        "The request for the rerun got no reply, and no run has shown up yet.",
        "Run `countersign conduct` again in a few minutes. It looks for the run, and never makes a second.",
    )
}

/// A state that is in neither list has not ended, so a new one is never taken for a success.
fn outcome(state: &str, success: &str, failures: &[&str]) -> Option<bool> {
    (state == success || failures.contains(&state)).then_some(state == success)
}

fn lacks_parameter(what: &str, parameter: &str) -> Health {
    Health::bad(format!(
        "{what} has no parameter `{parameter}`, so it cannot be told what was signed."
    ))
}
