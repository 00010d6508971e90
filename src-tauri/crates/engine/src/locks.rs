//! Turns that programs and machines take on a workspace.
//!
//! Work that waits for a query, dbt or a service claims only its own subject, so it holds up nothing
//! but a second copy of itself. What everyone needs is locked only while the store or git is written.

use std::{
    fs::{File, TryLockError},
    time::{Duration, Instant},
};

use countersign_api::Incident;
use countersign_base::{Digest, Error, Job, Result, files};
use countersign_store::TeamLock;

use crate::workspace::Workspace;

const POLL: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy)]
pub(crate) enum Turn<'t> {
    // These are never held across a query or a request.
    /// To read an incident and write it back.
    Incidents,
    /// To store the graph, or its notes.
    Graph,
    /// To commit to the checkout.
    Checkout,
    /// To judge the values that an agent has sent.
    Series,
    // These claim a piece of long work.
    Check,
    Sync,
    /// Two reruns could rebuild one table.
    Rerun,
    /// To diagnose, propose and conduct the incident with this id.
    Incident(&'t str),
    /// The same for every request, since one may lead to the next.
    Requests,
    /// To send the messages of the connection with this name.
    Channel(&'t str),
}

/// Held across processes and machines until it is dropped, or its process dies.
pub(crate) struct Lock {
    _on_this_machine: File,
    _in_the_team: TeamLock,
}

impl<'t> Turn<'t> {
    pub fn of(incident: &'t Incident) -> Self {
        if incident.request.is_some() { Self::Requests } else { Self::Incident(&incident.id) }
    }

    /// Others can write the names in the store, and none may lead out of the folder.
    fn name(self) -> String {
        match self {
            Self::Incident(id) => format!("incident-{}", Digest::of(id).short()),
            Self::Channel(name) => format!("channel-{}", Digest::of(name).short()),
            plain => format!("{plain:?}").to_lowercase(),
        }
    }

    fn waiting(self) -> &'static str {
        match self {
            Self::Check => "Waiting for the check that is under way",
            Self::Rerun => "Waiting for another rerun to end",
            Self::Incident(_) => "Waiting for other work on this incident",
            _ => "Waiting for other work on this workspace",
        }
    }
}

impl Workspace {
    pub async fn lock(&self, turn: Turn<'_>, job: &Job) -> Result<Lock> {
        loop {
            if let Some(lock) = self.try_lock(turn).await? {
                return Ok(lock);
            }
            job.report(turn.waiting());
            job.ensure_active()?;
            tokio::time::sleep(POLL).await;
        }
    }

    /// The turn to work on the incident or the request whose id a person typed.
    pub async fn lock_incident(&self, id: &str, job: &Job) -> Result<Lock> {
        self.lock(Turn::of(&*self.incident(id).await?), job).await
    }

    pub async fn try_lock(&self, turn: Turn<'_>) -> Result<Option<Lock>> {
        let (name, folder) = (turn.name(), self.state_path("locks"));
        files::create_folder(&folder)?;
        let path = folder.join(&name);
        let failed = |error| Error::io("lock", &path, &error);
        let file = File::options().create(true).append(true).open(&path).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
        let in_the_team = self.store.try_lock(&name).await?;
        Ok(in_the_team.map(|lock| Lock { _on_this_machine: file, _in_the_team: lock }))
    }

    /// The watch comes round far more often than a service likes to be asked.
    pub async fn is_time_to_look(
        &self,
        subject: &str,
        every: Duration,
        is_asked_for: bool,
    ) -> bool {
        let mut looks = self.looks.lock().await;
        let is_time = is_asked_for || looks.get(subject).is_none_or(|last| last.elapsed() >= every);
        if is_time {
            looks.insert(subject.to_owned(), Instant::now());
        }
        is_time
    }
}
