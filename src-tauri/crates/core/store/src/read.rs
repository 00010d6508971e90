//! Reads records and links.

use countersign_base::{Digest, Error, Result};
use countersign_ledger::{Entry, Link};
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use sqlx::{
    Any, AssertSqlSafe, Row,
    any::{AnyArguments, AnyRow},
    query::Query,
};

use crate::{
    Collection, Store, Stored,
    failure::{damaged, failed, patiently},
};

pub(crate) const SEQUENCES: &str = "sequence";

/// Which records of a collection to read. Each of these goes by an index.
#[derive(Debug, Clone, Copy)]
pub enum Select<'s> {
    All,
    Id(&'s str),
    Status(&'s str),
    /// Those that got the status at this time or later.
    StatusSince(&'s str, Timestamp),
    Parent(&'s str),
    /// The one with the highest number.
    NewestOf(&'s str),
    /// Those that were written before records had an index.
    Unindexed,
}

impl Store {
    pub async fn get<T: DeserializeOwned>(
        &self,
        collection: &Collection<T>,
        id: &str,
    ) -> Result<Option<Stored<T>>> {
        Ok(self.select(collection, Select::Id(id)).await?.pop())
    }

    pub async fn get_or_default<T: DeserializeOwned + Default>(
        &self,
        collection: &Collection<T>,
        id: &str,
    ) -> Result<T> {
        Ok(self.get(collection, id).await?.map(|stored| stored.value).unwrap_or_default())
    }

    pub async fn all<T: DeserializeOwned>(
        &self,
        collection: &Collection<T>,
    ) -> Result<Vec<Stored<T>>> {
        self.select(collection, Select::All).await
    }

    /// Shorter ids come first, so numbered ids are in the order of their numbers.
    pub async fn select<T: DeserializeOwned>(
        &self,
        collection: &Collection<T>,
        select: Select<'_>,
    ) -> Result<Vec<Stored<T>>> {
        let records = self.texts(collection.name, !collection.payload.is_empty(), select).await?;
        let parsed = records.into_iter().map(|(key, version, json)| {
            let value = serde_json::from_str(&json).map_err(|error| {
                damaged(format!("the {} {key} is unreadable ({error})", collection.name))
            })?;
            Ok(Stored { collection: *collection, key, version, value })
        });
        parsed.collect()
    }

    pub async fn count<T>(&self, collection: &Collection<T>) -> Result<i64> {
        self.number(
            sqlx::query("select count(*) from records where shelf = $1").bind(collection.name),
        )
        .await
    }

    /// The lowest number that no record of the collection's sequence has had.
    pub async fn next_number<T>(&self, collection: &Collection<T>) -> Result<i64> {
        let sequence = collection.sequence.ok_or_else(|| Error::internal("it has no sequence"))?;
        let last = sqlx::query("select version from records where shelf = $1 and id = $2");
        Ok(self.number(last.bind(SEQUENCES).bind(sequence)).await?.saturating_add(1))
    }

    pub async fn links(&self) -> Result<Vec<Link>> {
        self.links_from(i64::MIN).await
    }

    pub async fn links_from(&self, position: i64) -> Result<Vec<Link>> {
        let query = sqlx::query("select seq, hash, body from ledger where seq >= $1 order by seq");
        self.rows(query.bind(position)).await?.iter().map(link).collect()
    }

    /// An incident's entries, oldest first.
    pub async fn timeline(&self, incident: &str) -> Result<Vec<Entry>> {
        let query =
            sqlx::query("select seq, hash, body from ledger where incident = $1 order by seq");
        self.rows(query.bind(incident)).await?.iter().map(|row| link(row)?.entry()).collect()
    }

    /// Each with its id and version.
    async fn texts(
        &self,
        collection: &str,
        has_payload: bool,
        select: Select<'_>,
    ) -> Result<Vec<(String, i64, String)>> {
        let (condition, text, since) = match select {
            Select::All => ("", None, None),
            Select::Id(id) => ("and id = $2", Some(id), None),
            Select::Status(status) => ("and status = $2", Some(status), None),
            Select::StatusSince(status, at) => {
                ("and status = $2 and changed_at >= $3", Some(status), Some(at))
            }
            Select::Parent(id) => ("and parent = $2", Some(id), None),
            Select::NewestOf(id) => {
                ("and parent = $2 order by length(id) desc, id desc limit 1", Some(id), None)
            }
            Select::Unindexed => ("and status is null", None, None),
        };
        let payload = if has_payload { "coalesce(payload, '{}')" } else { "'{}'" };
        let sql = format!(
            "select id, version, body, {payload} from records where shelf = $1 {condition}"
        );
        let query =
            text.into_iter().fold(sqlx::query(AssertSqlSafe(sql)).bind(collection), Query::bind);
        let query = since.into_iter().map(|at| at.as_second()).fold(query, Query::bind);
        let mut records = self
            .rows(query)
            .await?
            .iter()
            .map(record)
            .collect::<sqlx::Result<Vec<_>>>()
            .map_err(failed)?;
        records.sort_by(|(a, ..), (b, ..)| (a.len(), a).cmp(&(b.len(), b)));
        Ok(records)
    }

    async fn number(&self, query: Query<'_, Any, AnyArguments>) -> Result<i64> {
        self.rows(query).await?.first().map_or(Ok(0), |row| row.try_get(0)).map_err(failed)
    }

    /// Boxed, so that the driver's code is compiled here and not in each caller.
    fn rows<'q>(
        &'q self,
        query: Query<'q, Any, AnyArguments>,
    ) -> BoxFuture<'q, Result<Vec<AnyRow>>> {
        Box::pin(patiently(async { query.fetch_all(&self.pool).await.map_err(failed) }))
    }
}

/// The body and the payload are joined into one object again.
fn record(row: &AnyRow) -> sqlx::Result<(String, i64, String)> {
    let (mut json, payload): (String, &str) = (row.try_get(2)?, row.try_get(3)?);
    if let Some(fields) = payload.strip_prefix('{').filter(|rest| *rest != "}") {
        json.pop();
        json.extend([",", fields]);
    }
    Ok((row.try_get(0)?, row.try_get(1)?, json))
}

pub(crate) fn link(row: &AnyRow) -> Result<Link> {
    Ok(Link {
        position: row.try_get(0).map_err(failed)?,
        hash: Digest::typed(row.try_get(1).map_err(failed)?),
        body: row.try_get(2).map_err(failed)?,
    })
}
