//! Azure Data Factory. It has no idempotency key, so a run is found by one of its parameters.

use std::collections::BTreeMap;

use async_trait::async_trait;
use countersign_base::{Job, Result};
use countersign_connection::{
    Connector, Health, Kind, Role, Settings,
    http::{Failure, Http, Login, Request},
    kind::{CA_FILE, TIMEOUT, required, usually},
};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Orchestrator, Order, RemoteRun, lacks_parameter, outcome};

pub const KIND: Kind = Kind {
    name: "adf",
    label: "Azure Data Factory",
    role: Role::Rerun,
    fields: &[
        required("tenant", "Tenant", "Its id"),
        required("client_id", "Client", "The application's id"),
        required("subscription", "Subscription", "Its id"),
        required("resource_group", "Resource group", "Its name"),
        required("factory", "Factory", "Its name"),
        required("pipeline", "Pipeline", "Its name"),
        usually("url", "Management URL", "https://management.azure.com"),
        usually("login_url", "Login URL", "https://login.microsoftonline.com"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Client secret"),
    privileges: "On the factory: pipelines/read, pipelines/createrun/action, pipelineruns/read \
                     and querypipelineruns/action.",
};

pub(crate) const CONNECTOR: Connector<dyn Orchestrator> = Connector {
    kind: &KIND,
    open: |settings, job| {
        Box::pin(async move { Ok(Box::new(DataFactory::new(settings, job)?) as _) })
    },
};

const KEY: &str = "countersign_key";
/// Our clock and Azure's may differ.
const MARGIN: SignedDuration = SignedDuration::from_hours(24);

pub(super) struct DataFactory {
    http: Http,
    /// The segments of the factory's resource id.
    factory: Vec<String>,
    pipeline: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PipelineRun {
    run_id: String,
    status: Option<String>,
    #[serde(default)]
    parameters: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    value: Vec<PipelineRun>,
    continuation_token: Option<String>,
}

impl DataFactory {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        let url = settings.url("url")?;
        let scope = format!("{}/.default", url.origin().ascii_serialization());
        let form = [
            ("grant_type", "client_credentials"),
            ("client_id", settings.require("client_id")?),
            ("client_secret", settings.require_secret()?.expose()),
            ("scope", &scope),
        ];
        let sign_in =
            Request::form([settings.require("tenant")?, "oauth2", "v2.0", "token"], &form);
        let issuer = Http::new(settings, settings.url("login_url")?, Login::None, job)?;
        let factory = [
            ["subscriptions", settings.require("subscription")?],
            ["resourceGroups", settings.require("resource_group")?],
            ["providers", "Microsoft.DataFactory"],
            ["factories", settings.require("factory")?],
        ];
        Ok(Self {
            http: Http::new(settings, url, Login::session(issuer, sign_in, "/access_token"), job)?,
            factory: factory.concat().into_iter().map(str::to_owned).collect(),
            pipeline: settings.require("pipeline")?.to_owned(),
        })
    }

    fn request(&self, rest: &[&str], body: Option<&Value>) -> Request {
        let path = self.factory.iter().map(String::as_str).chain(rest.iter().copied());
        let request = match body {
            Some(body) => Request::post(path, body),
            None => Request::get(path),
        };
        request.query("api-version", "2018-06-01")
    }

    async fn declared_parameters(&self) -> Result<Value> {
        let mut pipeline: Value =
            self.http.json(self.request(&["pipelines", &self.pipeline], None)).await?;
        Ok(pipeline.pointer_mut("/properties/parameters").map(Value::take).unwrap_or_default())
    }

    fn run(&self, PipelineRun { run_id: id, status, .. }: PipelineRun) -> RemoteRun {
        let (state, factory) =
            (status.unwrap_or_else(|| "Queued".to_owned()), self.factory.join("/"));
        RemoteRun {
            succeeded: outcome(&state, "Succeeded", &["Failed", "Cancelled"]),
            link: Some(format!(
                "https://adf.azure.com/monitoring/pipelineruns/{id}?factory=/{factory}"
            )),
            id,
            state,
        }
    }
}

#[async_trait]
impl Orchestrator for DataFactory {
    async fn test(&self) -> Result<Health> {
        let (declared, name) =
            (self.declared_parameters().await?, format!("The pipeline {}", self.pipeline));
        Ok(match [KEY, "commands"].into_iter().find(|needed| declared.get(needed).is_none()) {
            Some(missing) => lacks_parameter(&name, missing),
            None => Health::good(format!("{name} takes runs.")),
        })
    }

    async fn find(&self, order: &Order) -> Result<Option<RemoteRun>> {
        let mut query = json!({
            "lastUpdatedAfter": order.placed_at.checked_sub(MARGIN).unwrap_or(order.placed_at),
            "lastUpdatedBefore": Timestamp::now().checked_add(MARGIN).unwrap_or(order.placed_at),
            "filters": [{ "operand": "PipelineName", "operator": "Equals", "values": [self.pipeline] }],
        });
        let request =
            |query: &Value| self.request(&["queryPipelineRuns"], Some(query)).repeatable();
        let mut found = None;
        self.http
            .pages(request(&query), |reply| {
                let page: Page = reply.json()?;
                found = page.value.into_iter().find(|run| run.parameters[KEY] == *order.key);
                Ok(page.continuation_token.filter(|_| found.is_none()).map(|token| {
                    query["continuationToken"] = token.into();
                    request(&query)
                }))
            })
            .await?;
        Ok(found.map(|run| self.run(run)))
    }

    async fn queue(&self, order: &Order) -> Result<RemoteRun, Failure> {
        let declared = self.declared_parameters().await?;
        let parameters: BTreeMap<_, _> =
            order.text_parameters().filter(|(name, _)| declared.get(name).is_some()).collect();
        let request =
            self.request(&["pipelines", &self.pipeline, "createRun"], Some(&json!(parameters)));
        Ok(self.run(self.http.send(request).await?.created()?))
    }

    fn knows_keys(&self) -> bool {
        false
    }

    async fn look_at(&self, id: &str) -> Result<RemoteRun> {
        Ok(self.run(self.http.json(self.request(&["pipelineruns", id], None)).await?))
    }
}
