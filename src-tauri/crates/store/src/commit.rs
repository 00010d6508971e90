//! Commits a batch: all of it or none.

use countersign_base::{Code, Error, Result};
use countersign_ledger::{Entry, Link};
use sqlx::AnyConnection;

use crate::{
    Batch, Store,
    batch::Write,
    failure::{conflict, failed, patiently},
    read::link,
};

/// A store with a record on this shelf takes no more writes. No snapshot carries it along.
pub(crate) const FENCE: &str = "fence";

impl Store {
    pub async fn commit(&self, batch: Batch) -> Result<()> {
        let batch = self.filtered(batch).await?;
        patiently(async {
            let mut transaction = self.begin_writing().await?;
            ensure_unfenced(&mut transaction).await?;
            let newest =
                sqlx::query("select seq, hash, body from ledger order by seq desc limit 1");
            let newest = newest.fetch_optional(&mut *transaction).await.map_err(failed)?;
            let mut head = newest.as_ref().map(link).transpose()?;
            if batch.follows.is_some_and(|hash| hash.as_ref() != head.as_ref().map(|it| &it.hash)) {
                return Err(conflict());
            }
            for (shelf, id, change) in batch.writes {
                write(&mut transaction, shelf, id, change).await?;
            }
            for entry in &batch.entries {
                head = Some(append(&mut transaction, head.as_ref(), entry).await?);
            }
            transaction.commit().await.map_err(failed)
        })
        .await
    }

    /// Once a store is being moved, a program that still has it open must not write to it.
    pub async fn set_fenced(&self, is_fenced: bool) -> Result<()> {
        let mut transaction = self.begin_writing().await?;
        let change = if is_fenced { Write::Put { body: "{}".to_owned() } } else { Write::Remove };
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
