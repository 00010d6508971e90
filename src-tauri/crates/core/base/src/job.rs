use std::sync::Arc;

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::{Error, Result};

/// Where a piece of long work has got to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Progress {
    pub message: String,
    /// Steps finished and steps in all, when the work can count them.
    pub steps: Option<(usize, usize)>,
}

/// Lets long work report progress and notice that it was cancelled. Clones share both.
#[derive(Clone)]
pub struct Job {
    cancellation: CancellationToken,
    listener: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Job {
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { cancellation: CancellationToken::new(), listener: Arc::new(listener) }
    }

    /// A job whose progress nobody watches.
    pub fn silent() -> Self {
        Self::new(|_| {})
    }

    /// Cancelled together with this one, but with its progress left out.
    #[must_use]
    pub fn quiet(&self) -> Self {
        Self { cancellation: self.cancellation.clone(), ..Self::silent() }
    }

    pub fn report(&self, message: impl Into<String>) {
        (self.listener)(Progress { message: message.into(), steps: None });
    }

    pub fn report_step(&self, message: impl Into<String>, done: usize, total: usize) {
        (self.listener)(Progress { message: message.into(), steps: Some((done, total)) });
    }

    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    pub fn ensure_active(&self) -> Result<()> {
        if self.cancellation.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Runs `work` to its end, or drops it as soon as the job is cancelled.
    pub fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        // Boxed at once, or each caller's future would hold it three times.
        let work = Box::pin(work);
        async move {
            self.ensure_active()?;
            self.cancellation.run_until_cancelled(work).await.ok_or_else(Error::cancelled)?
        }
    }
}
