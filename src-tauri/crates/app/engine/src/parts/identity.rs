//! Who is at this machine, and their keys.

use std::{path::Path, sync::Arc};

use countersign_api::{Init, Me, Passphrase, Recover, RotateKey, Standing};
use countersign_base::{Code, Error, Job, Result, files};
use countersign_ledger::{
    History, KeyState, Member, Person, PolicyChange, SigningKey, fingerprint,
};
use countersign_system::Secret;

use super::{
    env::Env,
    locks::{LockOn, Locks},
};
use crate::{
    folders::from_home,
    parts::ledger::Ledger,
    refusals::{no_key, wrong_state},
};

/// The public halves of this machine's keys, newest first. A key that one workspace has rotated
/// out may still be the current one in another.
const IDENTITY_FILE: &str = "identity.json";
pub(crate) const DEMO_KEY: &str = "demo-keys/owner";

pub struct Identity {
    pub env: Arc<Env>,
    pub locks: Arc<Locks>,
    pub ledger: Arc<Ledger>,
}

impl Identity {
    /// The person whose key this machine holds.
    pub fn me(&self, history: &History) -> Result<Option<Me>> {
        let people = &history.policy().people;
        let mut own = self.own_keys()?;
        let holds_demo_key = history.is_demo() && self.env.root.join(DEMO_KEY).exists();
        own.extend(people.members.first().and_then(Member::person).filter(|_| holds_demo_key));
        let standings = own.into_iter().map(|person| standing_of(person, history));
        Ok(standings.min_by_key(|me| match me.standing {
            Standing::Admin | Standing::Member => 0,
            Standing::Applicant | Standing::Declined => 1,
            Standing::Revoked => 2,
            Standing::Stranger => 3,
        }))
    }

    /// The name under which a comment or a note is filed. It proves nothing.
    pub async fn actor(&self) -> Result<String> {
        if let Some(agent) = &self.env.host.agent {
            return Ok(agent_name(agent));
        }
        self.name_in(&*self.ledger.history_to_show().await?)
    }

    pub fn name_in(&self, history: &History) -> Result<String> {
        Ok(self.me(history)?.map_or(self.env.host.login.clone(), |me| me.person.name))
    }

    /// The actor, provided that they are a member wherever there are members.
    pub async fn member_who(&self, acts: &str) -> Result<String> {
        let history = self.ledger.history().await?;
        let is_a_member = |me: Me| matches!(me.standing, Standing::Admin | Standing::Member);
        if history.genesis().is_some() && !self.me(&history)?.is_some_and(is_a_member) {
            return Err(Error::new(
                Code::NotAMember,
                format!("Only a member of the workspace can {acts}."),
                "Have an admin add you as a member. If you are a member, run `countersign init` here with your key.",
            ));
        }
        self.actor().await
    }

    pub async fn signing_key(
        &self,
        history: &History,
        key_file: Option<&str>,
        passphrase: Option<&Passphrase>,
    ) -> Result<SigningKey> {
        let text = match key_file {
            Some(file) => key_text(Path::new(file))?,
            None if history.is_demo() => key_text(&self.env.root.join(DEMO_KEY))?,
            None => self.keychain_key(history).await?.ok_or_else(no_key)?,
        };
        SigningKey::from_openssh(text.expose(), words_of(passphrase))
    }

