//! A warehouse that keeps an account of what it bills.

use std::collections::HashSet;

use countersign_base::{Code, Error, Job, Relation, Result};
use countersign_connection::Settings;
use countersign_graph::{Asset, AssetId, Graph};
use countersign_warehouses::{BigQuery, Snowflake, Warehouse};
use jiff::Timestamp;

use crate::{
    Saving, bigquery,
    nodes::Nodes,
    period::Period,
    postgres,
    snowflake::{self, VirtualWarehouse},
    tables::Tables,
    tally::Tally,
};

pub struct Meter(Account);

enum Account {
    Snowflake(Snowflake),
    BigQuery(BigQuery),
    Postgres(postgres::Statements),
}

/// What a meter is asked.
pub(crate) struct Question<'a> {
    pub graph: &'a Graph,
    pub nodes: &'a Nodes<'a>,
    pub period: Period,
    /// The models that nothing in the graph reads.
    pub unread: &'a [&'a Asset],
    /// The same, by name.
    pub unread_tables: &'a Tables<'a>,
    pub job: &'a Job,
}

pub(crate) struct Reading {
    pub tally: Tally,
    /// Otherwise dbt may well tag queries that the connection cannot see.
    pub sees_every_tag: bool,
    pub readers: Readers,
    /// Those that change the warehouse's own settings.
    pub savings: Vec<Saving>,
    pub unknown: Vec<String>,
}

/// What the warehouse knows of reads that the graph does not show.
#[derive(Default)]
pub(crate) struct Readers {
    /// The models that something other than their own build, their tests and Countersign has read.
    pub read: HashSet<AssetId>,
    /// The record in which the rest showed no read. `None` when it could not be searched whole.
    pub searched: Option<String>,
    /// Why a read may have been missed.
    pub cautions: Vec<String>,
    /// The record names the tables under a view, and need not name the view.
    pub misses_views: bool,
}

impl Readers {
    pub fn unknown(why: impl Into<String>) -> Self {
        Self { cautions: vec![why.into()], ..Self::default() }
    }

    /// `reader` is the model that the query built or tested.
    pub fn note(&mut self, table: &Relation, reader: Option<&AssetId>, unread: &Tables<'_>) {
        let models = unread.named(table).into_iter().filter(|model| Some(&model.id) != reader);
        self.read.extend(models.map(|model| model.id.clone()));
    }
}

impl Meter {
    /// Whether this kind of warehouse keeps an account of its queries.
    pub fn is_kept_by(kind: &str) -> bool {
        matches!(kind, "snowflake" | "bigquery")
    }

    /// `None` for a kind of warehouse that keeps no account. Sends nothing yet.
    pub fn connect(settings: &Settings) -> Result<Option<Self>> {
        Ok(Some(Self(match settings.kind.name {
            "snowflake" => Account::Snowflake(Snowflake::new(settings)?),
            "bigquery" => Account::BigQuery(BigQuery::new(settings)?),
            _ => return Ok(None),
        })))
    }

    /// `None` where the database lacks `pg_stat_statements`.
    pub async fn of_postgres(warehouse: Box<dyn Warehouse>) -> Result<Option<Self>> {
        Ok(postgres::Statements::find(warehouse).await?.map(|it| Self(Account::Postgres(it))))
    }

    pub(crate) async fn read(&self, question: &Question<'_>) -> Result<Reading> {
        match &self.0 {
            Account::Snowflake(client) => snowflake::read(client, question).await,
            Account::BigQuery(client) => bigquery::read(client, question).await,
            Account::Postgres(statements) => statements.read(question).await,
        }
    }

    /// A model that a query between the two times has named.
    pub(crate) async fn tagged_model(
        &self,
        nodes: &Nodes<'_>,
        since: Timestamp,
        until: Timestamp,
    ) -> Result<Sighting> {
        match &self.0 {
            Account::Snowflake(client) => {
                snowflake::tagged_model(client, nodes, since, until).await
            }
            Account::BigQuery(client) => bigquery::tagged_model(client, nodes, since, until).await,
            Account::Postgres(_) => {
                Ok(Sighting::NotSeen("PostgreSQL does not say when a statement ran."))
            }
        }
    }

    pub(crate) async fn warehouses(&self) -> Result<Vec<VirtualWarehouse>> {
        match &self.0 {
            Account::Snowflake(client) => VirtualWarehouse::all(client).await,
            Account::BigQuery(_) | Account::Postgres(_) => Err(only_on_snowflake()),
        }
    }
}

pub(crate) enum Sighting {
    Seen(AssetId),
    /// With what the search could not have seen.
    NotSeen(&'static str),
}

pub(crate) fn only_on_snowflake() -> Error {
    Error::new(
        Code::BadConfig,
        "Only Snowflake has virtual warehouses, and the workspace's warehouse is not Snowflake.",
        "Connect the Snowflake account that this fix is for.",
    )
}

/// Notes a failure and goes on, unless the work was cancelled. `loss` says what is missing for it.
pub(crate) fn or_unknown<T>(
    result: Result<T>,
    loss: &str,
    unknown: &mut Vec<String>,
) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.code == Code::Cancelled => Err(error),
        Err(error) => {
            unknown.push(format!("{loss} {}. {}", error.message.trim_end_matches('.'), error.hint));
            Ok(None)
        }
    }
}
