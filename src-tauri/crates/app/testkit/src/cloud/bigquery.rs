use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    BigQueryJob, ENDLESS, Engine, JobRights, Outcome, ROWS_IN_A_PAGE, RsaKey, jobs::History,
};
use crate::{Answer, Call, Mock, Postgres};

pub(super) const EMAIL: &str = "reader@warehouse.iam.example.invalid";
const TOKEN: &str = "an-access-token";
pub(super) const LOCATION: &str = "europe-north1";
const LEAST_BYTES_FOR_A_TABLE: u64 = 10 << 20;

/// The project `warehouse`, and Google's token service.
pub struct BigQuery {
    pub mock: Mock,
    pub key: RsaKey,
    history: Arc<Mutex<History>>,
    filtered: Arc<Mutex<Vec<String>>>,
}

struct Project {
    key: RsaKey,
    engine: Engine,
    /// One that still runs has no outcome.
    jobs: Vec<Option<Outcome>>,
    /// Tables with row access policies, none of which grants the account `TRUE`.
    filtered: Arc<Mutex<Vec<String>>>,
    history: Arc<Mutex<History>>,
}

impl BigQuery {
    /// The service account.
    pub const USER: &str = EMAIL;

    pub fn start(tables: &Postgres) -> Self {
        let (key, engine) = (RsaKey::generate(), Engine::start("bigquery", tables));
        let history = Arc::<Mutex<History>>::default();
        let filtered = Arc::<Mutex<Vec<String>>>::default();
        let mut project = Project {
            key: key.clone(),
            engine,
            jobs: Vec::new(),
            filtered: filtered.clone(),
            history: history.clone(),
        };
        Self { mock: Mock::start(move |call| project.serve(call)), key, history, filtered }
    }

    /// Puts a row access policy on `dataset.table`, and grants the account no `TRUE` filter.
    pub fn protect(&self, name: &str) {
        self.filtered.lock().unwrap().push(name.to_owned());
    }

    /// Adds jobs to those that the project lists.
    pub fn record(&self, jobs: impl IntoIterator<Item = BigQueryJob>) {
        let mut history = self.history.lock().unwrap();
        jobs.into_iter().for_each(|job| history.record(job));
    }

    pub fn grant(&self, rights: JobRights) {
        self.history.lock().unwrap().rights = rights;
    }

    /// Each listing says from now on that it has skipped this location.
    pub fn lose_location(&self, location: &str) {
        self.history.lock().unwrap().unreachable.push(location.to_owned());
    }

    pub fn bytes_billed_since(&self, since: Timestamp) -> u64 {
        self.history.lock().unwrap().total(since)
    }

    pub fn settings(&self) -> [(&str, &str); 2] {
        [("url", &self.mock.url), ("project", "warehouse")]
    }

    /// As Google's console saves it.
    pub fn key_file(&self, key: &RsaKey) -> String {
        let token_uri = format!("{}/token", self.mock.url);
        let file = json!({ "type": "service_account", "client_email": EMAIL, "private_key": key.pem, "token_uri": token_uri });
        format!("{file:#}")
    }
}

impl Project {
    fn serve(&mut self, call: &Call) -> Answer {
        if call.path == "/token" {
            return self.issue(call);
        }
        if call.header("authorization") != format!("Bearer {TOKEN}") {
            return refusal(401, "authError", "Invalid credentials");
        }
        let (method, path) = call.route();
        assert_eq!(path[..4], ["bigquery", "v2", "projects", "warehouse"]);
        match (method, &path[4..]) {
            ("POST", ["queries"]) => self.submit(&call.json()),
            ("GET", ["datasets", dataset, "tables", table]) => self.table(dataset, table),
            ("GET", ["datasets", dataset, "tables", table, "data"]) => {
                match self.filtered.lock().unwrap().contains(&format!("{dataset}.{table}")) {
                    true => refusal(403, "accessDenied", "User does not have full access"),
                    false => Answer::ok(json!({ "kind": "bigquery#tableDataList" })),
                }
            }
            ("POST", ["jobs"]) => self.dry_run(&call.json()["configuration"]),
            ("GET", ["jobs"]) => self.history.lock().unwrap().list(call),
            _ if call.parameter("location") != LOCATION => refusal(404, "notFound", "No such job"),
            ("GET", ["queries", job]) => self.page(job.parse().unwrap(), call),
            ("POST", ["jobs", _, "cancel"]) => Answer::ok(json!({})),
            _ => panic!("{call:?}"),
        }
    }

    fn issue(&self, call: &Call) -> Answer {
        let form: BTreeMap<_, _> = url::form_urlencoded::parse(call.body.as_bytes()).collect();
        assert_eq!(form["grant_type"], "urn:ietf:params:oauth:grant-type:jwt-bearer");
        let Some(claims) = self.key.claims(&form["assertion"]) else {
            let refusal =
                json!({ "error": "invalid_grant", "error_description": "Invalid JWT Signature." });
            return Answer::new(400, refusal);
        };
        assert!(claims["iss"] == EMAIL && claims["aud"] == "https://oauth2.googleapis.com/token");
        assert!(
            ["/auth/bigquery", "/auth/drive"]
                .iter()
                .all(|it| claims["scope"].to_string().contains(it))
        );
        Answer::ok(json!({ "access_token": TOKEN, "expires_in": 3599 }))
    }

