//! Commits a batch: all of it or none.

use std::collections::BTreeMap;

use countersign_base::{Code, Error, Result};
use countersign_ledger::{Entry, Link};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::AnyConnection;

use crate::{
    Batch, Collection, Index, Store, Stored,
    batch::Write,
    failure::{conflict, failed, patiently},
    read::{SEQUENCES, link},
};

/// A store with a record in this collection takes no more writes. No snapshot carries it along.
pub(crate) const FENCE: &str = "fence";

impl Store {
    pub async fn commit(&self, batch: Batch) -> Result<()> {
        self.write_all(batch, true).await
    }

    /// Writes old records again in today's form. A store that is being moved takes that too.
    pub async fn commit_upgrade(&self, batch: Batch) -> Result<()> {
        self.write_all(batch, false).await
    }

    /// Commits one record, for which the last writer wins.
    pub async fn put<T: Serialize>(
        &self,
        collection: &Collection<T>,
        id: &str,
        value: &T,
    ) -> Result<()> {
        let mut batch = Batch::default();
        batch.put(collection, id, value)?;
        self.commit(batch).await
    }

    /// Commits one record, unless someone else has written it since it was read.
    pub async fn save<T: Serialize>(&self, record: &mut Stored<T>) -> Result<()> {
        let mut batch = Batch::default();
        batch.save(record)?;
        self.commit(batch).await
    }

    /// Boxed, so that the driver's code is compiled here and not in each caller.
    fn write_all(&self, batch: Batch, heeds_fence: bool) -> BoxFuture<'_, Result<()>> {
        Box::pin(patiently(async move {
            let batch = self.filtered(batch).await?;
            let mut transaction = self.begin_writing().await?;
            if heeds_fence {
                ensure_unfenced(&mut transaction).await?;
            }
            let newest =
                sqlx::query("select seq, hash, body from ledger order by seq desc limit 1");
            let newest = newest.fetch_optional(&mut *transaction).await.map_err(failed)?;
            let mut head = newest.as_ref().map(link).transpose()?;
            if batch.follows.is_some_and(|hash| hash.as_ref() != head.as_ref().map(|it| &it.hash)) {
                return Err(conflict());
            }
            for (collection, id, change) in batch.writes {
                write(&mut transaction, collection, id, change).await?;
            }
            for (sequence, number) in batch.numbers {
                take_number(&mut transaction, sequence, number).await?;
            }
            for entry in &batch.entries {
                head = Some(append(&mut transaction, head.as_ref(), entry).await?);
            }
            transaction.commit().await.map_err(failed)
        }))
    }

    /// Once a store is being moved, a program that still has it open must not write to it.
    pub async fn set_fenced(&self, is_fenced: bool) -> Result<()> {
        let mut transaction = self.begin_writing().await?;
        let fence = Write::Record {
            json: "{}".to_owned(),
            index: Index::default(),
            payload: &[],
            version: None,
        };
        let change = if is_fenced { fence } else { Write::Remove };
        write(&mut transaction, FENCE, String::new(), change).await?;
        transaction.commit().await.map_err(failed)
    }
}

async fn ensure_unfenced(session: &mut AnyConnection) -> Result<()> {
    let fence = sqlx::query("select id from records where shelf = $1").bind(FENCE);
    match fence.fetch_optional(session).await.map_err(failed)? {
        None => Ok(()),
        Some(_) => Err(Error::new(
            Code::WrongState,
            "This store was moved to PostgreSQL, so nothing was saved in it.",
            "Put [store] back in countersign.toml. If the move broke off, run it again.",
        )),
    }
}

async fn write(
    session: &mut AnyConnection,
    collection: &str,
    id: String,
    change: Write,
) -> Result<()> {
    let on = |sql: &'static str| sqlx::query(sql).bind(collection.to_owned()).bind(id);
    let Write::Record { json, index, payload, version } = change else {
        let delete = on("delete from records where shelf = $1 and id = $2");
        return delete.execute(session).await.map(drop).map_err(failed);
    };
    let sql = match version {
        Some(0) => {
            "insert into records values ($1, $2, 1, $3, $4, $5, $6, $7) on conflict do nothing"
        }
        Some(_) => {
            "update records set version = version + 1, body = $3, status = $4, parent = $5, \
             changed_at = $6, payload = $7 where shelf = $1 and id = $2 and version = $8"
        }
        None => {
            "insert into records values ($1, $2, 1, $3, $4, $5, $6, $7) on conflict (shelf, id) \
             do update set version = records.version + 1, body = $3, status = $4, parent = $5, \
             changed_at = $6, payload = $7"
        }
    };
    let ((body, payload), at) = (split(json, payload)?, index.changed_at.map(|at| at.as_second()));
    let mut query = on(sql).bind(body).bind(index.status).bind(index.parent).bind(at).bind(payload);
    if let Some(version @ 1..) = version {
        query = query.bind(version);
    }
    match query.execute(session).await.map_err(failed)?.rows_affected() {
        0 if version.is_some() => Err(conflict()),
        _ => Ok(()),
    }
}

/// Two JSON objects: one without the named fields, and one with them.
fn split(json: String, fields: &[&str]) -> Result<(String, Option<String>)> {
    if fields.is_empty() {
        return Ok((json, None));
    }
    let all: BTreeMap<&str, &RawValue> = serde_json::from_str(&json).map_err(Error::internal)?;
    let (payload, body): (BTreeMap<_, _>, _) =
        all.into_iter().partition(|(name, _)| fields.contains(name));
    let text = |part| serde_json::to_string(&part).map_err(Error::internal);
    Ok((text(body)?, Some(text(payload)?)))
}

/// A sequence is a record whose version is its last number, so every snapshot carries it.
async fn take_number(session: &mut AnyConnection, sequence: &str, number: i64) -> Result<()> {
    let sql = "insert into records (shelf, id, version, body, status) values ($1, $2, $3, '{}', '') \
               on conflict (shelf, id) do update set version = $3 where records.version < $3";
    let query = sqlx::query(sql).bind(SEQUENCES).bind(sequence.to_owned()).bind(number);
    query.execute(session).await.map(drop).map_err(failed)
}

async fn append(session: &mut AnyConnection, head: Option<&Link>, entry: &Entry) -> Result<Link> {
    let next = Link::after(head, entry)?;
    insert_link(session, &next, entry.incident.clone()).await?;
    Ok(next)
}

pub(crate) async fn insert_link(
    session: &mut AnyConnection,
    link: &Link,
    incident: Option<String>,
) -> Result<()> {
    let insert = sqlx::query("insert into ledger values ($1, $2, $3, $4)")
        .bind(link.position)
        .bind(link.hash.to_string())
        .bind(incident)
        .bind(link.body.clone());
    insert.execute(session).await.map(drop).map_err(failed)
}
