//! The workspace's folder, its settings and this machine's clock.

use std::{path::PathBuf, sync::Arc};

use countersign_base::Result;
use countersign_ledger::{Entry, Event, Level};
use countersign_store::{Batch, Store, Stored};
use jiff::Timestamp;

use crate::{
    config::{Config, FIRST_PROJECT, SharedStore},
    folders::{STATE_FOLDER, own_file},
    host::Host,
    records::Proposal,
    refusals::wrong_state,
};

#[derive(Clone)]
pub struct Env {
    pub root: PathBuf,
    pub host: Host,
    /// The setting that the store was opened by. `None` for the SQLite file.
    pub shared: Option<SharedStore>,
    /// In a workspace with several dbt projects: the one that is being worked on.
    pub project: Option<String>,
}

/// A part as it works on one of several dbt projects.
pub trait PerProject {
    fn with_env(&self, env: &Arc<Env>) -> Self;
}

impl PerProject for Arc<Env> {
    fn with_env(&self, env: &Arc<Env>) -> Self {
        env.clone()
    }
}

impl PerProject for Store {
    fn with_env(&self, _: &Arc<Env>) -> Self {
        self.clone()
    }
}

impl Env {
    /// A machine in a team that lacks the files which the graph is made from.
    pub fn is_reviewer(&self) -> bool {
        let lacks_files = |config: Config| match config.artifacts() {
            Some(folder) => !folder.join("manifest.json").exists(),
            None => config.bi.is_empty(),
        };
        self.shared.is_some() && Config::read(&self.root).is_ok_and(lacks_files)
    }

    pub fn ensure_no_reviewer(&self) -> Result<()> {
        match self.is_reviewer() {
            true => Err(wrong_state(
                "This machine has no dbt manifest, so it only reviews and signs.",
                "Leave this step to the team's conductor, or run `dbt compile` here first. If the artifacts come from a connection, test that.",
            )),
            false => Ok(()),
        }
    }

    /// Whether the window conducts. A team has its own conductor, and a laptop's checkout is seldom
    /// what runs in production.
    pub fn is_watching(&self) -> bool {
        let setting = self.host.recall(&own_file(&self.root, "watching")).ok().flatten();
        setting.unwrap_or(self.shared.is_none()) && !self.is_reviewer()
    }

    pub fn now(&self) -> Timestamp {
        self.host.now()
    }

    /// Read afresh each time, since people edit the file while the window is open.
    pub fn config(&self) -> Result<Config> {
        Config::read(&self.root)?.narrowed_to(self.project_name())
    }

    pub fn project_name(&self) -> &str {
        self.project.as_deref().unwrap_or(FIRST_PROJECT)
    }

    /// `part`, for work on that project.
    pub fn narrow<P: PerProject>(&self, part: &P, project: &str) -> P {
        let is_alone =
            project == FIRST_PROJECT && self.config().is_ok_and(|it| it.projects.is_empty());
        part.with_env(&Arc::new(Self {
            project: (!is_alone).then(|| project.to_owned()),
            ..self.clone()
        }))
    }

    pub fn state_path(&self, name: &str) -> PathBuf {
        self.root.join(STATE_FOLDER).join(name)
    }

    pub fn entry(
        &self,
        actor: &str,
        incident: Option<&str>,
        summary: impl Into<String>,
        event: Event,
    ) -> Entry {
        Entry {
            at: self.now(),
            actor: actor.to_owned(),
            incident: incident.map(str::to_owned),
            summary: summary.into(),
            event,
        }
    }

    /// A batch that saves the proposal and logs what happened to it.
    pub fn step(
        &self,
        proposal: &mut Stored<Proposal>,
        actor: &str,
        summary: String,
        event: Event,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        batch.save(proposal)?;
        batch.log(self.about(proposal, actor, summary, event));
        Ok(batch)
    }

    pub fn about(&self, proposal: &Proposal, actor: &str, summary: String, event: Event) -> Entry {
        self.entry(actor, Some(&proposal.incident), summary, event)
    }

    pub fn lowering(
        &self,
        actor: &str,
        incident: Option<&str>,
        domain: &str,
        class: Option<&str>,
        level: Level,
    ) -> Entry {
        let summary = format!("Lowered {} in {domain} to {level}", class.unwrap_or("every class"));
        let (domain, class) = (domain.to_owned(), class.map(str::to_owned));
        self.entry(actor, incident, summary, Event::Lowered { domain, class, level })
    }
}
