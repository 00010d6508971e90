//! How a kind of connection is registered with its role.

use countersign_base::{Job, Result};
use futures_util::future::BoxFuture;

use crate::{Kind, Settings};

/// `T` is the trait of its role.
pub struct Connector<T: ?Sized> {
    pub kind: &'static Kind,
    pub open: for<'a> fn(&'a Settings, &'a Job) -> BoxFuture<'a, Result<Box<T>>>,
}

impl<T: ?Sized> Connector<T> {
    /// Opens the one of `all` that the settings are for.
    pub async fn open(all: &[Self], settings: &Settings, job: &Job) -> Result<Box<T>> {
        let own = all.iter().find(|connector| connector.kind.name == settings.kind.name);
        (own.ok_or_else(|| settings.mistake("cannot be used for this"))?.open)(settings, job).await
    }
}
