//! Who is at this machine, their key, and the ledger as this machine last saw it.

use std::path::Path;

use countersign_api::{AddOwner, Init, Passphrase};
use countersign_base::{Code, Digest, Error, Result, files};
use countersign_connectors::Secret;
use countersign_ledger::{History, Person, Pin, SigningKey};
use countersign_store::Batch;

use crate::workspace::Workspace;

const KEY_ACCOUNT: &str = "signing key";
const IDENTITY_FILE: &str = "identity.json";
pub(crate) const DEMO_KEY: &str = "demo-keys/owner";

impl Workspace {
    /// The ledger, checked from its first entry and against what this machine saw before.
    pub async fn history(&self) -> Result<History> {
        let pin: Option<Pin> = self.host.recall(&self.pin_file())?;
        let history =
            History::verify(&self.store.links().await?, pin.as_ref()).map_err(|error| {
                let pin = self.host.data_dir.join(self.pin_file());
                let hint = format!(
                    "{} If you started this workspace afresh on purpose, delete {}.",
                    error.hint,
                    pin.display()
                );
                if pin.exists() { error.with_hint(hint) } else { error }
            })?;
        if let Some(newer) = history.pin().filter(|newer| Some(*newer) != pin.as_ref()) {
            self.host.remember(&self.pin_file(), newer)?;
        }
        Ok(history)
    }

    /// Commits entries that must never be taken back unnoticed.
    pub async fn commit_and_pin(&self, batch: Batch) -> Result<()> {
        self.store.commit(batch).await?;
        self.history().await.map(drop)
    }

    pub fn pin_file(&self) -> String {
        format!("pins/{}.json", Digest::of(self.root.as_os_str().as_encoded_bytes()))
    }

    /// The person whose key this machine holds.
    pub fn me(&self, history: &History) -> Result<Option<Person>> {
        match history.charter().filter(|charter| charter.is_demo) {
            Some(charter) => Ok(Some(charter.founder.clone())),
            None => self.host.recall(IDENTITY_FILE),
        }
    }

    /// The name under which a comment or a note is filed. It proves nothing.
    pub async fn actor(&self) -> Result<String> {
        let me = self.me(&self.history().await.unwrap_or_default())?;
        Ok(me.map_or(self.host.login.clone(), |me| me.name))
    }

    pub async fn signing_key(
        &self,
        history: &History,
        key_file: Option<&str>,
        passphrase: Option<&Passphrase>,
    ) -> Result<SigningKey> {
        let demo_key = history.is_demo().then(|| self.root.join(DEMO_KEY));
        let text = match key_file.map(|file| Path::new(file).to_owned()).or(demo_key) {
            Some(file) => Secret::new(files::read_text(&file, files::MIB)?),
            None => self.keychain_key().await?.ok_or_else(no_key)?,
        };
        SigningKey::from_openssh(text.expose(), words_of(passphrase))
    }

    async fn keychain_key(&self) -> Result<Option<Secret>> {
        if !self.host.is_attended {
            return Err(Error::new(
                Code::NotInteractive,
                "The keychain's key signs only from the window or an interactive terminal.",
                "Run this in a terminal, or give an OpenSSH key file with --key.",
            ));
        }
        self.host.with_keychain(|keychain| keychain.get(KEY_ACCOUNT)).await
    }

    pub async fn init(&self, request: Init) -> Result<Person> {
        let history = self.history().await?;
        if history.is_demo() {
            let message = "The demo has a throwaway identity of its own.";
            return Err(Error::new(
                Code::WrongState,
                message,
                "Make your key in your own workspace.",
            ));
        }
        let passphrase = request.passphrase.as_ref();
        let is_new = request.key_file.is_none() && self.keychain_key().await?.is_none();
        let key = match is_new {
            true => SigningKey::generate()?,
            false => self.signing_key(&history, request.key_file.as_deref(), passphrase).await?,
        };
        let known = history.owner(&key.public_key()).cloned();
        let person = known.or_else(|_| Person::new(&request.name, &key.public_key()))?;
        let founding = history
            .charter()
            .is_none()
            .then(|| history.found(person.clone(), &key, false))
            .transpose()?;
        if is_new {
            let text = Secret::new(key.to_openssh(words_of(passphrase))?.as_str());
            self.host.with_keychain(move |keychain| keychain.set(KEY_ACCOUNT, &text)).await?;
        }
        self.host.remember(IDENTITY_FILE, &person)?;
        if let Some(event) = founding {
            let mut batch = Batch::default();
            batch.log(self.entry(&person.name, None, "Became the first owner", event));
            self.commit_and_pin(batch).await?;
        }
        Ok(person)
    }

    pub async fn add_owner(&self, request: AddOwner) -> Result<Person> {
        let history = self.history().await?;
        let person = Person::new(&request.name, &request.public_key)?;
        let key = self
            .signing_key(&history, request.key_file.as_deref(), request.passphrase.as_ref())
            .await?;
        let event = history.grant(person.clone(), &key)?;
        let mut batch = Batch::default();
        batch.log(self.entry(
            &history.owner(&key.public_key())?.name,
            None,
            format!("Made {} an owner", person.name),
            event,
        ));
        self.commit_and_pin(batch).await?;
        Ok(person)
    }
}

fn words_of(passphrase: Option<&Passphrase>) -> Option<&str> {
    passphrase.map(|passphrase| passphrase.0.as_str()).filter(|words| !words.is_empty())
}

pub(crate) fn no_key() -> Error {
    let hint = "Make one in Settings, or run `countersign init --name \"Your name\"`.";
    Error::new(Code::NoKey, "You have no signing key on this machine.", hint)
}
