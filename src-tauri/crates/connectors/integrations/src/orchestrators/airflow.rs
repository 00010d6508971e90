//! Airflow 2 and 3. The server says which it is.

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result};
use countersign_connection::{
    Connector, Health, Kind, Role, Settings,
    http::{Failure, Http, Login, Request},
    kind::{CA_FILE, TIMEOUT, optional, required},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Orchestrator, Order, RemoteRun, outcome};

pub const KIND: Kind = Kind {
    name: "airflow",
    label: "Airflow",
    role: Role::Rerun,
    fields: &[
        required("url", "URL", "https://airflow.internal"),
        required("dag", "DAG", "Its id"),
        optional("user", "User", "Empty when the secret is a bearer token"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Password or token"),
    privileges: "Read and edit on that DAG, and read and create on DAG runs.",
};

pub(crate) const CONNECTOR: Connector<dyn Orchestrator> = Connector {
    kind: &KIND,
    open: |settings, job| {
        Box::pin(async move { Ok(Box::new(Airflow::connect(settings, job).await?) as _) })
    },
};

pub(super) struct Airflow {
    http: Http,
    is_third: bool,
    dag: String,
}

#[derive(Deserialize)]
struct Dag {
    is_paused: Option<bool>,
    has_import_errors: Option<bool>,
    /// Version 2's word for a DAG whose file is still there, and version 3's for one whose is not.
    is_active: Option<bool>,
    is_stale: Option<bool>,
}

#[derive(Deserialize)]
struct DagRun {
    dag_run_id: String,
    state: String,
}

impl Airflow {
    pub async fn connect(settings: &Settings, job: &Job) -> Result<Self> {
        let (url, dag) = (settings.url("url")?, settings.require("dag")?.to_owned());
        // A gateway in front of Airflow wants its token here too. Version 3 refuses basic auth.
        let token = settings.secret.as_ref().filter(|_| settings.get("user").is_none());
        let probe =
            Http::new(settings, url.clone(), token.map_or(Login::None, Login::bearer), job)?;
        let version = probe.send(Request::get(["api", "v2", "version"])).await?;
        let is_third = version.json::<Value>().is_ok_and(|reply| reply["version"].is_string());
        let login = match settings.get("user").filter(|_| is_third) {
            Some(user) => {
                let body =
                    json!({ "username": user, "password": settings.require_secret()?.expose() });
                Login::session(probe, Request::post(["auth", "token"], &body), "/access_token")
            }
            None => Login::basic_or_bearer(settings)?,
        };
        Ok(Self { http: Http::new(settings, url, login, job)?, is_third, dag })
    }

    fn path<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&["api", if self.is_third { "v2" } else { "v1" }, "dags", &self.dag], rest].concat()
    }

    fn run(&self, DagRun { dag_run_id: id, state }: DagRun) -> RemoteRun {
        let page = match self.is_third {
            true => Request::get(["dags", &self.dag, "runs", &id]),
            false => Request::get(["dags", &self.dag, "grid"]).query("dag_run_id", &id),
        };
        let succeeded = outcome(&state, "success", &["failed"]);
        RemoteRun { link: self.http.link(&page), succeeded, id, state }
    }
}

#[async_trait]
impl Orchestrator for Airflow {
    async fn test(&self) -> Result<Health> {
        let (dag, name): (Dag, _) =
            (self.http.json(Request::get(self.path(&[]))).await?, &self.dag);
        Ok(match dag {
            Dag { is_paused: Some(true), .. } => {
                Health::bad(format!("The DAG {name} is paused, so a run would stay queued."))
            }
            Dag { is_active: Some(false), .. } | Dag { is_stale: Some(true), .. } => {
                Health::bad(format!("The DAG {name} is no longer among Airflow's files."))
            }
            Dag { has_import_errors: Some(true), .. } => {
                Health::bad(format!("The DAG {name} has import errors."))
            }
            _ => Health::good(format!("The DAG {name} takes runs.")),
        })
    }

    async fn find(&self, order: &Order) -> Result<Option<RemoteRun>> {
        let reply = self.http.send(Request::get(self.path(&["dagRuns", &order.key]))).await?;
        (reply.status != 404).then(|| Ok(self.run(reply.json()?))).transpose()
    }

    async fn queue(&self, order: &Order) -> Result<RemoteRun, Failure> {
        let mut body = json!({ "dag_run_id": order.key, "conf": order.parameters() });
        if self.is_third {
            body["logical_date"] = Value::Null;
        }
        let reply =
            self.http.send(Request::post(self.path(&["dagRuns"]), &body).repeatable()).await?;
        match reply.status {
            // An earlier attempt has made it.
            409 => Ok(self.look_at(&order.key).await?),
            _ => Ok(self.run(reply.json()?)),
        }
    }

    fn knows_keys(&self) -> bool {
        true
    }

    async fn look_at(&self, id: &str) -> Result<RemoteRun> {
        let run = self.run(self.http.json(Request::get(self.path(&["dagRuns", id]))).await?);
        // It would otherwise be followed for ever.
        if run.succeeded.is_none()
            && let Health { is_healthy: false, summary } = self.test().await?
        {
            let hint =
                "Put that right in Airflow. The run is kept, and Countersign goes on with it.";
            return Err(Error::new(Code::WrongState, summary, hint));
        }
        Ok(run)
    }
}
