//! Credits, from Snowflake's record of queries and the meters of its warehouses.

mod metering;
mod sql;
mod tuning;
mod warehouse;

use countersign_base::{Code, Error, Relation, Result, words};
use countersign_sql::time::{HOUR, from_epoch};
use countersign_warehouses::{Row, Snowflake, Warehouse};
use jiff::{Timestamp, civil::Date};

use crate::{
    QuerySpend, SpendUnit,
    meter::{Question, Readers, Reading, Sighting, or_unknown},
    nodes::{Nodes, Payer},
    period::day_of,
    tally::Tally,
};

pub(crate) use warehouse::{Size, VirtualWarehouse};

/// Sums of floats that differ by less are the same.
const ROUNDING: f64 = 1e-7;
/// Until a query is charged, its credits look like idle time.
const ATTRIBUTION_LAG: i64 = 8 * HOUR;
const USAGE_VIEWER: &str = "USAGE_VIEWER";
const GOVERNANCE_VIEWER: &str = "GOVERNANCE_VIEWER";

/// `role` is the database role that may read the query's views.
async fn ask(client: &Snowflake, sql: String, role: &str) -> Result<Vec<Row>> {
    let explain = |error: Error| match error.code {
        Code::QueryFailed if error.message.contains("not authorized") => {
            error.with_hint(format!("Grant the connection the database role SNOWFLAKE.{role}."))
        }
        _ => error,
    };
    Ok(client.query(&sql).await.map_err(explain)?.rows)
}

fn text(row: &Row, index: usize) -> &str {
    row.text(index).unwrap_or_default()
}

fn number(row: &Row, index: usize) -> f64 {
    row.number(index).unwrap_or_default()
}

fn time(row: &Row, index: usize) -> Result<Timestamp> {
    from_epoch(row.integer(index)).ok_or_else(|| {
        Error::new(Code::ServiceFailed, "Snowflake gave usage without a time.", "Try again.")
    })
}

fn day(row: &Row, index: usize) -> Result<Date> {
    time(row, index).map(day_of)
}

pub(crate) async fn read(client: &Snowflake, question: &Question<'_>) -> Result<Reading> {
    let Question { period, job, .. } = *question;
    let (mut tally, mut unknown) = (Tally::new(SpendUnit::Credits, period), Vec::new());
    job.report_step("Reading the credits of Snowflake's queries", 0, 4);
    // The views grow meanwhile. Totals are read after their parts, so that they are no smaller.
    attribute(client, question, &mut tally).await?;
    let attributed = ask(client, sql::attributed_by_day(period), USAGE_VIEWER).await?;

    job.report_step("Reading the meters of Snowflake's warehouses", 1, 4);
    let metered = ask(client, sql::metered_by_day(period), USAGE_VIEWER).await;
    let loss =
        "Idle time and cloud services could not be read, so no warehouse setting was judged.";
    let metered = or_unknown(metered, loss, &mut unknown)?;
    let settled = period.settled(ATTRIBUTION_LAG);
    let usage = metering::reconcile(&mut tally, &attributed, metered.as_deref(), settled)?;

    job.report_step("Looking at the warehouses' settings", 2, 4);
    let savings = tuning::savings(client, settled, &usage, &mut unknown).await;
    let loss = "The warehouses' size and auto-suspend could not be judged.";
    let savings = or_unknown(savings, loss, &mut unknown)?.unwrap_or_default();

    job.report_step("Looking for reads of unused models", 3, 4);
    let loss = "ACCESS_HISTORY, which needs Enterprise Edition, could not be searched for reads.";
    let readers = or_unknown(readers(client, question).await, loss, &mut unknown)?;
    let readers = readers.unwrap_or_else(|| Readers::unknown(loss));
    Ok(Reading { tally, sees_every_tag: true, readers, savings, unknown })
}

async fn attribute(client: &Snowflake, question: &Question<'_>, tally: &mut Tally) -> Result<()> {
    let Question { graph, nodes, period, .. } = *question;
    let payer = |row: &Row| nodes.by_tag(text(row, 0), text(row, 1));
    let groups = ask(client, sql::payers(period), USAGE_VIEWER).await?;
    for row in &groups {
        tally.add_to_payer(payer(row), number(row, 2), row.count(3).try_into().unwrap_or(0));
    }
    if groups.len() == sql::MAX_GROUPS {
        let groups = words::count(sql::MAX_GROUPS, "pair");
        tally.caveats.push(format!("Only the costliest {groups} of tag and user are told apart."));
    }
    for row in ask(client, sql::movers(period), USAGE_VIEWER).await? {
        tally.add_to_mover(day(&row, 3)?, payer(&row), number(&row, 2));
    }
    for row in ask(client, sql::costliest(period), USAGE_VIEWER).await? {
        tally.queries.push(QuerySpend {
            id: text(&row, 3).to_owned(),
            at: time(&row, 4)?,
            user: text(&row, 1).to_owned(),
            warehouse: row.text(5).map(str::to_owned),
            model: payer(&row).model().map(|id| graph.name(id).to_owned()),
            amount: number(&row, 2),
        });
    }
    Ok(())
}

async fn readers(client: &Snowflake, question: &Question<'_>) -> Result<Readers> {
    let Question { nodes, period, unread, unread_tables, .. } = *question;
    let tables = unread.iter().filter_map(|model| model.relation.as_ref());
    let tables = Vec::from_iter(tables.map(|relation| relation.table().to_owned()));
    if tables.is_empty() {
        return Ok(Readers::default());
    }
    let reads = ask(client, sql::reads(period, &tables), GOVERNANCE_VIEWER).await?;
    let mut readers = Readers::unknown("Reads through a share or a replica are not seen.");
    for row in &reads {
        let reader = nodes.by_tag(text(row, 1), "");
        readers.note(&Relation::new(text(row, 0).split('.')), reader.model(), unread_tables);
    }
    if reads.len() < sql::MAX_GROUPS {
        readers.searched = Some(format!("ACCESS_HISTORY since {}", day_of(period.history_since)));
    }
    Ok(readers)
}

pub(crate) async fn tagged_model(
    client: &Snowflake,
    nodes: &Nodes<'_>,
    since: Timestamp,
    until: Timestamp,
) -> Result<Sighting> {
    let (rows, lag) =
        match ask(client, sql::nodes(sql::HISTORY, since, until), GOVERNANCE_VIEWER).await {
            Err(error) if error.code == Code::QueryFailed => (
                ask(client, sql::nodes(sql::ATTRIBUTION, since, until), USAGE_VIEWER).await?,
                "Snowflake can take 8 hours to show a query.",
            ),
            rows => (rows?, "Snowflake can take 45 minutes to show a query."),
        };
    let model = rows.iter().find_map(|row| match nodes.by_tag(text(row, 0), "") {
        Payer::Model(id) => Some(id),
        _ => None,
    });
    Ok(model.map_or(Sighting::NotSeen(lag), Sighting::Seen))
}
