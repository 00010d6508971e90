//! The commands for people, domains, autonomy, the store and the audit.

use countersign_api::*;
use countersign_base::Result;
use countersign_ledger::Domain;

use super::{Session, new_passphrase};
use crate::{
    args::{self, Key, LevelSetting, NewKey},
    reply::Reply,
    show::team,
    terminal::ask_secret,
};

impl Session<'_> {
    pub(super) async fn people(&self, command: Option<args::People>) -> Result<Reply> {
        use args::People::*;
        let (client, job) = (self.client, self.job);
        let team = match command {
            None => client.team(Nothing {}, job).await,
            Some(Admit { fingerprint, admin, owns, key }) => {
                self.govern(Change::Admit { fingerprint, is_admin: admin, owns }, &key).await
            }
            Some(Decline { fingerprint }) => {
                client.decline(ApplicantRef { fingerprint }, job).await
            }
            Some(Admin { name, remove, key }) => {
                self.govern(Change::SetAdmin { name, is_admin: !remove }, &key).await
            }
            Some(Revoke { name, key }) => self.govern(Change::Revoke { name }, &key).await,
            Some(RecoveryKey { public_key, key }) => {
                self.govern(Change::SetRecoveryKey { public_key }, &key).await
            }
            Some(Rotate { key, new }) => {
                let new_passphrase = new.ask()?;
                let request = |passphrase| RotateKey {
                    key_file: key.file.clone(),
                    passphrase,
                    new_key_file: new.new_key.clone(),
                    new_passphrase: new_passphrase.clone(),
                };
                return self.reply(self.unlocking(|it| client.rotate_key(request(it), job)).await);
            }
            Some(Recover { name, recovery_key, new }) => {
                let new_passphrase = new.ask()?;
                let request = |passphrase| countersign_api::Recover {
                    name: name.clone(),
                    recovery_key_file: recovery_key.clone(),
                    passphrase,
                    new_key_file: new.new_key.clone(),
                    new_passphrase: new_passphrase.clone(),
                };
                return self.reply(self.unlocking(|it| client.recover(request(it), job)).await);
            }
        };
        self.reply_with(team?, team::people)
    }

    pub(super) async fn domains(&self, command: Option<args::Domains>) -> Result<Reply> {
        let seen = self.client.team(Nothing {}, self.job).await?;
        let team = match command {
            None => seen,
            Some(args::Domains::Remove { name, key }) => {
                self.govern(Change::RemoveDomain { name }, &key).await?
            }
            Some(args::Domains::Set { name, settings, key }) => {
                let new = Domain::new(&name);
                let mut domains = seen.domains.into_iter().map(|view| view.domain);
                let replaces = domains.find(|old| old.name == new.name);
                let domain = settings.over(replaces.clone().unwrap_or(new));
                self.govern(Change::SetDomain { domain, replaces }, &key).await?
            }
        };
        self.reply_with(team, team::domains)
    }

    pub(super) async fn autonomy(&self, command: Option<args::Autonomy>) -> Result<Reply> {
        let team = match command {
            None => self.client.team(Nothing {}, self.job).await,
            Some(args::Autonomy::Raise { setting: LevelSetting { level, domain, class }, key }) => {
                self.govern(Change::Raise { domain, class, level }, &key).await
            }
            Some(args::Autonomy::Lower(LevelSetting { level, domain, class })) => {
                self.client.lower(Lower { domain, class, level }, self.job).await
            }
        };
        self.reply_with(team?, team::autonomy)
    }

    pub(super) async fn resume(&self, key: &Key) -> Result<Reply> {
        // Read before the passphrase is asked for, which can take any time.
        let stop = self.client.team(Nothing {}, self.job).await?.stop;
        let team = self.govern(Change::Resume { stop }, key).await?;
        self.reply_with(team, |_| "Automation is resumed.".to_owned())
    }

    pub(super) async fn govern(&self, change: Change, key: &Key) -> Result<Team> {
        let request =
            |passphrase| Govern { change: change.clone(), key_file: key.file.clone(), passphrase };
        self.unlocking(|typed| self.client.govern(request(typed), self.job)).await
    }

    pub(super) async fn store(&self, command: args::Store) -> Result<Reply> {
        let (client, job) = (self.client, self.job);
        match command {
            args::Store::Move { url, password, key } => {
                let (password, password_env) = password.ask()?;
                let request = |signer| MoveStore {
                    url: url.clone(),
                    password: password.clone(),
                    password_env: password_env.clone(),
                    signer,
                };
                self.reply(
                    self.signing(&key, |signer| client.move_store(request(signer), job)).await,
                )
            }
            args::Store::Join { url, password } => {
                let ((password, password_env), path) = (password.ask()?, None);
                let request = JoinStore { path, url, password, password_env };
                self.reply(client.join_store(request, job).await)
            }
            args::Store::Backup { file } => {
                self.reply(client.back_up(BackUp { path: file, overwrite: false }, job).await)
            }
            args::Store::Restore { file, key } => {
                let request = |passphrase| Restore {
                    path: file.clone(),
                    key_file: key.file.clone(),
                    passphrase,
                };
                self.reply(self.unlocking(|typed| client.restore(request(typed), job)).await)
            }
            args::Store::Accept(key) => {
                let request = |passphrase| AcceptLedger { key_file: key.file.clone(), passphrase };
                self.reply(self.unlocking(|typed| client.accept_ledger(request(typed), job)).await)
            }
        }
    }

    pub(super) async fn audit(&self, audit: args::Audit) -> Result<Reply> {
        let args::Audit { words, topic, actor, incident, since, until, limit, csv, times } = audit;
        let filter =
            AuditFilter { text: Some(words.join(" ")), topic, actor, incident, since, until };
        let (client, job) = (self.client, self.job);
        match csv {
            _ if times => self.reply(client.resolution_times(Nothing {}, job).await),
            Some(file) => self.reply(
                client.export_audit(ExportAudit { filter, file, overwrite: true }, job).await,
            ),
            None => self.reply(client.audit(AuditQuery { filter, offset: 0, limit }, job).await),
        }
    }
}

impl NewKey {
    fn ask(&self) -> Result<Option<Passphrase>> {
        self.passphrase.then(new_passphrase).transpose()
    }
}

impl args::Password {
    pub(super) fn ask(self) -> Result<(Option<Passphrase>, Option<String>)> {
        Ok((self.is_asked_for.then(|| ask_secret("Password")).transpose()?, self.password_env))
    }
}

impl args::DomainSettings {
    /// What is not given stays as it is.
    fn over(self, old: Domain) -> Domain {
        Domain {
            name: old.name,
            selectors: if self.selectors.is_empty() { old.selectors } else { self.selectors },
            owners: if self.owners.is_empty() { old.owners } else { self.owners },
            quorum: self.quorum.unwrap_or(old.quorum),
            escalation: self.escalation.unwrap_or(old.escalation),
            lifetime_hours: self.lifetime_hours.unwrap_or(old.lifetime_hours),
            proven_after: self.proven_after.unwrap_or(old.proven_after),
        }
    }
}
