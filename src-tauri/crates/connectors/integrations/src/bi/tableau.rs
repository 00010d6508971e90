//! Tableau Server and Cloud: documents over REST, and refresh times from the Metadata API.

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    http::{Http, Login, Request},
    kind::{CA_FILE, TIMEOUT, optional, required},
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{BiServer, Document, Holder, Schedule, Sighting, When};

pub const KIND: Kind = Kind {
    name: "tableau",
    label: "Tableau",
    role: Role::Bi,
    fields: &[
        required("url", "URL", "For Tableau Cloud, your pod's"),
        optional("site", "Site", "As in its URL. Empty for the default site"),
        required("token_name", "Token name", "Of a personal access token that nothing else uses"),
        optional("projects", "Only these projects", "Names, with commas between them"),
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Token secret"),
    privileges: "View and Download on the workbooks and data sources, and the Metadata API.",
};

pub(crate) const CONNECTOR: Connector<dyn BiServer> = Connector {
    kind: &KIND,
    open: |settings, job| {
        Box::pin(async move { Ok(Box::new(Tableau::connect(settings, job).await?) as _) })
    },
};

/// The first that takes personal access tokens. Later servers still answer it.
const VERSION: &str = "3.6";
const PAGE_SIZE: usize = 100;
const EXTRACTS: &str = "query($name: String) {
    publishedDatasources(filter: { name: $name }) { luid ...times }
    embeddedDatasources(filter: { name: $name }) { workbook { luid } ...times } }
    fragment times on Datasource {
        hasExtracts extractLastRefreshTime extractLastIncrementalUpdateTime extractLastUpdateTime }";

pub(super) struct Tableau {
    http: Http,
    site: String,
    /// In lower case. Empty for all.
    projects: Vec<String>,
}

impl Tableau {
    pub async fn connect(settings: &Settings, job: &Job) -> Result<Self> {
        let credentials = json!({
            "personalAccessTokenName": settings.require("token_name")?,
            "personalAccessTokenSecret": settings.require_secret()?.expose(),
            "site": { "contentUrl": settings.get("site").unwrap_or_default() },
        });
        let sign_in = Request::post(
            ["api", VERSION, "auth", "signin"],
            &json!({ "credentials": credentials }),
        );
        let issuer = Http::new(settings, settings.url("url")?, Login::None, job)?;
        let login =
            Login::session(issuer, sign_in, "/credentials/token").in_header("x-tableau-auth");
        let http = Http::new(settings, settings.url("url")?, login, job)?;
        let projects = settings.get("projects").unwrap_or_default().split(',');
        let projects =
            projects.map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty()).collect();
        Ok(Self {
            projects,
            site: http.issued("/credentials/site/id").await?.expose().to_owned(),
            http,
        })
    }

    /// `kind` is `workbook` or `datasource`.
    async fn documents_of(&self, kind: &str, extension: &str) -> Result<Vec<Document>> {
        let plural = format!("{kind}s");
        let path = ["api", VERSION, "sites", &self.site, &plural];
        let document = |item: &Value| {
            let (id, name) = (item["id"].as_str()?, item["name"].as_str()?);
            Some(Document {
                path: format!("{}/{}.{extension}", file_name(id), file_name(name)),
                version: item["updatedAt"].to_string(),
                source: path.into_iter().chain([id, "content"]).map(str::to_owned).collect(),
            })
        };
        let is_wanted = |item: &&Value| {
            let project = item["project"]["name"].as_str().unwrap_or_default().to_lowercase();
            self.projects.is_empty() || self.projects.contains(&project)
        };
        Ok(self
            .list(&["sites", &self.site], kind)
            .await?
            .iter()
            .filter(is_wanted)
            .filter_map(document)
            .collect())
    }

    /// Every item of a kind, of the site or with no `scope` of the server.
    async fn list(&self, scope: &[&str], kind: &str) -> Result<Vec<Value>> {
        let plural = format!("{kind}s");
        let path = [&["api", VERSION], scope, &[&plural]].concat();
        let page = |number: usize| {
            Request::get(path.clone()).query("pageSize", PAGE_SIZE).query("pageNumber", number)
        };
        let (mut all, mut number) = (Vec::new(), 1);
        self.http
            .pages(page(1), |reply| {
                let body: Value = reply.json()?;
                // The inner list is missing when it is empty, and numbers come as text.
                let items = body[&plural][kind].as_array().map_or(&[][..], Vec::as_slice);
                let total =
                    body["pagination"]["totalAvailable"].to_string().trim_matches('"').parse();
                let total: usize = total.map_err(|_| partial("its list has no total"))?;
                all.extend_from_slice(items);
                number += 1;
                Ok((!items.is_empty() && all.len() < total).then(|| page(number)))
            })
            .await?;
        Ok(all)
    }

    /// Tableau Cloud gives each subscription's schedule with it. Tableau Server only names one.
    async fn subscriptions(&self) -> Result<Vec<Schedule>> {
        let site = ["sites", &*self.site];
        let mut all = self.list(&site, "subscription").await?;
        all.retain(|it| it["suspended"] != true && it["suspended"] != "true");
        let named = match all.iter().any(|it| it["schedule"]["nextRunAt"].is_null()) {
            true => self.list(&[], "schedule").await?,
            false => Vec::new(),
        };
        let views = match all.iter().any(|it| it["content"]["type"] == "View") {
            true => self.list(&site, "view").await?,
            false => Vec::new(),
        };
        let mailing = |subscription: &Value| {
            let (own, content) = (&subscription["schedule"], &subscription["content"]);
            let schedule = named.iter().find(|it| it["id"] == own["id"]).unwrap_or(own);
            let view = views.iter().find(|it| it["id"] == content["id"]);
            scheduled(view.map_or(content, |view| &view["workbook"]), schedule, true)
        };
        Ok(all.iter().filter_map(mailing).collect())
    }

    async fn refreshes(&self) -> Result<Vec<Schedule>> {
        let path = ["api", VERSION, "sites", &self.site, "tasks", "extractRefreshes"];
        let body: Value = self.http.json(Request::get(path)).await?;
        let tasks =
            body["tasks"]["task"].as_array().into_iter().flatten().map(|it| &it["extractRefresh"]);
        let refresh = |task: &Value| {
            scheduled(task.get("workbook").or(task.get("datasource"))?, &task["schedule"], false)
        };
        Ok(tasks.filter_map(refresh).collect())
    }

    async fn extracts_called(&self, name: &str) -> Result<Vec<Value>> {
        let body = json!({ "query": EXTRACTS, "variables": { "name": name } });
        let request = Request::post(["api", "metadata", "graphql"], &body).repeatable();
        let reply = self.http.send(request).await?;
        let body: Value = reply.json()?;
        // A warning comes beside good data, unless a limit has cut the data short.
        let is_fatal = |error: &Value| {
            let details = &error["extensions"];
            details["severity"] != "WARNING"
                || details["code"].as_str().is_some_and(|it| it.contains("LIMIT"))
        };
        if let Some(place) = body["errors"].as_array().and_then(|all| all.iter().position(is_fatal))
        {
            return Err(partial(&reply.said_at(&format!("/errors/{place}/message"))));
        }
        let lists = ["publishedDatasources", "embeddedDatasources"].map(|key| &body["data"][key]);
        let sources = lists.into_iter().filter_map(Value::as_array).flatten();
        Ok(sources.filter(|source| source["hasExtracts"] == true).cloned().collect())
    }
}

