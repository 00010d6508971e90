//! Puts a backup in the store's place, and has other machines accept the history that results.

use std::{fs, path::Path};

use countersign_api::{AcceptLedger, Restore, Restored};
use countersign_base::{Code, Error, Job, Result, words};
use countersign_ledger::{Entry, Event, History, Pin, PolicyChange, SigningKey};
use countersign_store::{Batch, Snapshot};

use crate::{
    config::{Config, SharedStore, name_store},
    folders::{SQLITE_FILE, STATE_FOLDER, from_home, root_of},
    host::Host,
    parts::ledger::history::sound_part,
    records::{OUTBOXES, upgrade},
    refusals::wrong_state,
    workspace::parts::Workspace,
};

/// Works on a store that is too damaged to open, which is set aside.
pub(crate) async fn restore(
    host: &Host,
    folder: &Path,
    request: Restore,
    job: &Job,
) -> Result<(Workspace, Restored)> {
    job.report("Checking the backup");
    let backup = Snapshot::load(&from_home(Path::new(&request.path))).await?;
    let history =
        History::verify(&backup.links).map_err(|it| it.with_hint("Use another backup."))?;
    let root = root_of(folder)?;
    let put_back = async |workspace: Workspace| {
        let restored = workspace.put_back(backup, &history, &request, job).await?;
        Ok((workspace, restored))
    };
    let readable = async {
        let workspace = Workspace::open(host.clone(), &root).await?;
        workspace.store.snapshot().await.map(|_| workspace)
    };
    match readable.await {
        Err(error) if error.code == Code::Store && Config::read(&root)?.store.is_none() => {
            let damaged = root.join(STATE_FOLDER).join(SQLITE_FILE);
            let aside =
                damaged.with_file_name(format!("damaged-{}.sqlite", host.now().as_second()));
            fs::rename(&damaged, &aside).map_err(|error| Error::io("move", &damaged, &error))?;
            let outcome =
                async { put_back(Workspace::open(host.clone(), &root).await?).await }.await;
            if outcome.is_err() {
                // An empty store would hide that the real one is damaged.
                fs::rename(&aside, &damaged).ok();
            }
            outcome
        }
        workspace => put_back(workspace?).await,
    }
}

impl Workspace {
    async fn put_back(
        &self,
        mut backup: Snapshot,
        history: &History,
        request: &Restore,
        job: &Job,
    ) -> Result<Restored> {
        let _locks = self.locks.lock_long_work(job).await?;
        let (current, pin) = (self.store.snapshot().await?, self.ledger.pin()?);
        let sound = sound_part(&current.links);
        let root = pin.as_ref().map(|pin| pin.root()).or(sound.genesis().map(|it| &it.root));
        if root.is_some() && root != history.genesis().map(|theirs| &theirs.root) {
            let message =
                "That is a backup of another workspace, or from before this one was founded.";
            return Err(Error::new(Code::Conflict, message, "Restore it in a folder of its own."));
        }
        // Without a pin, this machine cannot tell what happened after the backup.
        let known: Vec<_> = pin.iter().cloned().chain(sound.pin()).collect();
        let is_whole =
            pin.is_some() && known.iter().all(|pin| history.ensure_continues(pin).is_ok());
        let was_rewound = !is_whole && history.genesis().is_some();
        if history.genesis().is_some() {
            let key = self
                .identity
                .signing_key(history, request.key_file.as_deref(), request.passphrase.as_ref())
                .await?;
            ensure_still_an_admin(&key, history, &sound)?;
            backup.append(&self.restoring(history, &known, &key)?)?;
        }
        if was_rewound {
            backup.append(&self.rewinding("Restored a backup", history)?)?;
        }
        job.report("Restoring");
        let mut names =
            (1..).map(|number| self.env.state_path(&format!("replaced-{number}.sqlite")));
        let replaced = names.find(|path| !path.exists()).filter(|_| !current.is_empty());
        if let Some(path) = &replaced {
            current.save(path).await?;
        }
        self.store.replace(&backup).await?;
        upgrade(&self.store).await?;
        self.ledger.set_pin(&History::verify(&backup.links)?)?;
        let replaced = replaced.map(|path| path.display().to_string());
        Ok(Restored { entries: backup.links.len(), was_rewound, replaced })
    }

