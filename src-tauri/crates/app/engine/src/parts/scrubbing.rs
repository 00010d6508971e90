//! Keeps the values of the dbt project's variables out of all that is stored or sent.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use countersign_base::{Code, Error, Result, scrub};
use countersign_import_dbt::Variables;
use countersign_ledger::{Entry, Event};
use countersign_repair::Rehearsal;
use countersign_store::Filter;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    config::Config,
    host::blocking,
    records::{PROPOSALS, RECEIPTS},
};

/// What a signature covers, among the fields of a proposal or a receipt.
const SIGNED: &[&str] = &[
    "assets",
    "author",
    "changes",
    "coauthors",
    "diff",
    "digest",
    "project",
    "rerun",
    "task",
    "undo",
];
/// Fields by which one record finds another, or is compared with the team's own files.
const NAMES: &[&str] = &[
    "approval",
    "approvals",
    "asset",
    "column",
    "definition",
    "deployment",
    "from",
    "id",
    "incident",
    "key",
    "metric",
    "name",
    "parents",
    "path",
    "project",
    "public_key",
    "reader",
    "relation",
    "relation_sql",
    "schemas",
    "segment",
    "target",
    "to",
];
/// dbt takes longer than this to compile a variable that has just been added.
const SHORTEST_REST: Duration = Duration::from_secs(1);
/// A large project is searched again after this many times as long as the search took.
const REST_PER_SEARCH: u32 = 50;

/// The variables of one workspace's projects.
pub(crate) struct Secrets {
    root: PathBuf,
    known: Mutex<Known>,
}

struct Known {
    /// The last that could be read. A slip in the file must not keep anyone from pausing automation.
    projects: Vec<(Option<PathBuf>, Option<PathBuf>)>,
    /// With the moment until which they count as current.
    variables: Option<(Instant, Arc<Variables>)>,
}

impl Secrets {
    pub fn of(root: &Path) -> Result<Arc<Self>> {
        let known = Known { projects: folders(root)?, variables: None };
        Ok(Arc::new(Self { root: root.to_owned(), known: Mutex::new(known) }))
    }

    pub fn variables(&self, must_be_fresh: bool) -> Result<Arc<Variables>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let began = Instant::now();
        if let Some((until, variables)) = &known.variables
            && began < *until
            && !must_be_fresh
        {
            return Ok(variables.clone());
        }
        if let Ok(projects) = folders(&self.root) {
            known.projects = projects;
        }
        let variables = Variables::read(&known.projects)?;
        let until = Instant::now() + SHORTEST_REST.max(began.elapsed() * REST_PER_SEARCH);
        Ok(known.variables.insert((until, Arc::new(variables))).1.clone())
    }
}

/// Each project's checkout and artifacts.
fn folders(root: &Path) -> Result<Vec<(Option<PathBuf>, Option<PathBuf>)>> {
    Ok(Config::of_each_project(root)?.iter().map(|it| (it.project(), it.artifacts())).collect())
}

impl Filter for Secrets {
    fn record(&self, collection: &str, json: &mut String) -> Result<()> {
        // A receipt was scrubbed before it was sealed.
        if collection == RECEIPTS.name() {
            return Ok(());
        }
        let signed = if collection == PROPOSALS.name() { SIGNED } else { &[] };
        if let Some(scrubbed) = scrubbed(&*self.variables(false)?, json, signed)? {
            *json = scrubbed;
        }
        Ok(())
    }

    fn entry(&self, entry: &mut Entry) -> Result<()> {
        let scrubber = &self.variables(false)?.scrubber;
        if !entry.event.is_signed() {
            scrubber.in_place(&mut entry.summary);
        }
        if let Event::Stopped { reason } = &mut entry.event {
            scrubber.in_place(reason);
        }
        Ok(())
    }
}

/// `None` when there was nothing to hide.
pub fn scrubbed(variables: &Variables, json: &str, signed: &[&str]) -> Result<Option<String>> {
    let is_kept = |key: &str, depth| NAMES.contains(&key) || (depth == 0 && signed.contains(&key));
    Ok(match variables.scrubber.json(json, &is_kept)? {
        Cow::Owned(scrubbed) => Some(scrubbed),
        Cow::Borrowed(_) => None,
    })
}

pub struct Scrubbing {
    pub secrets: Arc<Secrets>,
}

impl Scrubbing {
    /// What an agent is about to be told.
    pub async fn fit_for_an_agent(&self, reply: Result<Value>) -> Result<Value> {
        match reply {
            Ok(reply) => {
                let scrubbed = scrubbed(&*self.variables().await?, &reply.to_string(), &["diff"])?;
                scrubbed.map_or(Ok(reply), |it| serde_json::from_str(&it).map_err(Error::internal))
            }
            Err(error) => Err(self.scrubbed(error).await?),
        }
    }

    pub async fn variables(&self) -> Result<Arc<Variables>> {
        let secrets = self.secrets.clone();
        blocking(move || secrets.variables(false)).await
    }

    /// For artifacts that have just changed.
    pub async fn variables_afresh(&self) -> Result<Arc<Variables>> {
        let secrets = self.secrets.clone();
        blocking(move || secrets.variables(true)).await
    }

    /// Text that is about to leave this machine.
    pub async fn fit_to_send(&self, text: &str) -> Result<String> {
        Ok(self.variables().await?.scrubber.text(text).into_owned())
    }

    /// What is signed in it is left as it is.
    pub async fn scrubbed<T: Serialize + DeserializeOwned>(&self, document: T) -> Result<T> {
        let json = serde_json::to_string(&document).map_err(Error::internal)?;
        match scrubbed(&*self.variables().await?, &json, SIGNED)? {
            Some(json) => serde_json::from_str(&json).map_err(Error::internal),
            None => Ok(document),
        }
    }

    /// A stored rehearsal with the values back in its SQL, so that it can be run again.
    pub async fn runnable(&self, rehearsal: &Rehearsal) -> Result<Rehearsal> {
        let mut rehearsal = rehearsal.clone();
        let checks = rehearsal.checks.iter_mut().map(|check| &mut check.sql);
        for sql in
            Vec::from_iter(rehearsal.tables.iter_mut().map(|table| &mut table.sql).chain(checks))
        {
            *sql = self.runnable_sql(sql).await?;
        }
        Ok(rehearsal)
    }

    pub async fn runnable_sql(&self, sql: &str) -> Result<String> {
        let variables = self.variables().await?;
        scrub::restored(sql, |name| variables.value_of(name)).map_err(|name| {
            Error::new(
                Code::BadConfig,
                format!(
                    "Could not tell whether the fix holds: its SQL needs the variable {name}, \
                     which is not set here."
                ),
                "Set it as it is set for dbt, and run `countersign conduct` again.",
            )
        })
    }
}
