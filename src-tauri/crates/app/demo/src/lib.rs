//! The demo's files and the SQL that loads its data.
//!
//! It holds no result, and nothing else in Countersign knows the names in it.

use jiff::{SignedDuration, Timestamp};

pub const PROJECT: &str = "dbt";
pub const WAREHOUSE: &str = "warehouse.duckdb";
pub const ENGINEER: &str = "Analytics engineer (demo) <demo@example.invalid>";
pub const DATA_OWNER: &str = "Data owner (demo)";
pub const ANALYST: &str = "Finance analyst (demo)";
pub const BI_OWNER: &str = "BI owner (demo)";

/// The dashboards that the BI owner has, each with the hour at which it is mailed out.
pub const MAILINGS: [(&str, Option<i8>); 3] =
    [("Daily sales", Some(7)), ("Store performance", Some(9)), ("Fleet today", None)];

/// The analyst's request: a role, a dashboard and a reason.
pub const ACCESS: [&str; 3] =
    ["finance_analyst", "Daily sales", "To reconcile this quarter's sales with the ledger."];
/// The planned move: a connection, and the report whose tables go there.
pub const MIGRATION: [&str; 2] = ["lakehouse", "Store performance"];
pub const SECOND_WAREHOUSE: &str = "lakehouse.duckdb";

macro_rules! embedded {
    ($path:literal) => {
        ($path, include_str!(concat!("../workspace/", $path)))
    };
}

/// Each file's path in the workspace, and its content.
pub const FILES: &[(&str, &str)] = &[
    ("dbt/.gitignore", "target/\nlogs/\n.user.yml\n"),
    embedded!("bi/power-bi/Store performance.Report/definition.pbir"),
    embedded!("bi/power-bi/Stores.SemanticModel/definition.pbism"),
    embedded!("bi/power-bi/Stores.SemanticModel/definition/model.tmdl"),
    embedded!("bi/power-bi/Stores.SemanticModel/definition/tables/Store sales.tmdl"),
    embedded!("bi/superset/charts/minutes.yaml"),
    embedded!("bi/superset/dashboards/fleet.yaml"),
    embedded!("bi/superset/databases/warehouse.yaml"),
    embedded!("bi/superset/datasets/warehouse/trips.yaml"),
    embedded!("bi/superset/metadata.yaml"),
    embedded!("bi/tableau/Daily sales.twb"),
    embedded!("countersign.toml"),
    embedded!("dbt/dbt_project.yml"),
    embedded!("dbt/models/customers/customers.yml"),
    embedded!("dbt/models/customers/dim_customers.sql"),
    embedded!("dbt/models/customers/loyalty_members.sql"),
    embedded!("dbt/models/fleet/dim_vehicles.sql"),
    embedded!("dbt/models/fleet/fct_trips.sql"),
    embedded!("dbt/models/fleet/fleet.yml"),
    embedded!("dbt/models/orders/fct_orders.sql"),
    embedded!("dbt/models/orders/orders.yml"),
    embedded!("dbt/models/orders/sales_by_channel.sql"),
    embedded!("dbt/models/orders/stg_orders.sql"),
    embedded!("dbt/models/stores/fct_store_sales.sql"),
    embedded!("dbt/models/stores/stores.yml"),
    embedded!("dbt/profiles.yml"),
];

/// The sources as they stand at one moment.
pub struct Load {
    pub at: Timestamp,
    pub story: &'static str,
    pub sql: String,
}

/// Oldest first. The last is at `now`.
pub fn loads(now: Timestamp) -> [Load; 3] {
    let hour = now - SignedDuration::from_secs(now.as_second().rem_euclid(3600));
    let faulty = hour - SignedDuration::from_hours(2);
    let healthy = faulty - SignedDuration::from_hours(6 * 24);
    let load = |at: Timestamp, story| {
        let times = [("healthy", healthy), ("faulty", faulty), ("latest", now), ("until", at)];
        let set = times.map(|(name, time)| {
            format!("set variable {name} = timestamp '{}';\n", time.strftime("%F %T"))
        });
        let sql =
            set.concat() + include_str!("../data/feeds.sql") + include_str!("../data/load.sql");
        Load { at, story, sql }
    };
    [
        load(healthy, "Loading a month of healthy data"),
        load(faulty, "Loading this week, with its faults"),
        load(now, "Loading the last few hours"),
    ]
}
