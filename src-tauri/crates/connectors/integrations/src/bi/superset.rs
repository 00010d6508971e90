//! Superset, and Preset, which differs only in its login.

use async_trait::async_trait;
use countersign_base::{Digest, Job, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    http::{Http, Login, Request},
    kind::{CA_FILE, TIMEOUT, required, usually},
};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{BiServer, Document, Holder, Schedule, Sighting, When};

pub const KIND: Kind = Kind {
    name: "superset",
    label: "Superset",
    role: Role::Bi,
    fields: &[
        required("url", "URL", "https://superset.internal"),
        required("user", "User", "One that can log in with a password"),
        usually("provider", "Login provider", "db"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Password"),
    privileges: "Read on datasets, charts and dashboards, access to their data, and \
                     can_export on ImportExportRestApi.",
};

pub(crate) const CONNECTOR: Connector<dyn BiServer> = Connector {
    kind: &KIND,
    open: |settings, job| Box::pin(async move { Ok(Box::new(Superset::new(settings, job)?) as _) }),
};

pub const PRESET_KIND: Kind = Kind {
    name: "preset",
    label: "Preset",
    role: Role::Bi,
    fields: &[
        required("url", "Workspace URL", "As in the browser"),
        required("token_name", "API token", "The token, and not its secret"),
        usually("login_url", "Login URL", "https://api.app.preset.io"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("API secret"),
    privileges: "A role in that workspace that may export its assets.",
};

pub(crate) const PRESET_CONNECTOR: Connector<dyn BiServer> = Connector {
    kind: &PRESET_KIND,
    open: |settings, job| {
        Box::pin(async move { Ok(Box::new(Superset::in_preset(settings, job)?) as _) })
    },
};

pub(super) struct Superset(Http);

#[derive(Deserialize)]
struct Page {
    count: usize,
    result: Vec<Value>,
}

impl Superset {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        let (user, password) = (settings.require("user")?, settings.require_secret()?.expose());
        let body = json!({ "username": user, "password": password, "provider": settings.require("provider")? });
        let sign_in = Request::post(["api", "v1", "security", "login"], &body);
        Self::with(settings, "url", sign_in, "/access_token", job)
    }

    pub fn in_preset(settings: &Settings, job: &Job) -> Result<Self> {
        let (name, secret) = (settings.require("token_name")?, settings.require_secret()?.expose());
        let sign_in = Request::post(["v1", "auth", ""], &json!({ "name": name, "secret": secret }));
        Self::with(settings, "login_url", sign_in, "/payload/access_token", job)
    }

    fn with(
        settings: &Settings,
        issuer: &str,
        sign_in: Request,
        token_at: &'static str,
        job: &Job,
    ) -> Result<Self> {
        let issuer = Http::new(settings, settings.url(issuer)?, Login::None, job)?;
        Http::new(settings, settings.url("url")?, Login::session(issuer, sign_in, token_at), job)
            .map(Self)
    }

    async fn list(&self, kind: &str) -> Result<Vec<Value>> {
        let page = |number: usize| {
            Request::get(["api", "v1", kind, ""])
                .query("q", format!("(page:{number},page_size:100)"))
        };
        let (mut all, mut number) = (Vec::new(), 0);
        self.0
            .pages(page(0), |reply| {
                let Page { count, result } = reply.json()?;
                let is_last = result.is_empty() || all.len() + result.len() >= count;
                all.extend(result);
                number += 1;
                Ok((!is_last).then(|| page(number)))
            })
            .await?;
        Ok(all)
    }

    /// `None` for a chart that was saved without its query, or that the server would work out in
    /// the background, which it refuses with a 401 to anything but a browser.
    async fn cached_at(&self, chart: &str) -> Result<Option<Timestamp>> {
        let reply = self.0.send(Request::get(["api", "v1", "chart", chart, "data", ""])).await?;
        if matches!(reply.status, 400 | 401) {
            return Ok(None);
        }
        let data: Value = reply.json()?;
        let time = |query: &Value| match query["cached_dttm"]
            .as_str()
            .filter(|_| query["is_cached"] == true)
        {
            Some(text) => {
                text.parse().or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?)).ok()
            }
            None => Some(Timestamp::now()),
        };
        Ok(data["result"].as_array().into_iter().flatten().map(time).min().flatten())
    }
}

#[async_trait]
impl BiServer for Superset {
    /// One bundle of everything.
    async fn documents(&self) -> Result<Vec<Document>> {
        let mut changes = Vec::new();
        for kind in ["dataset", "chart", "dashboard"] {
            let stamp = |it: &Value| format!("{kind} {} {}", it["id"], it["changed_on_utc"]);
            changes.extend(self.list(kind).await?.iter().map(stamp));
        }
        changes.sort();
        // A database's settings are in no list, so they are read again each day.
        let version =
            Digest::of(format!("{}{changes:?}", Timestamp::now().strftime("%F"))).to_string();
        let source = ["api", "v1", "assets", "export", ""].map(String::from).into();
        Ok(Vec::from_iter(changes.first().map(|_| Document {
            path: "export.zip".to_owned(),
            version,
            source,
        })))
    }

    async fn download(&self, document: &Document) -> Result<Vec<u8>> {
        let request =
            Request::get(document.source.iter().map(String::as_str)).header("accept", "*/*");
        self.0.send(request).await?.bytes().map(<[u8]>::to_vec)
    }

    /// An alert has a schedule too, but sends nothing unless its condition holds.
    async fn schedules(&self) -> Result<Vec<Schedule>> {
        let mut reports = self.list("report").await?;
        reports.retain(|it| it["active"] == true && it["type"] == "Report");
        let mut schedules = Vec::new();
        for kind in ["dashboard", "chart"] {
            let key = format!("{kind}_id");
            if reports.iter().all(|it| it[&key].is_null()) {
                continue;
            }
            let documents = self.list(kind).await?;
            schedules.extend(reports.iter().filter_map(|report| {
                let document =
                    documents.iter().find(|it| it["id"] == report[&key])?["uuid"].as_str()?;
                let pattern = report["crontab"].as_str()?.to_owned();
                let timezone = report["timezone"].as_str().unwrap_or("UTC").to_owned();
                Some(Schedule {
                    document: document.to_owned(),
                    is_mail: true,
                    when: When::Cron { pattern, timezone },
                })
            }));
        }
        Ok(schedules)
    }

    async fn look_at(&self, holder: Holder<'_>) -> Result<Sighting> {
        let is_meant = |it: &&Value| {
            it["uuid"].as_str().is_some_and(|uuid| holder.id.ends_with(&format!("/{uuid}")))
        };
        let Some(id) =
            self.list("dataset").await?.iter().find(is_meant).map(|it| it["id"].to_string())
        else {
            return Ok(Sighting::Unknown);
        };
        let related: Value =
            self.0.json(Request::get(["api", "v1", "dataset", &id, "related_objects"])).await?;
        let mut times = Vec::new();
        for chart in related["charts"]["result"].as_array().into_iter().flatten() {
            // One chart that cannot be seen makes the whole answer unknown.
            let Some(time) = self.cached_at(&chart["id"].to_string()).await? else {
                return Ok(Sighting::Unknown);
            };
            times.push(time);
        }
        Ok(times.into_iter().min().map_or(Sighting::Unknown, Sighting::Cache))
    }
}
