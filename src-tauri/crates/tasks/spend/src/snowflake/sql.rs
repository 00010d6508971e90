//! The queries on `SNOWFLAKE.ACCOUNT_USAGE`. Each sums there, so that its result stays small.

use countersign_sql::{Dialect, time::Clock};
use jiff::Timestamp;

use crate::{nodes::OWN_TAG, period::Period, tally::LISTED_QUERIES};

pub(super) const ATTRIBUTION: &str = "snowflake.account_usage.query_attribution_history";
pub(super) const HISTORY: &str = "snowflake.account_usage.query_history";
const METERING: &str = "snowflake.account_usage.warehouse_metering_history";
const ACCESS: &str = "snowflake.account_usage.access_history";

/// Some tools give every query a tag of its own.
pub(super) const MAX_GROUPS: usize = 100_000;
/// A tag that is among this many largest on any day is followed on all days.
const MOVERS_A_DAY: usize = 5;
/// Where a JSON tag may name its node, the surest first.
const NODE_KEYS: [&str; 6] =
    ["node_id", "unique_id", "model", "model_name", "node_name", "dbt_model"];
const DAY: &str = "date_part(epoch_second, date_trunc('day', start_time))";
const ACCELERATION: &str = "coalesce(credits_used_query_acceleration, 0)";

fn between(column: &str, since: Timestamp, until: Timestamp) -> String {
    Dialect::Snowflake.within(column, Clock::Zoned, since, until)
}

/// The node in a JSON tag, or else a bare tag. The rest of the JSON differs from run to run.
fn node() -> String {
    let keys = NODE_KEYS.map(|key| format!("try_parse_json(query_tag):{key}::string")).join(", ");
    format!(
        "left(coalesce({keys}, iff(try_parse_json(query_tag) is null, query_tag, ''), ''), 500)"
    )
}

fn attributed(since: Timestamp, until: Timestamp) -> String {
    format!(
        "with attributed as (
            select query_id, start_time, {DAY} as day_start, warehouse_name,
                coalesce(user_name, 'SYSTEM') as spender, {} as node,
                coalesce(credits_attributed_compute, 0) + {ACCELERATION} as credits
            from {ATTRIBUTION} where {}
        )",
        node(),
        between("start_time", since, until)
    )
}

/// Node, user, credits and queries.
pub(super) fn payers(period: Period) -> String {
    format!(
        "{} select node, spender, sum(credits), count(*) from attributed
        group by 1, 2 order by 3 desc limit {MAX_GROUPS}",
        attributed(period.since, period.until)
    )
}

/// Node, user, credits and day.
pub(super) fn movers(period: Period) -> String {
    format!(
        "{}, daily as (
            select node, spender, day_start, sum(credits) as spent from attributed group by 1, 2, 3
        ), ranked as (
            select *, row_number() over (partition by day_start order by spent desc) as place
            from daily
        )
        select node, spender, spent, day_start from ranked
        qualify min(place) over (partition by node, spender) <= {MOVERS_A_DAY}",
        attributed(period.history_since, period.until)
    )
}

/// Node, user, credits, id, time and warehouse.
pub(super) fn costliest(period: Period) -> String {
    format!(
        "{} select node, spender, credits, query_id, date_part(epoch_second, start_time),
            warehouse_name
        from attributed order by credits desc, query_id limit {LISTED_QUERIES}",
        attributed(period.since, period.until)
    )
}

/// Warehouse, day, compute and query acceleration.
pub(super) fn attributed_by_day(period: Period) -> String {
    format!(
        "select warehouse_name, {DAY}, sum(credits_attributed_compute), sum({ACCELERATION})
        from {ATTRIBUTION} where {} group by 1, 2",
        between("start_time", period.history_since, period.until)
    )
}

/// Warehouse, day, compute and cloud services.
pub(super) fn metered_by_day(period: Period) -> String {
    format!(
        "select warehouse_name, {DAY}, sum(credits_used_compute), sum(credits_used_cloud_services)
        from {METERING} where {} group by 1, 2",
        between("start_time", period.history_since, period.until)
    )
}

/// Warehouse, size, queries, those that spilled to disk and to remote storage, and the
/// milliseconds that they ran and queued.
pub(super) fn load(period: Period) -> String {
    format!(
        "select warehouse_name, warehouse_size, count(*),
            count_if(bytes_spilled_to_local_storage > 0),
            count_if(bytes_spilled_to_remote_storage > 0),
            sum(execution_time), sum(queued_overload_time)
        from {HISTORY} where {} and warehouse_size is not null group by 1, 2",
        between("start_time", period.since, period.until)
    )
}

/// The pauses in which a warehouse ran nothing, grouped by their length in minutes up to a day:
/// warehouse, that length, how many, and their seconds in all.
pub(super) fn pauses(period: Period) -> String {
    format!(
        "with pauses as (
            select warehouse_name, date_part(epoch_second, start_time)
                - max(date_part(epoch_second, end_time)) over (
                    partition by warehouse_name order by start_time
                    rows between unbounded preceding and 1 preceding
                ) as pause
            from {HISTORY} where {} and warehouse_size is not null
        )
        select warehouse_name, least(floor(pause / 60), 1440), count(*), sum(pause)
        from pauses where pause > 0 group by 1, 2",
        between("start_time", period.since, period.until)
    )
}

/// Each object with one of these names that was read, itself or through a view, and by which node.
pub(super) fn reads(period: Period, tables: &[String]) -> String {
    let names = tables.iter().map(|name| Dialect::Snowflake.literal(&name.to_uppercase()));
    let within = |column| between(column, period.history_since, period.until);
    format!(
        "with touched as (
            select a.query_id, replace(f.value:objectName::string, '\"', '') as table_name
            from {ACCESS} as a, lateral flatten(
                input => array_cat(a.direct_objects_accessed, a.base_objects_accessed)
            ) as f
            where {}
        ), named as (
            select query_id, {} as node from {HISTORY} where {}
        )
        select distinct touched.table_name, coalesce(named.node, '')
        from touched left join named on named.query_id = touched.query_id
        where upper(split_part(touched.table_name, '.', -1)) in ({})
            and coalesce(named.node, '') <> '{OWN_TAG}'
        limit {MAX_GROUPS}",
        within("a.query_start_time"),
        node(),
        within("start_time"),
        Vec::from_iter(names).join(", ")
    )
}

/// The nodes that queries have named, the latest first.
pub(super) fn nodes(view: &str, since: Timestamp, until: Timestamp) -> String {
    format!(
        "select {}, max(start_time) from {view} where {} and query_tag <> ''
        group by 1 order by 2 desc limit {MAX_GROUPS}",
        node(),
        between("start_time", since, until)
    )
}
