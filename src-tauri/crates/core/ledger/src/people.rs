//! Who belongs to a workspace, and every key that they have had.

use countersign_base::{Code, Error, Result, words};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Author, Person, fingerprint, key::principal};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct People {
    pub members: Vec<Member>,
    /// They have asked to join, and wait for an admin.
    pub applicants: Vec<Applicant>,
    /// The keys whose last request was turned down.
    #[serde(default)]
    pub declined: Vec<String>,
    /// Kept offline. All that it can sign is a new key for an admin.
    pub recovery_key: Option<Key>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Member {
    pub name: String,
    pub is_admin: bool,
    /// Oldest first. Only the last can be current.
    pub keys: Vec<Key>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Applicant {
    pub name: String,
    pub key: Key,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "PersonKey")]
pub struct Key {
    pub public_key: String,
    pub fingerprint: String,
    pub since: Timestamp,
    pub state: KeyState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum KeyState {
    Current,
    /// It signs nothing new, and what it signed still counts.
    Rotated,
    /// What it signed counts only where that had been acted on.
    Revoked,
}

impl Key {
    pub(crate) fn new(public_key: &str, since: Timestamp) -> Self {
        let (public_key, fingerprint) = (public_key.to_owned(), fingerprint(public_key));
        Self { public_key, fingerprint, since, state: KeyState::Current }
    }
}

impl Member {
    /// `None` once they are revoked.
    pub fn person(&self) -> Option<Person> {
        let key = self.keys.last().filter(|key| key.state == KeyState::Current)?;
        Some(Person { name: self.name.clone(), public_key: key.public_key.clone() })
    }

    /// By their name, or by any key that they have ever had.
    pub fn is(&self, author: &Author) -> bool {
        principal(&self.name) == principal(&author.name)
            || self.keys.iter().any(|key| Some(&key.public_key) == author.public_key.as_ref())
    }

    fn retire_keys(&mut self, state: KeyState) {
        let live = self.keys.iter_mut().filter(|key| key.state != KeyState::Revoked);
        live.for_each(|key| key.state = state);
    }
}

impl People {
    pub fn active(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.person().is_some())
    }

    /// The active member whose name somebody typed.
    pub fn named(&self, name: &str) -> Result<&Member> {
        self.active().find(|member| principal(&member.name) == principal(name)).ok_or_else(|| {
            let names = words::list(self.active().map(|member| &member.name));
            let message = format!("Nobody in this workspace is called \"{name}\".");
            Error::new(Code::NotFound, message, format!("Its people are {names}."))
        })
    }

    /// Whoever has or once had this key.
    pub fn holder(&self, public_key: &str) -> Option<(&Member, KeyState)> {
        self.members.iter().find_map(|member| {
            Some((member, member.keys.iter().find(|key| key.public_key == public_key)?.state))
        })
    }

    /// The member for whom this key may sign today. A stranger is refused with `code`.
    pub fn signer(&self, public_key: &str, code: Code) -> Result<&Member> {
        let retired = |member: &Member, how: &str, hint: &str| {
            Error::new(Code::KeyRevoked, format!("That key of {} was {how}.", member.name), hint)
        };
        match self.holder(public_key) {
            Some((member, KeyState::Current)) => Ok(member),
            Some((member, KeyState::Rotated)) => {
                Err(retired(member, "replaced", "Sign with the newer key."))
            }
            Some((member, KeyState::Revoked)) => {
                Err(retired(member, "revoked", "Make a new key, and ask to join again."))
            }
            None => Err(Error::new(
                code,
                "That key belongs to nobody in this workspace.",
                "Ask to join, in Settings or with `countersign init`, and have an admin add you as a member.",
            )),
        }
    }

    /// Whether what this key signed earlier can still be acted on.
    pub(crate) fn honours(&self, public_key: &str) -> bool {
        self.holder(public_key).is_some_and(|(_, state)| state != KeyState::Revoked)
    }

    pub(crate) fn ask(&mut self, person: &Person, at: Timestamp) -> Result<()> {
        self.ensure_unused(&person.public_key)?;
        self.forget_request(&person.public_key);
        let key = Key::new(&person.public_key, at);
        self.applicants.push(Applicant { name: person.name.clone(), key });
        Ok(())
    }

    pub(crate) fn decline(&mut self, public_key: &str) {
        self.forget_request(public_key);
        self.declined.push(public_key.to_owned());
    }

    fn forget_request(&mut self, public_key: &str) {
        self.declined.retain(|key| key != public_key);
        self.applicants.retain(|applicant| applicant.key.public_key != public_key);
    }

    /// Someone who was revoked comes back under their old name, with a new key.
    pub(crate) fn admit(&mut self, person: &Person, is_admin: bool, at: Timestamp) -> Result<()> {
        person.ensure_plain()?;
        self.ensure_unused(&person.public_key)?;
        if let Ok(member) = self.named(&person.name) {
            let message = format!("{} is in this workspace already.", member.name);
            let hint = "If their key is lost, revoke it first. Otherwise use another name.";
            return Err(Error::new(Code::Conflict, message, hint));
        }
        self.forget_request(&person.public_key);
        let key = Key::new(&person.public_key, at);
        match self.member_mut(&person.name) {
            Some(member) => {
                member.keys.push(key);
                member.is_admin = is_admin;
            }
            None => {
                self.members.push(Member { name: person.name.clone(), is_admin, keys: vec![key] })
            }
        }
        Ok(())
    }

    pub(crate) fn rotate(&mut self, person: &Person, at: Timestamp) -> Result<()> {
        person.ensure_plain()?;
        self.ensure_unused(&person.public_key)?;
        self.forget_request(&person.public_key);
        self.change(&person.name, |member| {
            member.retire_keys(KeyState::Rotated);
            member.keys.push(Key::new(&person.public_key, at));
        })
    }

    pub(crate) fn revoke(&mut self, name: &str) -> Result<()> {
        self.change(name, |member| {
            member.retire_keys(KeyState::Revoked);
            member.is_admin = false;
        })
    }

    pub(crate) fn set_admin(&mut self, name: &str, is_admin: bool) -> Result<()> {
        self.change(name, |member| member.is_admin = is_admin)
    }

    pub(crate) fn set_recovery_key(&mut self, public_key: &str, at: Timestamp) -> Result<()> {
        let public_key = crate::key::plain_key(public_key)?;
        self.ensure_unused(&public_key)?;
        self.recovery_key = Some(Key::new(&public_key, at));
        Ok(())
    }

    pub(crate) fn ensure_an_admin(&self) -> Result<()> {
        if self.active().any(|member| member.is_admin) {
            return Ok(());
        }
        let hint = "Make someone else an admin first. To replace your own key, rotate it.";
        Err(Error::new(Code::WrongState, "That would leave the workspace with no admin.", hint))
    }

    fn change(&mut self, name: &str, change: impl FnOnce(&mut Member)) -> Result<()> {
        self.named(name)?;
        self.member_mut(name).map(change).ok_or_else(|| Error::internal("a member went missing"))
    }

    fn member_mut(&mut self, name: &str) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| principal(&member.name) == principal(name))
    }

    /// One key is one person for ever, so that no key fills two places of a quorum.
    fn ensure_unused(&self, public_key: &str) -> Result<()> {
        let is_for_recovery = self.recovery_key.iter().any(|key| key.public_key == public_key);
        let message = match self.holder(public_key) {
            Some((member, _)) => format!("That key is, or was, the key of {}.", member.name),
            None if is_for_recovery => "That is the recovery key.".to_owned(),
            None => return Ok(()),
        };
        Err(Error::new(Code::Conflict, message, "Use a new key."))
    }
}
