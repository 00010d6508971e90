//! Where records of one type are kept, and how they are found.

use std::ops::{Deref, DerefMut};

use jiff::Timestamp;

/// Its name is part of the stored format.
pub struct Collection<T> {
    pub(crate) name: &'static str,
    pub(crate) index: fn(&T) -> Index,
    pub(crate) payload: &'static [&'static str],
    pub(crate) sequence: Option<&'static str>,
}

/// The columns by which a record is selected. They are written with it, so they cannot lag.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Index {
    pub status: &'static str,
    pub parent: Option<String>,
    /// When it got its status.
    pub changed_at: Option<Timestamp>,
}

impl<T> Collection<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, index: |_| Index::default(), payload: &[], sequence: None }
    }

    #[must_use]
    pub const fn indexed_by(self, index: fn(&T) -> Index) -> Self {
        Self { index, ..self }
    }

    /// These fields are stored apart. A collection of the same name that lists none does not read them.
    #[must_use]
    pub const fn with_payload(self, payload: &'static [&'static str]) -> Self {
        Self { payload, ..self }
    }

    /// Its ids have a number after their first dash, which no later record of the sequence gets.
    #[must_use]
    pub const fn numbered_by(self, sequence: &'static str) -> Self {
        Self { sequence: Some(sequence), ..self }
    }

    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// A record that is not stored yet. Saving it fails if its id has been taken meanwhile.
    pub fn create(&self, id: impl Into<String>, value: T) -> Stored<T> {
        Stored { collection: *self, key: id.into(), version: 0, value }
    }
}

impl<T> Clone for Collection<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Collection<T> {}

/// A record with the version that was read, so that a stale write fails instead of winning.
#[derive(Clone)]
pub struct Stored<T> {
    pub(crate) collection: Collection<T>,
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
