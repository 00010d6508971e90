//! Reads records and links.

use countersign_base::{Digest, Result};
use countersign_ledger::{Entry, Link};
use serde::de::DeserializeOwned;
use sqlx::{
    Any, Row,
    any::{AnyArguments, AnyRow},
    query::Query,
};

use crate::{
    Shelf, Store, Stored,
    failure::{damaged, failed, patiently},
};

impl Store {
    pub async fn get<T: DeserializeOwned>(
        &self,
        shelf: &Shelf<T>,
        id: &str,
    ) -> Result<Option<Stored<T>>> {
        let query =
            sqlx::query("select id, version, body from records where shelf = $1 and id = $2");
        let rows = self.rows(query.bind(shelf.name).bind(id)).await?;
        rows.first().map(|row| record(shelf, row)).transpose()
    }

    /// Shorter ids come first, so numbered ids are in the order of their numbers.
    pub async fn all<T: DeserializeOwned>(&self, shelf: &Shelf<T>) -> Result<Vec<Stored<T>>> {
        let query = sqlx::query("select id, version, body from records where shelf = $1");
        let rows = self.rows(query.bind(shelf.name)).await?;
        let mut records: Vec<_> =
            rows.into_iter().map(|row| record(shelf, &row)).collect::<Result<_>>()?;
        records.sort_by(|a, b| (a.key.len(), &a.key).cmp(&(b.key.len(), &b.key)));
        Ok(records)
    }

    pub async fn count<T>(&self, shelf: &Shelf<T>) -> Result<i64> {
        let query = sqlx::query("select count(*) from records where shelf = $1");
        let rows = self.rows(query.bind(shelf.name)).await?;
        rows.first().map_or(Ok(0), |row| row.try_get(0)).map_err(failed)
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

    async fn rows(&self, query: Query<'_, Any, AnyArguments>) -> Result<Vec<AnyRow>> {
        patiently(async { query.fetch_all(&self.pool).await.map_err(failed) }).await
    }
}

fn record<T: DeserializeOwned>(shelf: &Shelf<T>, row: &AnyRow) -> Result<Stored<T>> {
    let key: String = row.try_get(0).map_err(failed)?;
    let value = serde_json::from_str(row.try_get(2).map_err(failed)?)
        .map_err(|error| damaged(format!("the {} {key} is unreadable ({error})", shelf.name)))?;
    Ok(Stored { shelf: shelf.name, key, version: row.try_get(1).map_err(failed)?, value })
}

pub(crate) fn link(row: &AnyRow) -> Result<Link> {
    Ok(Link {
        position: row.try_get(0).map_err(failed)?,
        hash: Digest::typed(row.try_get(1).map_err(failed)?),
        body: row.try_get(2).map_err(failed)?,
    })
}
