//! What a machine remembers of a ledger. It is kept outside the store, because whoever can write
//! the store can also rebuild its whole chain.

use countersign_base::{Code, Digest, Error, Result};
use serde::{Deserialize, Serialize};

use crate::{History, KeyState, Member};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// The hash of the founding entry.
    root: Digest,
    /// The newest entry seen, from 1.
    position: usize,
    hash: Digest,
    /// How many times it had been rewound by then.
    rewinds: usize,
    /// The public keys that had been revoked by then, which no backup may bring back.
    #[serde(default)]
    revoked: Vec<String>,
}

impl Pin {
    pub fn root(&self) -> &Digest {
        &self.root
    }
}

impl History {
    /// There is nothing to protect until the workspace is founded.
    pub fn pin(&self) -> Option<Pin> {
        let (root, hash) = (self.genesis()?.root.clone(), self.hashes.last()?.clone());
        let keys = self.policy().people.members.iter().flat_map(|member| &member.keys);
        let revoked = keys.filter(|key| key.state == KeyState::Revoked);
        let revoked = revoked.map(|key| key.public_key.clone()).collect();
        Some(Pin { root, position: self.length(), hash, rewinds: self.rewinds, revoked })
    }

    /// The members who can sign in this history, with a key that one of the pins knows as revoked.
    pub fn revived(&self, pins: &[Pin]) -> Vec<String> {
        let is_revoked = |key: &String| pins.iter().any(|pin| pin.revoked.contains(key));
        let people = self.policy().people.active().filter_map(Member::person);
        people.filter(|person| is_revoked(&person.public_key)).map(|person| person.name).collect()
    }

    /// Whether somebody has already voided all that `pin`'s lost entries could have ended.
    pub fn was_rewound_since(&self, pin: &Pin) -> bool {
        self.rewinds > pin.rewinds
    }

    fn hash_at(&self, position: usize) -> Option<&Digest> {
        self.hashes.get(position.checked_sub(self.length() - self.hashes.len() + 1)?)
    }

    /// Refuses a history that is not the pinned one, or a continuation of it. One that was resumed
    /// from a later checkpoint cannot tell, and is refused too.
    pub fn ensure_continues(&self, pin: &Pin) -> Result<()> {
        let Pin { root, position, hash, .. } = pin;
        let finding = match self.hash_at(*position) {
            Some(found) if found == hash => return Ok(()),
            _ if self.genesis().is_some_and(|genesis| genesis.root != *root) => {
                "replaced: it has another founding entry than this machine saw".to_owned()
            }
            Some(_) => format!("rewritten: entry {position} is not the one that this machine saw"),
            None => format!(
                "cut short: it ends at entry {}, and this machine saw entry {position}",
                self.length()
            ),
        };
        Err(Error::new(
            Code::LedgerBroken,
            format!("The ledger was {finding}."),
            "Nothing is signed or run on it. If your team restored a backup or started afresh, \
             run `countersign store accept`. Otherwise find out who can write the store.",
        ))
    }
}
