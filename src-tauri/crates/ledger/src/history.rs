//! A ledger that has been checked from its first entry, and the owners that it names.

use countersign_base::{Code, Digest, Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Entry, Event, Link, Person, SigningKey, chain::broken};

const NAMESPACE: &str = "countersign-owners";

/// What the first owner signs to found a workspace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Charter {
    /// Random, so that a signature made here is worth nothing anywhere else.
    pub workspace: String,
    pub is_demo: bool,
    pub founder: Person,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Grant {
    workspace: String,
    owner: Person,
}

/// The newest link that a machine has seen. It is kept outside the store, because whoever can
/// write the store can also rebuild its whole chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    position: i64,
    hash: Digest,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    pub entries: Vec<Entry>,
    charter: Option<Charter>,
    owners: Vec<Person>,
    head: Option<Pin>,
}

impl History {
    pub fn verify(links: &[Link], pin: Option<&Pin>) -> Result<Self> {
        let mut history = Self::default();
        let mut previous = None;
        for link in links {
            link.ensure_follows(previous)?;
            let entry = link.entry()?;
            history.admit(&entry.event).ok_or_else(|| {
                broken(format!("Entry {} names an owner without a valid signature.", link.position))
            })?;
            history.entries.push(entry);
            previous = Some(link);
        }
        let pin_of = |link: &Link| Pin { position: link.position, hash: link.hash.clone() };
        if pin.is_some_and(|pin| !links.iter().any(|link| pin_of(link) == *pin)) {
            let message = "The ledger is not the one that this machine saw before: it was cut \
                           short or replaced.";
            return Err(broken(message.to_owned()));
        }
        history.head = previous.map(pin_of);
        Ok(history)
    }

    fn admit(&mut self, event: &Event) -> Option<()> {
        match event {
            Event::Founded { charter } => {
                let (charter, signer): (Charter, _) = charter.open(NAMESPACE).ok()?;
                (self.charter.is_none() && signer == charter.founder.public_key).then_some(())?;
                self.owners.push(charter.founder.clone());
                self.charter = Some(charter);
            }
            Event::OwnerAdded { grant } => {
                let (grant, signer): (Grant, _) = grant.open(NAMESPACE).ok()?;
                self.owner(&signer).ok()?;
                (grant.workspace == self.charter.as_ref()?.workspace).then_some(())?;
                self.owners.push(grant.owner);
            }
            _ => {}
        }
        Some(())
    }

    pub fn charter(&self) -> Option<&Charter> {
        self.charter.as_ref()
    }

    pub fn is_demo(&self) -> bool {
        self.charter.as_ref().is_some_and(|charter| charter.is_demo)
    }

    pub fn owners(&self) -> &[Person] {
        &self.owners
    }

    /// What to remember of this history. There is nothing to protect until it has an owner.
    pub fn pin(&self) -> Option<&Pin> {
        self.head.as_ref().filter(|_| self.charter.is_some())
    }

    /// The event that makes `founder` the first owner.
    pub fn found(&self, founder: Person, key: &SigningKey, is_demo: bool) -> Result<Event> {
        if self.charter.is_some() {
            let hint = "Ask an owner to add you.";
            return Err(Error::new(Code::WrongState, "This workspace has an owner already.", hint));
        }
        ensure_fit(key, is_demo)?;
        let mut id = [0; 16];
        getrandom::fill(&mut id).map_err(Error::internal)?;
        let charter = Charter { workspace: hex::encode(id), is_demo, founder };
        Ok(Event::Founded { charter: key.sign(NAMESPACE, &charter)? })
    }

    /// The event by which the holder of `key` makes someone else an owner.
    pub fn grant(&self, owner: Person, key: &SigningKey) -> Result<Event> {
        self.signer(key)?;
        let is_same = |known: &&Person| {
            known.public_key == owner.public_key || known.principal() == owner.principal()
        };
        if let Some(known) = self.owners.iter().find(is_same) {
            let message = format!("{} is an owner already, with that name or key.", known.name);
            return Err(Error::new(Code::Conflict, message, "Give another name and key."));
        }
        let grant = Grant { workspace: self.founded()?.workspace.clone(), owner };
        Ok(Event::OwnerAdded { grant: key.sign(NAMESPACE, &grant)? })
    }

    pub fn founded(&self) -> Result<&Charter> {
        self.charter.as_ref().ok_or_else(|| {
            Error::new(
                Code::NoOwner,
                "This workspace has no owner yet, so nobody can sign.",
                "Make your key in Settings, or run `countersign init --name \"Your name\"`.",
            )
        })
    }

    pub fn owner(&self, public_key: &str) -> Result<&Person> {
        self.founded()?;
        self.owners.iter().find(|owner| owner.public_key == public_key).ok_or_else(|| {
            Error::new(
                Code::NotAnOwner,
                "That key does not belong to an owner of this workspace.",
                "Sign with an owner's key, or ask an owner to add yours.",
            )
        })
    }

    /// The owner who holds `key`.
    pub(crate) fn signer(&self, key: &SigningKey) -> Result<&Person> {
        ensure_fit(key, self.is_demo())?;
        self.owner(&key.public_key())
    }
}

fn ensure_fit(key: &SigningKey, is_demo: bool) -> Result<()> {
    if key.is_demo() && !is_demo {
        let message = "That is the demo's throwaway key, which no real workspace accepts.";
        return Err(Error::new(Code::DemoKey, message, "Sign with your own key."));
    }
    Ok(())
}