    fn submit(&mut self, body: &Value) -> Answer {
        assert!(body["useLegacySql"] == false && body["jobTimeoutMs"].is_string(), "{body}");
        assert!(body["requestId"].as_str().unwrap().len() <= 36);
        let cap: u64 = body["maximumBytesBilled"].as_str().unwrap().parse().unwrap();
        let sql = body["query"].as_str().unwrap();
        let outcome = (!sql.contains(ENDLESS)).then(|| self.engine.run(sql));
        match &outcome {
            Some(Outcome { error: Some(error), .. }) => return refusal(400, "invalidQuery", error),
            Some(outcome) if body["dryRun"] == true => {
                return Answer::ok(
                    json!({ "jobComplete": true, "schema": schema(outcome), "jobReference": { "projectId": "warehouse", "location": LOCATION } }),
                );
            }
            Some(outcome) if outcome.tables * LEAST_BYTES_FOR_A_TABLE > cap => {
                return refusal(
                    500,
                    "bytesBilledLimitExceeded",
                    "Query exceeded limit for bytes billed",
                );
            }
            _ => self.jobs.push(outcome),
        }
        Answer::ok(unfinished(self.jobs.len() - 1))
    }

    /// Only of all the rows of one view.
    fn dry_run(&mut self, configuration: &Value) -> Answer {
        assert!(configuration["dryRun"] == true && configuration["query"]["useLegacySql"] == false);
        let sql = configuration["query"]["query"].as_str().unwrap().replace('`', "");
        let mut name = sql.rsplit(['.', ' ']);
        let (view, dataset) = (name.next().unwrap(), name.next().unwrap());
        let under = self.engine.ask(&json!([dataset, view])).rows;
        let table = |row: &Vec<Option<String>>| json!({ "projectId": "warehouse", "datasetId": row[0], "tableId": row[1] });
        let tables = Value::from_iter(under.iter().map(table));
        Answer::ok(json!({ "statistics": { "query": { "referencedTables": tables } } }))
    }

    fn page(&self, job: usize, call: &Call) -> Answer {
        let mut page = unfinished(job);
        let Some(outcome) = &self.jobs[job] else { return Answer::ok(page) };
        assert_eq!(call.parameter("formatOptions.useInt64Timestamp"), "true");
        let start = call.parameter("pageToken").parse().unwrap_or(0);
        let row = |row: &Vec<Option<String>>| {
            let cell = |(cell, (_, kind)): (&Option<String>, &(_, String))| json!({ "v": cell.as_ref().map(|cell| encode(cell, kind)) });
            json!({ "f": Value::from_iter(row.iter().zip(&outcome.columns).map(cell)) })
        };
        (page["jobComplete"], page["schema"]) = (true.into(), schema(outcome));
        page["totalBytesProcessed"] = (outcome.tables * 1024).to_string().into();
        if !outcome.rows.is_empty() {
            page["rows"] = outcome.rows[start..].iter().take(ROWS_IN_A_PAGE).map(row).collect();
        }
        if start + ROWS_IN_A_PAGE < outcome.rows.len() {
            page["pageToken"] = (start + ROWS_IN_A_PAGE).to_string().into();
        }
        Answer::ok(page)
    }

    fn table(&mut self, dataset: &str, table: &str) -> Answer {
        let listing = self.engine.run(&format!(
            "select row_count, table_type, cast(unix_millis(last_altered) as string) from warehouse.listing.tables \
             where table_schema = '{dataset}' and table_name = '{table}'"
        ));
        let Some(listed) = listing.rows.first() else {
            return refusal(404, "notFound", "Not found");
        };
        let kind = listed[1].as_ref().unwrap().trim_start_matches("BASE ");
        let empty = self.engine.run(&format!("select * from warehouse.{dataset}.{table} limit 0"));
        Answer::ok(json!({
            "type": kind, "numRows": listed[0], "schema": schema(&empty),
            "creationTime": listed[2], "lastModifiedTime": listed[2],
        }))
    }
}

fn unfinished(job: usize) -> Value {
    json!({ "jobComplete": false, "jobReference": { "jobId": job.to_string(), "location": LOCATION } })
}

pub(super) fn refusal(status: u16, reason: &str, message: &str) -> Answer {
    let error = json!({ "code": status, "message": message, "errors": [{ "reason": reason }] });
    Answer::new(status, json!({ "error": error }))
}

fn schema(outcome: &Outcome) -> Value {
    let field = |(name, kind): &(String, String)| {
        let kind = match kind.as_str() {
            "DOUBLE" | "FLOAT" => "FLOAT",
            "TIMESTAMP" => "DATETIME",
            "TIMESTAMP WITH TIME ZONE" => "TIMESTAMP",
            "BOOLEAN" | "DATE" => kind,
            _ if kind.starts_with("DECIMAL") => "NUMERIC",
            _ if kind.contains("INT") => "INTEGER",
            _ => "STRING",
        };
        json!({ "name": name, "type": kind, "mode": "NULLABLE" })
    };
    json!({ "fields": Value::from_iter(outcome.columns.iter().map(field)) })
}

fn encode(cell: &str, kind: &str) -> String {
    let time = || Timestamp::from_microsecond(cell.parse().unwrap()).unwrap();
    match kind {
        "DATE" => time().strftime("%Y-%m-%d").to_string(),
        "TIMESTAMP" => time().strftime("%Y-%m-%dT%H:%M:%S%.f").to_string(),
        _ => cell.to_owned(),
    }
}