    pub async fn accept_ledger(&self, request: AcceptLedger) -> Result<()> {
        match self.ledger.history_afresh().await {
            Err(error) if error.code == Code::LedgerBroken => {}
            Err(error) => return Err(error),
            Ok(_) => {
                let message = "The ledger is the one that this machine knows.";
                return Err(wrong_state(message, "There is nothing to accept."));
            }
        }
        let history = History::verify(&self.store.links().await?)?;
        let root = history.genesis().map(|genesis| &genesis.root);
        if let Some(pin) = self.ledger.pin()?.filter(|pin| Some(pin.root()) == root) {
            let mut batch = Batch::default();
            batch.follow(history.head());
            if let Some(entry) = self.revoking_again(&history, &pin, request).await? {
                batch.log(entry);
            }
            if !history.was_rewound_since(&pin) {
                batch.log(self.rewinding("Accepted a changed history", &history)?);
                // A channel that had got past the new end would miss what is written up to there.
                for mut outbox in self.store.all(&OUTBOXES).await? {
                    outbox.told = outbox.told.min(history.length());
                    batch.save(&mut outbox)?;
                }
            }
            self.store.commit(batch).await?;
        }
        if let Some(shared) = self.env.shared.clone() {
            name_store(
                &self.env.root,
                &SharedStore { root: root.map(ToString::to_string), ..shared },
            )?;
        }
        self.ledger.set_pin(&History::verify(&self.store.links().await?)?)
    }

    /// `None` unless the history has a member whom this machine saw revoked.
    async fn revoking_again(
        &self,
        history: &History,
        pin: &Pin,
        request: AcceptLedger,
    ) -> Result<Option<Entry>> {
        let known = std::slice::from_ref(pin);
        let revived = words::list(history.revived(known));
        if revived.is_empty() {
            return Ok(None);
        }
        let key = self
            .identity
            .signing_key(history, request.key_file.as_deref(), request.passphrase.as_ref())
            .await;
        match key.and_then(|key| self.restoring(history, known, &key)) {
            Err(error) if error.code != Code::PassphraseNeeded => Err(Error::new(
                Code::NotAnAdmin,
                format!(
                    "That history brings back {revived}, whom this machine saw revoked. {}",
                    error.message
                ),
                "Have an admin revoke them again, then accept it.",
            )),
            entry => entry.map(Some),
        }
    }

    fn restoring(&self, history: &History, known: &[Pin], key: &SigningKey) -> Result<Entry> {
        history.sign_change(
            PolicyChange::Restore { revoked: history.revived(known) },
            key,
            self.env.now(),
        )
    }

    /// A lost entry may have been a rerun or a rejection.
    fn rewinding(&self, what: &str, history: &History) -> Result<Entry> {
        let actor =
            self.identity.me(history)?.map_or(self.env.host.login.clone(), |me| me.person.name);
        let summary =
            format!("{what}. Unused approvals and levels above L2 lapse, and automation is paused");
        Ok(self.env.entry(&actor, None, summary, Event::Rewound))
    }
}

/// A backup from before someone lost the role must not hand it back to them.
fn ensure_still_an_admin(key: &SigningKey, backup: &History, today: &History) -> Result<()> {
    let is_newer = backup.pin().is_some_and(|pin| today.ensure_continues(&pin).is_ok());
    match today.policy().people.holder(&key.public_key()) {
        Some((member, _)) if is_newer && !member.is_admin => Err(Error::new(
            Code::NotAnAdmin,
            format!("{} is not an admin, and only admins restore a backup.", member.name),
            "Ask an admin. `countersign people` lists them.",
        )),
        _ => Ok(()),
    }
}
