//! A whole store at one moment, for a backup, a restore or a move. A backup is a SQLite store.

use std::{fs, io::Write, path::Path};

use countersign_base::{Code, Error, Result};
use countersign_ledger::{Entry, Link};
use sqlx::{Executor, Row};
use tempfile::NamedTempFile;

use crate::{
    Store,
    commit::{FENCE, insert_link},
    connect::sqlite_url,
    failure::{failed, patiently},
    read::link,
    schema,
};

/// The columns of a row, in their order.
type Record =
    (String, String, i64, String, Option<String>, Option<String>, Option<i64>, Option<String>);

/// Records are carried as text, so fields that this release does not know come through.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    records: Vec<Record>,
    pub links: Vec<Link>,
    /// The incident of each link.
    incidents: Vec<Option<String>>,
}

impl Store {
    pub async fn snapshot(&self) -> Result<Snapshot> {
        patiently(async {
            let mut reading = self.begin_reading().await?;
            let records =
                sqlx::query_as("select shelf, id, version, body, status, parent, changed_at, payload from records where shelf <> $1");
            let mut records = records.bind(FENCE).fetch_all(&mut *reading).await.map_err(failed)?;
            records.sort();
            let links =
                reading.fetch_all("select seq, hash, body, incident from ledger order by seq");
            let links = links.await.map_err(failed)?;
            reading.commit().await.map_err(failed)?;
            let incidents = links.iter().map(|row| row.try_get(3).map_err(failed));
            Ok(Snapshot {
                records,
                incidents: incidents.collect::<Result<_>>()?,
                links: links.iter().map(link).collect::<Result<_>>()?,
            })
        })
        .await
    }

    /// Puts `snapshot` in place of all that the store holds, in one step.
    pub async fn replace(&self, snapshot: &Snapshot) -> Result<()> {
        let mut writing = self.begin_writing().await?;
        for sql in ["delete from records", "delete from ledger"] {
            writing.execute(sql).await.map_err(failed)?;
        }
        for (collection, id, version, body, status, parent, at, payload) in &snapshot.records {
            let insert = sqlx::query("insert into records values ($1, $2, $3, $4, $5, $6, $7, $8)");
            let insert = insert.bind(collection).bind(id).bind(version).bind(body);
            let insert = insert.bind(status).bind(parent).bind(at).bind(payload);
            patiently(async { insert.execute(&mut *writing).await.map_err(failed) }).await?;
        }
        for (link, incident) in snapshot.links.iter().zip(&snapshot.incidents) {
            patiently(insert_link(&mut writing, link, incident.clone())).await?;
        }
        writing.commit().await.map_err(failed)
    }
}

impl Snapshot {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.links.is_empty()
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        self.links.push(Link::after(self.links.last(), entry)?);
        self.incidents.push(entry.incident.clone());
        Ok(())
    }

    /// Writes a new file, which appears whole or not at all, and which only its owner can read.
    pub async fn save(&self, path: &Path) -> Result<()> {
        let unwritable = |error| Error::io("write", path, &error);
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let draft = NamedTempFile::new_in(folder.unwrap_or(Path::new("."))).map_err(unwritable)?;
        let store = Store::open(draft.path()).await?;
        let written = store.replace(self).await;
        store.pool.close().await;
        written?;
        draft.persist(path).map(drop).map_err(|error| unwritable(error.error))
    }

    /// Reads a copy, so that a backup from an older release is migrated and yet left as it is.
    pub async fn load(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::io("read", path, &error);
        let mut copy = NamedTempFile::new().map_err(unreadable)?;
        std::io::copy(&mut fs::File::open(path).map_err(unreadable)?, &mut copy)
            .and_then(|_| copy.flush())
            .map_err(unreadable)?;
        let read = async {
            let store = Store::connect_as_it_is(&sqlite_url(copy.path())).await?;
            if schema::found_version(&store).await? == 0 {
                return Ok(None);
            }
            schema::bring_up_to_date(&store).await?;
            store.snapshot().await.map(Some)
        };
        match read.await {
            Ok(Some(snapshot)) => Ok(snapshot),
            Err(error) if error.code != Code::Store => Err(error),
            _ => Err(Error::new(
                Code::Unreadable,
                format!("{} is not a whole Countersign backup.", path.display()),
                "Give a file that `countersign store backup` wrote.",
            )),
        }
    }
}
