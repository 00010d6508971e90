//! The jobs that the BigQuery mock's project has run, as `jobs.list` tells them.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    ROWS_IN_A_PAGE,
    bigquery::{EMAIL, LOCATION, refusal},
};
use crate::{Answer, Call};

#[derive(Debug, Clone)]
pub struct BigQueryJob {
    pub at: Timestamp,
    pub user: String,
    pub labels: Vec<(String, String)>,
    pub bytes_billed: u64,
    /// Each as `project.dataset.table`.
    pub reads: Vec<String>,
    /// With any, it is a script, and is billed their sum.
    pub statements: Vec<Self>,
}

impl BigQueryJob {
    pub fn new(at: Timestamp, user: &str, bytes_billed: u64) -> Self {
        let user = user.to_owned();
        Self { at, user, labels: vec![], bytes_billed, reads: vec![], statements: vec![] }
    }

    /// Labelled as dbt does it with `job-label`.
    #[must_use]
    pub fn of_node(mut self, unique_id: &str) -> Self {
        let label = unique_id.to_lowercase().replace(|c| !is_allowed_in_a_label(c), "_");
        self.labels.push(("node_id".to_owned(), label.chars().take(63).collect()));
        self
    }

    fn billed(&self) -> u64 {
        self.bytes_billed + self.statements.iter().map(Self::billed).sum::<u64>()
    }

    fn listed(&self, id: &str) -> Value {
        let table = |name: &String| {
            let parts: Vec<_> = name.split('.').collect();
            json!({ "projectId": parts[0], "datasetId": parts[1], "tableId": parts[2] })
        };
        let mut job = json!({
            "jobReference": { "projectId": "warehouse", "jobId": id, "location": LOCATION },
            "state": "DONE",
            "user_email": self.user,
            "configuration": { "jobType": "QUERY" },
            "statistics": {
                "creationTime": self.at.as_millisecond().to_string(),
                "query": { "totalBytesBilled": self.billed().to_string() },
            },
        });
        for (key, value) in &self.labels {
            job["configuration"]["labels"][key] = value.as_str().into();
        }
        if !self.statements.is_empty() {
            job["statistics"]["numChildJobs"] = self.statements.len().to_string().into();
            job["statistics"]["query"]["statementType"] = "SCRIPT".into();
        } else if !self.reads.is_empty() {
            job["statistics"]["query"]["referencedTables"] = self.reads.iter().map(table).collect();
        }
        job
    }
}

fn is_allowed_in_a_label(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '_' | '-')
}

/// What the service account may see of other users' jobs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum JobRights {
    /// `bigquery.jobs.listAll`
    #[default]
    All,
    /// `bigquery.jobs.list`
    Redacted,
    Own,
}

#[derive(Default)]
pub(super) struct History {
    jobs: Vec<BigQueryJob>,
    pub rights: JobRights,
    pub unreachable: Vec<String>,
}

impl History {
    pub fn record(&mut self, job: BigQueryJob) {
        let is_valid = |text: &str| text.len() <= 63 && text.chars().all(is_allowed_in_a_label);
        assert!(job.labels.iter().all(|(key, value)| is_valid(key) && is_valid(value)), "{job:?}");
        self.jobs.push(job);
    }

    pub fn total(&self, since: Timestamp) -> u64 {
        self.jobs.iter().filter(|job| job.at >= since).map(BigQueryJob::billed).sum()
    }

    pub fn list(&self, call: &Call) -> Answer {
        assert!(matches!(call.parameter("stateFilter"), "" | "done"), "{call:?}");
        let all_users = call.parameter("allUsers") == "true";
        if all_users && self.rights == JobRights::Own {
            let message = "Access Denied: User does not have bigquery.jobs.list permission.";
            return refusal(403, "accessDenied", message);
        }
        let number = |name: &str| call.query.get(name).map(|it| it.parse::<u64>().unwrap());
        let created =
            number("minCreationTime").unwrap_or(0)..=number("maxCreationTime").unwrap_or(u64::MAX);
        let (prefix, jobs) = match call.parameter("parentJobId").strip_prefix("job-") {
            Some(script) => (
                format!("script-{script}"),
                &self.jobs[script.parse::<usize>().unwrap()].statements,
            ),
            None => ("job".to_owned(), &self.jobs),
        };
        let mut jobs: Vec<_> = jobs.iter().enumerate().collect();
        jobs.retain(|(_, job)| {
            (all_users || job.user == EMAIL) && created.contains(&(job.at.as_millisecond() as u64))
        });
        jobs.sort_by_key(|(_, job)| std::cmp::Reverse(job.at));

        let start = number("pageToken").unwrap_or(0) as usize;
        let size = number("maxResults").map_or(50, |asked| ROWS_IN_A_PAGE.min(asked as usize));
        let listed = jobs.iter().skip(start).take(size).map(|(number, job)| {
            let mut listed = job.listed(&format!("{prefix}-{number}"));
            let is_redacted = self.rights == JobRights::Redacted && job.user != EMAIL;
            if is_redacted || call.parameter("projection") != "full" {
                listed.as_object_mut().unwrap().remove("configuration");
            }
            if is_redacted {
                listed.as_object_mut().unwrap().remove("user_email");
                listed["statistics"]["query"].as_object_mut().unwrap().remove("referencedTables");
            }
            listed
        });
        let mut page = json!({ "kind": "bigquery#jobList" });
        if start < jobs.len() {
            page["jobs"] = listed.collect();
        }
        if start + size < jobs.len() {
            page["nextPageToken"] = (start + size).to_string().into();
        }
        if !self.unreachable.is_empty() {
            page["unreachable"] = json!(self.unreachable);
        }
        if let Some(fields) = call.query.get("fields") {
            keep_only(&mut page, &Vec::from_iter(fields.split(',')));
        }
        Answer::ok(page)
    }
}

/// A partial response, for paths such as `jobs/statistics/creationTime`.
fn keep_only(value: &mut Value, paths: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| keep_only(item, paths)),
        Value::Object(fields) => fields.retain(|name, field| {
            if paths.contains(&name.as_str()) {
                return true;
            }
            let below = paths.iter().filter_map(|it| it.strip_prefix(name)?.strip_prefix('/'));
            let below: Vec<_> = below.collect();
            keep_only(field, &below);
            !below.is_empty()
        }),
        _ => {}
    }
}
