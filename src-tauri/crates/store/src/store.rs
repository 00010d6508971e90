use std::path::Path;

use countersign_base::{Code, Digest, Error, Result};
use countersign_ledger::{Entry, Link};
use serde::de::DeserializeOwned;
use sqlx::{
    AnyConnection, AnyPool, Row,
    any::{AnyPoolOptions, AnyRow},
};

use crate::{
    Batch, Shelf, Stored,
    batch::Write,
    schema::{failed, migrate},
};

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    is_sqlite: bool,
}

impl Store {
    /// Opens a SQLite file, and makes it if need be.
    pub async fn open(path: &Path) -> Result<Self> {
        // sqlx's own URL for a file leaves a `%` in its name as it is, and then decodes it.
        let bytes = path.as_os_str().as_encoded_bytes().iter();
        let encoded: String = bytes.map(|byte| format!("%{byte:02X}")).collect();
        Self::connect(&format!("sqlite:{encoded}?mode=rwc")).await
    }

    /// Opens a `sqlite:` or `postgres:` URL.
    pub async fn connect(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let is_sqlite = url.starts_with("sqlite:");
        let options = AnyPoolOptions::new().max_connections(4).after_connect(move |session, _| {
            Box::pin(async move {
                if is_sqlite {
                    sqlx::query("pragma busy_timeout = 30000").execute(&mut *session).await?;
                }
                Ok(())
            })
        });
        let pool = options.connect(url).await.map_err(failed)?;
        migrate(&pool).await?;
        Ok(Self { pool, is_sqlite })
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        shelf: &Shelf<T>,
        id: &str,
    ) -> Result<Option<Stored<T>>> {
        let query =
            sqlx::query("select id, version, body from records where shelf = $1 and id = $2");
        let row =
            query.bind(shelf.name).bind(id).fetch_optional(&self.pool).await.map_err(failed)?;
        row.map(|row| record(shelf, &row)).transpose()
    }

    /// Shorter ids come first, so numbered ids are in the order of their numbers.
    pub async fn all<T: DeserializeOwned>(&self, shelf: &Shelf<T>) -> Result<Vec<Stored<T>>> {
        let query = sqlx::query("select id, version, body from records where shelf = $1");
        let rows = query.bind(shelf.name).fetch_all(&self.pool).await.map_err(failed)?;
        let mut records: Vec<_> =
            rows.into_iter().map(|row| record(shelf, &row)).collect::<Result<_>>()?;
        records.sort_by(|a, b| (a.key.len(), &a.key).cmp(&(b.key.len(), &b.key)));
        Ok(records)
    }

    pub async fn count<T>(&self, shelf: &Shelf<T>) -> Result<i64> {
        let query = sqlx::query_scalar("select count(*) from records where shelf = $1");
        query.bind(shelf.name).fetch_one(&self.pool).await.map_err(failed)
    }

    pub async fn links(&self) -> Result<Vec<Link>> {
        let query = sqlx::query("select seq, hash, body from ledger order by seq");
        query.fetch_all(&self.pool).await.map_err(failed)?.iter().map(link).collect()
    }

    /// An incident's entries, oldest first.
    pub async fn timeline(&self, incident: &str) -> Result<Vec<Entry>> {
        let query =
            sqlx::query("select seq, hash, body from ledger where incident = $1 order by seq");
        let rows = query.bind(incident).fetch_all(&self.pool).await.map_err(failed)?;
        rows.iter().map(|row| link(row)?.entry()).collect()
    }

    pub async fn commit(&self, batch: Batch) -> Result<()> {
        // SQLite would otherwise fail, and not wait, when a reader turns into a writer.
        let begin = if self.is_sqlite { "begin immediate" } else { "begin" };
        let mut transaction = self.pool.begin_with(begin).await.map_err(failed)?;
        for (shelf, id, change) in batch.writes {
            write(&mut transaction, shelf, id, change).await?;
        }
        append(&mut transaction, &batch.entries).await?;
        transaction.commit().await.map_err(failed)
    }
}

async fn write(session: &mut AnyConnection, shelf: &str, id: String, change: Write) -> Result<()> {
    let on = |sql: &'static str| sqlx::query(sql).bind(shelf.to_owned()).bind(id);
    let must_match = matches!(change, Write::Save { .. });
    let query = match change {
        Write::Save { body, version: 0 } => {
            on("insert into records values ($1, $2, 1, $3) on conflict do nothing").bind(body)
        }
        Write::Save { body, version } => on("update records set version = version + 1, body = $3 \
                                             where shelf = $1 and id = $2 and version = $4")
        .bind(body)
        .bind(version),
        Write::Put { body } => on("insert into records values ($1, $2, 1, $3) \
                                   on conflict (shelf, id) \
                                   do update set version = records.version + 1, body = excluded.body")
        .bind(body),
        Write::Remove => on("delete from records where shelf = $1 and id = $2"),
    };
    match query.execute(session).await.map_err(failed)?.rows_affected() {
        0 if must_match => Err(conflict()),
        _ => Ok(()),
    }
}

async fn append(session: &mut AnyConnection, entries: &[Entry]) -> Result<()> {
    let newest = sqlx::query("select seq, hash, body from ledger order by seq desc limit 1");
    let newest = newest.fetch_optional(&mut *session).await.map_err(failed)?;
    let mut head = newest.as_ref().map(link).transpose()?;
    for entry in entries {
        let next = Link::after(head.as_ref(), entry)?;
        let insert =
            sqlx::query("insert into ledger values ($1, $2, $3, $4) on conflict do nothing")
                .bind(next.position)
                .bind(next.hash.to_string())
                .bind(entry.incident.clone())
                .bind(next.body.clone());
        if insert.execute(&mut *session).await.map_err(failed)?.rows_affected() == 0 {
            return Err(conflict());
        }
        head = Some(next);
    }
    Ok(())
}

fn record<T: DeserializeOwned>(shelf: &Shelf<T>, row: &AnyRow) -> Result<Stored<T>> {
    let key: String = row.try_get(0).map_err(failed)?;
    let value = serde_json::from_str(row.try_get(2).map_err(failed)?)
        .map_err(|error| failed(format!("the {} {key} is unreadable ({error})", shelf.name)))?;
    Ok(Stored { shelf: shelf.name, key, version: row.try_get(1).map_err(failed)?, value })
}

fn link(row: &AnyRow) -> Result<Link> {
    Ok(Link {
        position: row.try_get(0).map_err(failed)?,
        hash: Digest::typed(row.try_get(1).map_err(failed)?),
        body: row.try_get(2).map_err(failed)?,
    })
}

fn conflict() -> Error {
    let message = "Someone else changed this at the same moment, so nothing was saved.";
    Error::new(
        Code::Conflict,
        message,
        "Look at it again, and repeat the step if it still applies.",
    )
}
