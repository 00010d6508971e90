//! People, keys, domains and autonomy.

use countersign_base::Digest;
use countersign_graph::AssetSummary;
use countersign_ledger::{Domain, Level, People, Person, Selector, Stop, TrackRecord};
use countersign_repair::CauseKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Passphrase;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Team {
    /// The hash of the ledger's founding entry. Null until someone runs `init`.
    pub root: Option<Digest>,
    pub people: People,
    /// The default one comes first.
    pub domains: Vec<DomainView>,
    pub stop: Option<Stop>,
    /// Null when this machine holds no key.
    pub me: Option<Me>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Me {
    pub person: Person,
    pub fingerprint: String,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The key is from another workspace. `init` asks to join with it.
    Stranger,
    Applicant,
    /// An admin has turned their request down. `init` asks again.
    Declined,
    Member,
    Admin,
    /// `init` makes a new key, and asks to join again.
    Revoked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DomainView {
    pub domain: Domain,
    /// How many of dbt's tables it holds.
    pub assets: usize,
    /// L0 to L2. Below L2, it caps every class.
    pub level: Level,
    pub votes: Vec<Vote>,
    /// Each class of fix that Countersign writes.
    pub classes: Vec<ClassView>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ClassView {
    pub class: CauseKind,
    /// What holds, after the domain's cap.
    pub level: Level,
    pub record: TrackRecord,
    /// Its record allows L3 and L4.
    pub is_proven: bool,
    pub votes: Vec<Vote>,
}

/// An owner's signature for a raise that still lacks the domain's quorum.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Vote {
    pub by: String,
    pub level: Level,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Selection {
    pub total: usize,
    /// The first few.
    pub assets: Vec<AssetSummary>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Selectors {
    pub selectors: Vec<Selector>,
}

/// Makes the person's key if they have none. The first person founds the workspace, and everyone
/// after asks to join it.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Init {
    pub name: String,
    pub key_file: Option<String>,
    /// Protects a new key, or unlocks an existing one.
    pub passphrase: Option<Passphrase>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct RotateKey {
    /// The key that is replaced.
    pub key_file: Option<String>,
    pub passphrase: Option<Passphrase>,
    /// Without it, the new key is made in the keychain.
    pub new_key_file: Option<String>,
    pub new_passphrase: Option<Passphrase>,
}

/// Makes this person an admin with a new key, on the strength of the recovery key.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Recover {
    pub name: String,
    pub recovery_key_file: String,
    /// Unlocks the recovery key.
    pub passphrase: Option<Passphrase>,
    /// Without it, the new key is made in the keychain.
    pub new_key_file: Option<String>,
    pub new_passphrase: Option<Passphrase>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Govern {
    pub change: Change,
    pub key_file: Option<String>,
    pub passphrase: Option<Passphrase>,
}

/// A change that takes a signature.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[ts(rename = "PolicyChange")]
pub enum Change {
    /// An admin signs in the applicant whose key has this fingerprint.
    Admit {
        fingerprint: String,
        is_admin: bool,
        owns: Vec<String>,
    },
    /// An admin signs in someone who has not asked, as an owner of the default domain.
    AddOwner {
        name: String,
        public_key: String,
    },
    SetAdmin {
        name: String,
        is_admin: bool,
    },
    /// By an admin, or by the person themselves.
    Revoke {
        name: String,
    },
    SetRecoveryKey {
        public_key: String,
    },
    /// `replaces` is the domain as the admin saw it, or null for a new one. If someone else has
    /// changed it since, nothing is saved.
    SetDomain {
        domain: Domain,
        replaces: Option<Domain>,
    },
    RemoveDomain {
        name: String,
    },
    /// One owner's signature. The level rises once the domain's quorum has signed.
    Raise {
        domain: String,
        class: Option<CauseKind>,
        level: Level,
    },
    /// An owner or an admin resumes automation. `stop` is the one that they saw, and by default the one
    /// that stands when the request arrives. If it was paused again since, it stays paused.
    Resume {
        #[ts(optional = nullable)]
        stop: Option<Stop>,
    },
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ApplicantRef {
    pub fingerprint: String,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Lower {
    pub domain: String,
    /// Without it, the whole domain, whose classes all leave L3 and L4.
    pub class: Option<CauseKind>,
    pub level: Level,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct PullStop {
    pub reason: Option<String>,
}
