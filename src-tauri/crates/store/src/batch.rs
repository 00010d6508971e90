//! Records, and the set of changes that commit as one.

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use countersign_base::{Digest, Error, Result};
use countersign_ledger::Entry;
use serde::Serialize;

/// Where records of one type are kept. Its name is part of the stored format.
pub struct Shelf<T> {
    pub(crate) name: &'static str,
    holds: PhantomData<fn() -> T>,
}

impl<T> Shelf<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, holds: PhantomData }
    }

    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// A record that is not stored yet. Saving it fails if its id has been taken meanwhile.
    pub fn create(&self, id: impl Into<String>, value: T) -> Stored<T> {
        Stored { shelf: self.name, key: id.into(), version: 0, value }
    }
}

/// A record with the version that was read, so that a stale write fails instead of winning.
#[derive(Debug, Clone)]
pub struct Stored<T> {
    pub(crate) shelf: &'static str,
    pub(crate) version: i64,
    pub key: String,
    pub value: T,
}

impl<T> Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Stored<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

pub(crate) enum Write {
    Save { body: String, version: i64 },
    Put { body: String },
    Remove,
}

#[derive(Default)]
#[must_use = "a batch does nothing until it is committed"]
pub struct Batch {
    pub(crate) writes: Vec<(&'static str, String, Write)>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) follows: Option<Option<Digest>>,
}

impl Batch {
    /// Fails the commit if someone else has written the record since it was read.
    pub fn save<T: Serialize>(&mut self, record: &mut Stored<T>) -> Result<()> {
        let write = Write::Save { body: encode(&record.value)?, version: record.version };
        self.writes.push((record.shelf, record.key.clone(), write));
        record.version += 1;
        Ok(())
    }

    /// For what is derived and can be made again: the last writer wins.
    pub fn put<T: Serialize>(&mut self, shelf: &Shelf<T>, id: &str, value: &T) -> Result<()> {
        self.writes.push((shelf.name, id.to_owned(), Write::Put { body: encode(value)? }));
        Ok(())
    }

    pub fn remove<T>(&mut self, shelf: &Shelf<T>, id: &str) {
        self.writes.push((shelf.name, id.to_owned(), Write::Remove));
    }

    pub fn log(&mut self, entry: Entry) {
        self.entries.push(entry);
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

fn encode(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}