    pub async fn init(&self, request: Init, job: &Job) -> Result<Me> {
        // Two at once would make two keys, and the second would ask to join.
        let _lock = self.locks.lock(LockOn::Key, job).await?;
        let (history, passphrase) = (self.ledger.history().await?, request.passphrase.as_ref());
        let is_revoked = self.me(&history)?.is_some_and(|me| me.standing == Standing::Revoked);
        if request.key_file.is_none() {
            ensure_no_demo(&history)?;
        }
        let saved = match request.key_file {
            None if !is_revoked => self.keychain_key(&history).await?,
            _ => None,
        };
        let key = match saved {
            Some(text) => SigningKey::from_openssh(text.expose(), words_of(passphrase))?,
            None => self.new_key(&request.name, request.key_file.as_deref(), passphrase).await?,
        };
        key.ensure_fit(history.is_demo())?;
        let person = Person::new(&request.name, &key.public_key())?;
        self.remember_key(&person)?;
        let joined = self.ledger.decide(|history| {
            let Me { standing, person: known, .. } = standing_of(person.clone(), history);
            let entry = match standing {
                _ if history.genesis().is_none() => {
                    history.found(&person.name, &key, false, self.env.now())?
                }
                Standing::Admin | Standing::Member => return Ok(Default::default()),
                Standing::Applicant if known == person => return Ok(Default::default()),
                _ => {
                    history.sign_change_as(&person.name, PolicyChange::Ask, &key, self.env.now())?
                }
            };
            Ok(entry.into())
        });
        let history = joined.await?;
        Ok(standing_of(person, &history))
    }

    pub async fn rotate_key(&self, request: RotateKey) -> Result<Me> {
        let RotateKey { key_file, passphrase, new_key_file, new_passphrase } = request;
        let history = self.ledger.history().await?;
        ensure_no_demo(&history)?;
        let old = self.signing_key(&history, key_file.as_deref(), passphrase.as_ref()).await?;
        let name = &history.policy().people.signer(&old.public_key(), Code::NotAMember)?.name;
        let new = self.new_key(name, new_key_file.as_deref(), new_passphrase.as_ref()).await?;
        self.take_key(name, &new, &old, PolicyChange::Rotate { public_key: new.public_key() }).await
    }

    pub async fn recover(&self, request: Recover) -> Result<Me> {
        let Recover { name, recovery_key_file, passphrase, new_key_file, new_passphrase } = request;
        let history = self.ledger.history().await?;
        let recovery =
            self.signing_key(&history, Some(&recovery_key_file), passphrase.as_ref()).await?;
        let recover = |key: &SigningKey| PolicyChange::Recover { public_key: key.public_key() };
        // Tried first, so that a refusal leaves no key behind in the keychain.
        history.sign_change_as(
            &name,
            recover(&SigningKey::generate()?),
            &recovery,
            self.env.now(),
        )?;
        let new = self.new_key(&name, new_key_file.as_deref(), new_passphrase.as_ref()).await?;
        self.take_key(&name, &new, &recovery, recover(&new)).await
    }

    /// The key is saved before the ledger names it, so a crash between the two locks nobody out.
    async fn take_key(
        &self,
        name: &str,
        new: &SigningKey,
        signer: &SigningKey,
        change: PolicyChange,
    ) -> Result<Me> {
        let person = Person::new(name, &new.public_key())?;
        self.remember_key(&person)?;
        let signed = self.ledger.decide(|history| {
            new.ensure_fit(history.is_demo())?;
            Ok(history.sign_change_as(name, change.clone(), signer, self.env.now())?.into())
        });
        Ok(standing_of(person, &*signed.await?))
    }

    /// The key in `file`, or else one that is made in the keychain.
    async fn new_key(
        &self,
        name: &str,
        file: Option<&str>,
        passphrase: Option<&Passphrase>,
    ) -> Result<SigningKey> {
        if let Some(file) = file {
            let text = key_text(Path::new(file))?;
            return SigningKey::from_openssh(text.expose(), words_of(passphrase));
        }
        self.ensure_attended()?;
        let key = SigningKey::generate()?;
        let account = account_of(&Person::new(name, &key.public_key())?);
        let text = Secret::new(key.to_openssh(words_of(passphrase))?.as_str());
        self.env.host.with_keychain(move |keychain| keychain.set(&account, &text)).await?;
        Ok(key)
    }

