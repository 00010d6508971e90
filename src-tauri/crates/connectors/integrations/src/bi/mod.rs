//! BI servers, read-only. Each hands over its own export files, so that one importer serves both a
//! folder of files and a live server, and says when its copies of the data were made.

mod schedule;
mod superset;
mod tableau;

use async_trait::async_trait;
use countersign_base::{Job, Result, words};
use countersign_connection::{Connector, Health, Settings};
use jiff::Timestamp;

pub use self::schedule::{Schedule, When};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    /// Where to keep it. It is relative, and the same on every machine.
    pub path: String,
    /// Changes when the document does.
    pub version: String,
    /// The segments of its URL.
    source: Vec<String>,
}

/// A data source or a dataset, as the graph knows it.
#[derive(Debug, Clone, Copy)]
pub struct Holder<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// An incremental refresh does not count.
    pub needs_full_refresh: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sighting {
    /// The server does not have it, or does not say.
    Unknown,
    /// When its extract was last refreshed.
    Extract(Timestamp),
    /// When the oldest of its charts' results was cached. Looking caches one that was not, so this
    /// shows a refresh only after a look that found it old.
    Cache(Timestamp),
}

#[async_trait]
pub trait BiServer: Send + Sync {
    async fn documents(&self) -> Result<Vec<Document>>;

    async fn download(&self, document: &Document) -> Result<Vec<u8>>;

    async fn look_at(&self, holder: Holder<'_>) -> Result<Sighting>;

    /// Those that are active, and that this login may see.
    async fn schedules(&self) -> Result<Vec<Schedule>>;

    async fn test(&self) -> Result<Health> {
        let documents = self.documents().await?;
        let Some(first) = documents.first() else {
            return Ok(Health::bad("It answers, but shows this login nothing."));
        };
        self.download(first).await?;
        Ok(Health::good(format!("It has {} to read.", words::count(documents.len(), "document"))))
    }
}

/// A new one is a module, and a line here.
pub(crate) static ALL: &[Connector<dyn BiServer>] =
    &[superset::CONNECTOR, superset::PRESET_CONNECTOR, tableau::CONNECTOR];

pub async fn connect(settings: &Settings, job: &Job) -> Result<Box<dyn BiServer>> {
    Connector::open(ALL, settings, job).await
}
