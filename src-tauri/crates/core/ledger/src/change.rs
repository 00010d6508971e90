//! The signed changes to people, domains and autonomy.

use countersign_base::{Code, Digest, Error, Result, words};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Domain, Level, Person, RuleChange, Signature, Signed, fingerprint};

pub const POLICY_NAMESPACE: &str = "countersign-policy";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum PolicyChange {
    /// The signer becomes the first admin, and the owner of the default domain.
    Found,
    /// The signer asks to join.
    Ask,
    Admit {
        person: Person,
        is_admin: bool,
        /// The domains that they become an owner of.
        owns: Vec<String>,
    },
    SetAdmin {
        name: String,
        is_admin: bool,
    },
    /// The signer's next key.
    Rotate {
        public_key: String,
    },
    Revoke {
        name: String,
    },
    SetRecoveryKey {
        public_key: String,
    },
    /// Signed with the recovery key, in the name of the admin who gets this new key.
    Recover {
        public_key: String,
    },
    SetDomain {
        domain: Domain,
    },
    RemoveDomain {
        name: String,
    },
    /// One owner's part of the quorum.
    Raise {
        domain: String,
        class: Option<String>,
        level: Level,
    },
    /// Any member may. `summary` is what its signer was shown.
    SetRules {
        changes: Vec<RuleChange>,
        summary: String,
    },
    /// Resumes automation.
    Resume,
    /// The store was put back to the entry before this one.
    Restore {
        /// The members who were revoked in the entries that it lost, and so stay revoked.
        revoked: Vec<String>,
    },
}

/// The document that is signed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SignedPolicyChange {
    pub workspace: String,
    pub is_demo: bool,
    /// The hash of the entry before it, so that it is valid in one place only.
    pub follows: Option<Digest>,
    pub signer: Person,
    pub signed_at: Timestamp,
    #[serde(rename = "decree")]
    pub change: PolicyChange,
}

impl SignedPolicyChange {
    /// Checks the signature alone, and not whether its signer may make this change.
    pub fn open(signed: &Signed) -> Result<(Self, Signature)> {
        let (document, key): (Self, _) = signed.open(POLICY_NAMESPACE)?;
        if key != document.signer.public_key {
            let hint = "Do not act on it.";
            return Err(Error::new(Code::BadSignature, "It misnames its signer.", hint));
        }
        let (by, at) = (document.signer.clone(), document.signed_at);
        Ok((document, Signature { by, at, signed: signed.clone() }))
    }
}

impl PolicyChange {
    /// As its entry puts it, after the signer's name.
    pub(crate) fn summary(&self, signer: &Person) -> String {
        match self {
            Self::Found => "Set up signing, as the first admin and owner".to_owned(),
            Self::Ask => format!("Asked to join, with the key {}", fingerprint(&signer.public_key)),
            Self::Admit { person, is_admin, owns } => {
                let admin = is_admin.then(|| "an admin".to_owned());
                let owner = owns.first().map(|_| format!("an owner of {}", words::list(owns)));
                let roles = words::list(admin.into_iter().chain(owner));
                let roles = if roles.is_empty() { "a member" } else { &roles };
                let key = fingerprint(&person.public_key);
                format!("Added {} as {roles}, with the key {key}", person.name)
            }
            Self::SetAdmin { name, is_admin: true } => format!("Made {name} an admin"),
            Self::SetAdmin { name, is_admin: false } => format!("Took the admin role from {name}"),
            Self::Rotate { public_key } => {
                format!("Rotated to the key {}", fingerprint(public_key))
            }
            Self::Revoke { name } => format!("Revoked the keys of {name}"),
            Self::SetRecoveryKey { public_key } => {
                format!("Set the recovery key to {}", fingerprint(public_key))
            }
            Self::Recover { public_key } => format!(
                "Used the recovery key to become an admin, with the key {}",
                fingerprint(public_key)
            ),
            Self::SetDomain { domain } => {
                let selectors = words::list(domain.selectors.iter().map(ToString::to_string));
                format!(
                    "Set the domain {}: {}, signed for by {} of {}",
                    domain.name,
                    if domain.is_default() { "all other assets" } else { &selectors },
                    domain.quorum,
                    words::list(&domain.owners)
                )
            }
            Self::RemoveDomain { name } => format!("Removed the domain {name}"),
            Self::Raise { domain, class, level } => {
                let class = class.as_deref().unwrap_or("every class");
                format!("Signed for {level}, for {class} in {domain}")
            }
            Self::SetRules { summary, .. } => summary.clone(),
            Self::Resume => "Resumed automation".to_owned(),
            Self::Restore { revoked } if revoked.is_empty() => "Restored the store".to_owned(),
            Self::Restore { revoked } => {
                format!(
                    "Restored the store, with the keys of {} still revoked",
                    words::list(revoked)
                )
            }
        }
    }
}