    async fn keychain_key(&self, history: &History) -> Result<Option<Secret>> {
        self.ensure_attended()?;
        // The members too, so that a key is still found after the data folder was lost.
        let members = history.policy().people.members.iter().filter_map(Member::person);
        let holders = self.me(history)?.map(|me| me.person).into_iter().chain(members);
        let accounts: Vec<_> = holders.map(|person| account_of(&person)).collect();
        let find = move |keychain: &dyn countersign_system::keychain::Keychain| {
            accounts.iter().find_map(|account| keychain.get(account).transpose()).transpose()
        };
        self.env.host.with_keychain(find).await
    }

    fn ensure_attended(&self) -> Result<()> {
        if self.env.host.is_attended {
            return Ok(());
        }
        Err(Error::new(
            Code::NotInteractive,
            "The keychain's key signs only from the window or an interactive terminal.",
            "Run this in a terminal, or give an OpenSSH key file with --key.",
        ))
    }

    fn own_keys(&self) -> Result<Vec<Person>> {
        Ok(self.env.host.recall(IDENTITY_FILE)?.unwrap_or_default())
    }

    pub fn remember_key(&self, person: &Person) -> Result<()> {
        let mut own = self.own_keys()?;
        own.retain(|other| other.public_key != person.public_key);
        own.insert(0, person.clone());
        self.env.host.remember(IDENTITY_FILE, &own)
    }
}

/// The ledger's name for the holder of a key wins over the one that this machine has.
fn standing_of(Person { name, public_key }: Person, history: &History) -> Me {
    let people = &history.policy().people;
    let applicant = people.applicants.iter().find(|asking| asking.key.public_key == public_key);
    let (name, standing) = match (people.holder(&public_key), applicant) {
        (Some((member, KeyState::Current)), _) if member.is_admin => {
            (&member.name, Standing::Admin)
        }
        (Some((member, KeyState::Current)), _) => (&member.name, Standing::Member),
        (Some((member, _)), _) => (&member.name, Standing::Revoked),
        (None, Some(applicant)) => (&applicant.name, Standing::Applicant),
        (None, None) if people.declined.contains(&public_key) => (&name, Standing::Declined),
        (None, None) => (&name, Standing::Stranger),
    };
    let fingerprint = fingerprint(&public_key);
    Me { person: Person { name: name.clone(), public_key }, fingerprint, standing }
}

/// Why somebody who has asked to join cannot sign.
pub(crate) fn not_admitted(standing: Standing) -> Option<Error> {
    let (message, hint) = match standing {
        Standing::Applicant => {
            ("You have asked to join, and wait for an admin.", "Read them your fingerprint.")
        }
        Standing::Declined => {
            ("An admin has turned down your request to join.", "Talk to them before you ask again.")
        }
        _ => return None,
    };
    Some(Error::new(Code::NotAMember, message, hint))
}

fn ensure_no_demo(history: &History) -> Result<()> {
    match history.is_demo() {
        true => Err(wrong_state(
            "The demo has a throwaway identity of its own.",
            "Make your key in your own workspace.",
        )),
        false => Ok(()),
    }
}

fn account_of(person: &Person) -> String {
    format!("signing key {}", fingerprint(&person.public_key))
}

fn key_text(file: &Path) -> Result<Secret> {
    files::read_text(&from_home(file), files::MIB).map(Secret::new)
}

fn words_of(passphrase: Option<&Passphrase>) -> Option<&str> {
    passphrase.map(|passphrase| passphrase.0.as_str()).filter(|words| !words.is_empty())
}

const MARK: &str = " (agent)";

const MAX_NAME_CHARS: usize = 40;

/// A client names itself, so it is marked as an agent and can pose as nobody.
pub(crate) fn agent_name(name: &str) -> String {
    let is_plain = |c: &char| c.is_alphanumeric() || " .-_".contains(*c);
    let name: String = name.chars().filter(is_plain).take(MAX_NAME_CHARS).collect();
    let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("Unnamed");
    format!("{name}{MARK}")
}

pub(crate) fn is_an_agent(name: &str) -> bool {
    name.ends_with(MARK)
}
