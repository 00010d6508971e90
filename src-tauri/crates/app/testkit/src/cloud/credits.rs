//! What the Snowflake mock's account has used, as `ACCOUNT_USAGE` and `SHOW WAREHOUSES` tell it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Outcome;

#[derive(Debug, Clone)]
pub struct SnowflakeQuery {
    pub at: Timestamp,
    pub seconds: i64,
    pub warehouse: String,
    pub user: String,
    pub tag: String,
    /// With none, it was too short to be in `QUERY_ATTRIBUTION_HISTORY`.
    pub credits: f64,
    pub acceleration: Option<f64>,
    pub spilled_bytes: u64,
    pub queued_seconds: i64,
    /// Each as `DATABASE.SCHEMA.TABLE`.
    pub reads: Vec<String>,
}

impl SnowflakeQuery {
    /// It runs for ten seconds, and neither waits nor spills.
    pub fn new(at: Timestamp, warehouse: &str, user: &str, tag: &str, credits: f64) -> Self {
        Self {
            at,
            seconds: 10,
            warehouse: warehouse.to_owned(),
            user: user.to_owned(),
            tag: tag.to_owned(),
            credits,
            acceleration: None,
            spilled_bytes: 0,
            queued_seconds: 0,
            reads: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Credits {
    /// Each with the size that its warehouse had then.
    queries: Vec<(SnowflakeQuery, String)>,
    /// Compute and cloud services, by hour and warehouse.
    metered: BTreeMap<(Timestamp, String), (f64, f64)>,
    pub warehouses: BTreeMap<String, (String, Option<u32>)>,
    pub denied: Vec<String>,
}

impl Credits {
    pub fn record(&mut self, query: SnowflakeQuery) {
        self.meter(query.at, &query.warehouse, query.credits, 0.0);
        let size = self.warehouses.get(&query.warehouse).map_or("X-Small", |it| &it.0).to_owned();
        self.queries.push((query, size));
    }

    pub fn meter(&mut self, at: Timestamp, warehouse: &str, compute: f64, cloud_services: f64) {
        let hour = Timestamp::from_second(at.as_second() / 3600 * 3600).unwrap();
        let used = self.metered.entry((hour, warehouse.to_owned())).or_default();
        *used = (used.0 + compute, used.1 + cloud_services);
    }

    pub fn total(&self, since: Timestamp) -> f64 {
        let hours = self.metered.iter().filter(|((hour, _), _)| *hour >= since);
        let queries = self.queries.iter().filter(|(query, _)| query.at >= since);
        hours.map(|(_, used)| used.0 + used.1).sum::<f64>()
            + queries.filter_map(|(query, _)| query.acceleration).sum::<f64>()
    }

    /// The rows of each view that the role may read.
    pub fn views(&self) -> Value {
        let (mut attributed, mut history, mut accessed) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (query, size)) in self.queries.iter().enumerate() {
            let objects = query.reads.iter();
            let objects =
                objects.map(|name| json!({ "objectDomain": "Table", "objectName": name }));
            let objects = Value::from_iter(objects);
            // Each view takes the columns that it has.
            let row = json!({
                "query_id": format!("query-{number}"),
                "warehouse_name": query.warehouse,
                "warehouse_size": size,
                "user_name": query.user,
                "query_tag": query.tag,
                "start_time": query.at,
                "query_start_time": query.at,
                "end_time": query.at + SignedDuration::from_secs(query.queued_seconds + query.seconds),
                "execution_time": query.seconds * 1000,
                "queued_overload_time": query.queued_seconds * 1000,
                "bytes_spilled_to_local_storage": query.spilled_bytes,
                "bytes_spilled_to_remote_storage": 0,
                "credits_attributed_compute": query.credits,
                "credits_used_query_acceleration": query.acceleration,
                "direct_objects_accessed": objects,
                "base_objects_accessed": objects,
            });
            attributed.extend((query.credits > 0.0).then(|| row.clone()));
            accessed.extend((!query.reads.is_empty()).then(|| row.clone()));
            history.push(row);
        }
        let metered = self.metered.iter().map(|((hour, warehouse), (compute, cloud_services))| {
            json!({
                "start_time": hour,
                "end_time": *hour + SignedDuration::from_hours(1),
                "warehouse_name": warehouse,
                "credits_used": compute + cloud_services,
                "credits_used_compute": compute,
                "credits_used_cloud_services": cloud_services,
            })
        });
        let views = [
            ("query_attribution_history", attributed),
            ("query_history", history),
            ("access_history", accessed),
            ("warehouse_metering_history", metered.collect()),
        ];
        let is_denied = |view: &str| self.denied.iter().any(|it| it.eq_ignore_ascii_case(view));
        Value::from_iter(views.into_iter().filter(|(view, _)| !is_denied(view)))
    }

    /// Unlike those of a query, its columns are named in lower case.
    pub fn show_warehouses(&self) -> Outcome {
        let names = ["name", "state", "type", "size", "running", "auto_suspend", "auto_resume"];
        let kind = |name| if matches!(name, "running" | "auto_suspend") { "INT" } else { "TEXT" };
        let rows = self.warehouses.iter().map(|(name, (size, auto_suspend))| {
            let known = [name.as_str(), "SUSPENDED", "STANDARD", size, "0"];
            let rest = [auto_suspend.map(|seconds| seconds.to_string()), Some("true".to_owned())];
            known.map(|cell| Some(cell.to_owned())).into_iter().chain(rest).collect()
        });
        let columns = names.map(|name| (name.to_owned(), kind(name).to_owned())).into();
        Outcome { columns, rows: rows.collect(), ..Outcome::default() }
    }
}