#[async_trait]
impl BiServer for Tableau {
    async fn documents(&self) -> Result<Vec<Document>> {
        Ok([
            self.documents_of("datasource", "tds").await?,
            self.documents_of("workbook", "twb").await?,
        ]
        .concat())
    }

    async fn download(&self, document: &Document) -> Result<Vec<u8>> {
        let request =
            Request::get(document.source.iter().map(String::as_str)).header("accept", "*/*");
        self.http.send(request.query("includeExtract", "False")).await?.bytes().map(<[u8]>::to_vec)
    }

    /// A login may be allowed to see only one of the two lists.
    async fn schedules(&self) -> Result<Vec<Schedule>> {
        match (self.subscriptions().await, self.refreshes().await) {
            (Err(error), Err(_)) => Err(error),
            (mailings, refreshes) => Ok(mailings.into_iter().chain(refreshes).flatten().collect()),
        }
    }

    /// Names are not unique, so only an extract that came from this server's own document counts.
    async fn look_at(&self, holder: Holder<'_>) -> Result<Sighting> {
        let is_meant = |node: &Value| {
            let luid = node["luid"].as_str().or(node["workbook"]["luid"].as_str());
            luid.is_some_and(|luid| holder.id.contains(&format!("/{luid}/")))
        };
        let node =
            self.extracts_called(holder.name).await?.into_iter().find(is_meant).unwrap_or_default();
        let time = |key: &str| node[key].as_str()?.parse::<Timestamp>().ok();
        let increment = time("extractLastIncrementalUpdateTime");
        // An update that is no increment is a full refresh, or the extract's being published anew.
        let update = time("extractLastUpdateTime").filter(|update| Some(*update) > increment);
        let increment = increment.filter(|_| !holder.needs_full_refresh);
        let newest = time("extractLastRefreshTime").max(update).max(increment);
        Ok(newest.map_or(Sighting::Unknown, Sighting::Extract))
    }
}

fn scheduled(document: &Value, schedule: &Value, is_mail: bool) -> Option<Schedule> {
    let next = schedule["nextRunAt"].as_str().filter(|_| schedule["state"] != "Suspended")?;
    Some(Schedule {
        document: document["id"].as_str()?.to_owned(),
        is_mail,
        when: When::Next(next.parse().ok()?),
    })
}

/// The name as one part of a path, on any system.
fn file_name(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " -_()".contains(c);
    let plain: String = name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(60).collect();
    Some(plain.trim().to_owned())
        .filter(|plain| !plain.is_empty())
        .unwrap_or_else(|| "_".to_owned())
}

fn partial(cause: &str) -> Error {
    Error::new(
        Code::ServiceFailed,
        format!("Tableau gave only part of an answer: {cause}."),
        "On Tableau Server, have an admin turn the Metadata API on. Otherwise try again later.",
    )
}
