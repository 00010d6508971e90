//! Prefect's server, and Prefect Cloud.

use async_trait::async_trait;
use countersign_base::{Job, Result};
use countersign_connection::{
    Connector, Health, Kind, Role, Settings,
    http::{Failure, Http, Login, Request},
    kind::{CA_FILE, TIMEOUT, optional, required},
};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{Orchestrator, Order, RemoteRun, lacks_parameter, outcome};

pub const KIND: Kind = Kind {
    name: "prefect",
    label: "Prefect",
    role: Role::Rerun,
    fields: &[
        required("url", "API URL", "As in PREFECT_API_URL"),
        required("deployment", "Deployment", "flow/deployment"),
        optional("user", "User", "For a server with basic auth. Empty for Cloud"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("API key or password"),
    privileges: "In Cloud, the workspace's Runner role.",
};

pub(crate) const CONNECTOR: Connector<dyn Orchestrator> = Connector {
    kind: &KIND,
    open: |settings, job| Box::pin(async move { Ok(Box::new(Prefect::new(settings, job)?) as _) }),
};

pub(super) struct Prefect {
    http: Http,
    flow: String,
    deployment: String,
    pages: String,
}

#[derive(Deserialize)]
struct Deployment {
    id: String,
    status: Option<String>,
    #[serde(default)]
    parameter_openapi_schema: Value,
}

#[derive(Deserialize)]
struct FlowRun {
    id: String,
    state_type: Option<String>,
}

impl Deployment {
    fn takes(&self, parameter: &str) -> bool {
        self.parameter_openapi_schema["properties"].get(parameter).is_some()
    }
}

impl Prefect {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        let names = settings.require("deployment")?.split_once('/');
        let (flow, deployment) =
            names.ok_or_else(|| settings.mistake("needs its `deployment` as flow/deployment"))?;
        let url = settings.url("url")?;
        Ok(Self {
            pages: pages_of(&url),
            http: Http::new(settings, url, Login::basic_or_bearer(settings)?, job)?,
            flow: flow.to_owned(),
            deployment: deployment.to_owned(),
        })
    }

    async fn deployment(&self) -> Result<Deployment> {
        self.http.json(Request::get(["deployments", "name", &self.flow, &self.deployment])).await
    }

    fn run(&self, FlowRun { id, state_type }: FlowRun) -> RemoteRun {
        let state = state_type.unwrap_or_else(|| "PENDING".to_owned());
        RemoteRun {
            succeeded: outcome(&state, "COMPLETED", &["FAILED", "CRASHED", "CANCELLED"]),
            link: Some(format!("{}/runs/flow-run/{id}", self.pages)),
            id,
            state,
        }
    }
}

#[async_trait]
impl Orchestrator for Prefect {
    async fn test(&self) -> Result<Health> {
        let deployment = self.deployment().await?;
        let name = format!("The deployment {}/{}", self.flow, self.deployment);
        Ok(match deployment.status.as_deref() {
            _ if !deployment.takes("commands") => lacks_parameter(&name, "commands"),
            // A run waits for its worker, and is not lost.
            Some("NOT_READY") => {
                Health::good(format!("{name} takes runs. No worker polls it now."))
            }
            _ => Health::good(format!("{name} takes runs.")),
        })
    }

    async fn find(&self, order: &Order) -> Result<Option<RemoteRun>> {
        let filter =
            json!({ "flow_runs": { "idempotency_key": { "any_": [order.key] } }, "limit": 1 });
        let request = Request::post(["flow_runs", "filter"], &filter).repeatable();
        Ok(self.http.json::<Vec<FlowRun>>(request).await?.pop().map(|run| self.run(run)))
    }

    async fn queue(&self, order: &Order) -> Result<RemoteRun, Failure> {
        let (deployment, mut parameters) = (self.deployment().await?, order.parameters());
        // Prefect refuses a parameter that the flow does not have.
        parameters.retain(|name, _| deployment.takes(name));
        let body =
            json!({ "idempotency_key": order.key, "name": order.key, "parameters": parameters });
        let request = Request::post(["deployments", &deployment.id, "create_flow_run"], &body);
        Ok(self.run(self.http.send(request.repeatable()).await?.json()?))
    }

    async fn pipeline_id(&self) -> Result<Option<String>> {
        Ok(Some(self.deployment().await?.id))
    }

    fn knows_keys(&self) -> bool {
        true
    }

    async fn look_at(&self, id: &str) -> Result<RemoteRun> {
        Ok(self.run(self.http.json(Request::get(["flow_runs", id])).await?))
    }
}

/// Where people see what the API at `url` holds.
fn pages_of(url: &Url) -> String {
    let api = url.as_str().trim_end_matches('/');
    match api.strip_prefix("https://api.prefect.cloud/api/accounts/") {
        Some(rest) => {
            format!(
                "https://app.prefect.cloud/account/{}",
                rest.replace("/workspaces/", "/workspace/")
            )
        }
        None => api.trim_end_matches("/api").to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn cloud_has_its_pages_on_another_host() {
        let api = "https://api.prefect.cloud/api/accounts/a/workspaces/w/".parse().unwrap();
        assert_eq!(super::pages_of(&api), "https://app.prefect.cloud/account/a/workspace/w");
    }
}
