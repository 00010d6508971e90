//! The jobs that have ended in a BigQuery project. Listing them is free.

use std::collections::BTreeMap;

use countersign_base::{Relation, Result};
use countersign_connection::http::Request;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de::Error as _};

use super::{BigQuery, path};

const JOBS_IN_A_PAGE: usize = 1000;
/// A whole job holds its SQL and its plan, and a page of those is too large to read.
const FIELDS: &str = "nextPageToken,unreachable,jobs/jobReference/jobId,jobs/user_email,\
    jobs/configuration/labels,jobs/statistics/creationTime,jobs/statistics/numChildJobs,\
    jobs/statistics/query/totalBytesBilled,jobs/statistics/query/referencedTables";

#[derive(Debug, Clone, Copy)]
pub struct JobFilter<'a> {
    pub since: Timestamp,
    /// Not included.
    pub until: Timestamp,
    /// Otherwise only those of the connection's own account.
    pub all_users: bool,
    /// Lists the statements of this script. Without it, a script is one job with their sum.
    pub script: Option<&'a str>,
}

#[derive(Debug)]
pub struct JobPage {
    /// Newest first. There may be none, and another page all the same.
    pub jobs: Vec<EndedJob>,
    pub next: Option<String>,
    /// The locations whose jobs are left out.
    pub unreachable: Vec<String>,
}

#[derive(Debug)]
pub struct EndedJob {
    pub id: String,
    pub at: Timestamp,
    /// `None` when BigQuery has redacted the job.
    pub user: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub bytes_billed: i64,
    /// Empty for a script, whose statements each have their own.
    pub tables_read: Vec<Relation>,
    pub is_script: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    #[serde(default)]
    jobs: Vec<Listed>,
    next_page_token: Option<String>,
    #[serde(default)]
    unreachable: Vec<String>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default, rename = "jobReference")]
    reference: Reference,
    user_email: Option<String>,
    #[serde(default)]
    configuration: Configuration,
    statistics: Statistics,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    job_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    labels: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statistics {
    #[serde(deserialize_with = "instant")]
    creation_time: Timestamp,
    #[serde(default, deserialize_with = "integer")]
    num_child_jobs: i64,
    /// Loads, copies and extracts have none.
    #[serde(default)]
    query: QueryStatistics,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueryStatistics {
    #[serde(deserialize_with = "integer")]
    total_bytes_billed: i64,
    referenced_tables: Vec<TableReference>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TableReference {
    project_id: String,
    dataset_id: String,
    table_id: String,
}

/// 64-bit numbers come as strings.
fn integer<'de, D: Deserializer<'de>>(from: D) -> Result<i64, D::Error> {
    String::deserialize(from)?.parse().map_err(D::Error::custom)
}

fn instant<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
    Timestamp::from_millisecond(integer(from)?).map_err(D::Error::custom)
}

impl BigQuery {
    /// `page` is the `next` of the page before.
    pub async fn ended_jobs(&self, filter: JobFilter<'_>, page: Option<&str>) -> Result<JobPage> {
        let request = Request::get(path(&self.project, &["jobs"]))
            .query("allUsers", filter.all_users)
            .query("projection", "full")
            .query("stateFilter", "done")
            .query("minCreationTime", filter.since.as_millisecond())
            .query("maxCreationTime", filter.until.as_millisecond() - 1)
            .query("maxResults", JOBS_IN_A_PAGE)
            .query("fields", FIELDS)
            .query_if("parentJobId", filter.script)
            .query_if("pageToken", page);
        let listing: Listing = self.http.json(request).await?;
        Ok(JobPage {
            jobs: listing.jobs.into_iter().map(EndedJob::from).collect(),
            next: listing.next_page_token.filter(|token| !token.is_empty()),
            unreachable: listing.unreachable,
        })
    }
}

impl From<Listed> for EndedJob {
    fn from(job: Listed) -> Self {
        let Statistics { creation_time, num_child_jobs, query } = job.statistics;
        let tables = query.referenced_tables.into_iter();
        Self {
            id: job.reference.job_id,
            at: creation_time,
            user: job.user_email.filter(|email| email.contains('@')),
            labels: job.configuration.labels,
            bytes_billed: query.total_bytes_billed,
            tables_read: tables
                .map(|it| Relation::new([it.project_id, it.dataset_id, it.table_id]))
                .collect(),
            is_script: num_child_jobs > 0,
        }
    }
}
