//! The set of changes that commit as one.

use countersign_base::{Digest, Error, Result};
use countersign_ledger::Entry;
use serde::Serialize;

use crate::{Collection, Index, Stored};

pub(crate) enum Write {
    /// With a version, it fails unless the stored record has it. Zero stands for no record.
    Record {
        json: String,
        index: Index,
        payload: &'static [&'static str],
        version: Option<i64>,
    },
    Remove,
}

/// Not generic, so that the escaping of a large record is compiled here, for speed.
fn json_of(value: &dyn erased_serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

#[derive(Default)]
#[must_use = "a batch does nothing until it is committed"]
pub struct Batch {
    pub(crate) writes: Vec<(&'static str, String, Write)>,
    /// Each sequence with a number that is now taken.
    pub(crate) numbers: Vec<(&'static str, i64)>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) follows: Option<Option<Digest>>,
}

impl Batch {
    /// Fails the commit if someone else has written the record since it was read.
    pub fn save<T: Serialize>(&mut self, record: &mut Stored<T>) -> Result<()> {
        self.write(&record.collection, &record.key, &record.value, Some(record.version))?;
        record.version += 1;
        Ok(())
    }

    /// For what is derived and can be made again: the last writer wins.
    pub fn put<T: Serialize>(
        &mut self,
        collection: &Collection<T>,
        id: &str,
        value: &T,
    ) -> Result<()> {
        self.write(collection, id, value, None)
    }

    fn write<T: Serialize>(
        &mut self,
        collection: &Collection<T>,
        id: &str,
        value: &T,
        version: Option<i64>,
    ) -> Result<()> {
        let json = json_of(value)?;
        let (index, payload) = ((collection.index)(value), collection.payload);
        self.writes.push((
            collection.name,
            id.to_owned(),
            Write::Record { json, index, payload, version },
        ));
        let number = id.split('-').nth(1).and_then(|number| number.parse().ok());
        self.numbers.extend(collection.sequence.zip(number));
        Ok(())
    }

    pub fn remove<T>(&mut self, collection: &Collection<T>, id: &str) {
        self.writes.push((collection.name, id.to_owned(), Write::Remove));
    }

    pub fn log(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.entries.is_empty()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Fails the commit unless the ledger still ends at `head`, on which the batch was decided.
    pub fn follow(&mut self, head: Option<&Digest>) {
        self.follows = Some(head.cloned());
    }
}

impl From<Entry> for Batch {
    fn from(entry: Entry) -> Self {
        Self { entries: vec![entry], ..Self::default() }
    }
}
