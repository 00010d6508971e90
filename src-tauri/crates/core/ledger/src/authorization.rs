//! The one decision that lets anything run: is there a quorum of signatures, or a level?

use countersign_base::{Code, Error, Result, words};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Domain, History, Hold, Level, Signature, SignedPayload, approval::refusal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// A person has the signed files committed.
    Merge,
    /// An agent has the signed files committed, which a pause and a low level forbid.
    RequestedMerge,
    /// A person asks for this very rerun.
    AskedRerun,
    /// The conductor commits the fix by itself.
    UnaskedMerge,
    /// The conductor starts the rerun by itself.
    UnaskedRerun,
}

/// What an act rests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Authorization {
    /// Set when nobody signed the fix itself.
    pub level: Option<Level>,
    /// The approvals, or else the signatures that raised the level.
    pub signatures: Vec<Signature>,
}

/// A rerun that has been started.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dispatch {
    pub terms: SignedPayload,
    pub authorization: Authorization,
    /// The domains that it was in then.
    pub domains: Vec<String>,
    pub is_asked_for: bool,
    /// Whether it verified. `None` until that is known.
    pub held: Option<bool>,
    pub is_rolling_back: bool,
}

/// How far one domain is from agreeing to a fix.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Quorum {
    pub domain: String,
    pub needed: u32,
    pub signed: Vec<String>,
    /// The owners who could still sign.
    pub waiting: Vec<String>,
}

impl Quorum {
    pub fn is_met(&self) -> bool {
        self.signed.len() >= self.needed as usize
    }
}

impl History {
    /// One for each domain that the fix touches, by today's owners.
    pub fn quorums(&self, terms: &SignedPayload, now: Timestamp) -> Vec<Quorum> {
        let signers: Vec<_> =
            self.standing_approvals(terms, now).map(|given| &given.signature.by.name).collect();
        let is_no_author = |name: &&String| {
            let mut authors = terms.coauthors.iter().chain([&terms.author]);
            self.policy().people.named(name).is_ok_and(|owner| !authors.any(|a| owner.is(a)))
        };
        let quorum = |domain: &Domain| {
            let owners = domain.owners.iter().filter(is_no_author).cloned();
            let (signed, waiting) = owners.partition(|owner| signers.contains(&owner));
            Quorum { domain: domain.name.clone(), needed: domain.quorum, signed, waiting }
        };
        self.policy().domains.of(&terms.assets).into_iter().map(quorum).collect()
    }

    /// Called at the moment of acting, and again for every rerun whenever the ledger is read.
    pub fn authorise(
        &self,
        terms: &SignedPayload,
        permission: Permission,
        now: Timestamp,
    ) -> Result<Authorization> {
        self.founded()?;
        self.ensure_open(terms, now)?;
        let needed = match permission {
            Permission::Merge => return self.by_signatures(terms, now),
            Permission::RequestedMerge => {
                let authorization = self.by_signatures(terms, now)?;
                return self.ensure_unheld(terms).map(|()| authorization);
            }
            Permission::UnaskedMerge => Level::L4,
            Permission::AskedRerun | Permission::UnaskedRerun => Level::L3,
        };
        let authorization = match (self.by_signatures(terms, now), self.by_level(terms, needed)) {
            (Ok(_), None) if permission == Permission::UnaskedMerge => {
                let hint = "Merge it yourself, with `countersign merge`.";
                return Err(Error::new(Code::WrongState, "Only L4 commits by itself.", hint));
            }
            (Ok(authorization), _) | (Err(_), Some(authorization)) => authorization,
            (Err(refusal), None) => return Err(refusal),
        };
        if permission != Permission::AskedRerun || authorization.level.is_some() {
            self.ensure_unheld(terms)?;
        }
        Ok(authorization)
    }

    fn ensure_unheld(&self, terms: &SignedPayload) -> Result<()> {
        match self.policy().hold(&terms.assets, &terms.class) {
            None => Ok(()),
            Some(Hold::Stop) => self.policy().autonomy.ensure_running(),
            Some(Hold::Level(level)) => {
                let message = format!("At {level}, nothing runs unless a person asks for it.");
                Err(Error::new(Code::WrongState, message, "Name its incident."))
            }
        }
    }

    /// The level under which these terms need no signature, whether or not automation is paused.
    pub fn unsigned_level(&self, terms: &SignedPayload) -> Option<Level> {
        self.by_level(terms, Level::L3)?.level
    }

    /// A crash can leave days between a rerun's entry and its first command, so this is asked then.
    pub fn ensure_may_begin(&self, dispatch: &Dispatch, is_asked_for: bool) -> Result<()> {
        let Dispatch { authorization, .. } = dispatch;
        if !authorization
            .signatures
            .iter()
            .all(|it| self.policy().people.honours(&it.by.public_key))
        {
            return Err(refusal(
                Code::KeyRevoked,
                "A key that it rests on has been revoked since.",
            ));
        }
        match authorization.level.is_none() && (is_asked_for || dispatch.is_asked_for) {
            true => Ok(()),
            false => self.policy().autonomy.ensure_running(),
        }
    }

    /// A fix that ran under a level and failed may be taken back, once, as its terms recorded.
    pub fn authorise_rollback(&self, proposal: &str) -> Result<&Dispatch> {
        let dispatch = self.proposal(proposal).dispatch.as_ref().filter(|dispatch| {
            dispatch.authorization.level.is_some()
                && dispatch.held == Some(false)
                && !dispatch.is_rolling_back
        });
        let dispatch = dispatch.ok_or_else(|| {
            let message = format!("{proposal} is not rolled back without a signature.");
            Error::new(Code::WrongState, message, "Propose its undo.")
        })?;
        self.policy().autonomy.ensure_running()?;
        Ok(dispatch)
    }

    fn by_signatures(&self, terms: &SignedPayload, now: Timestamp) -> Result<Authorization> {
        let quorums = self.quorums(terms, now);
        let Some(short) = quorums.iter().find(|quorum| !quorum.is_met()) else {
            let signatures = self.standing_approvals(terms, now).map(|given| &given.signature);
            let counted = signatures.filter(|given| {
                quorums.iter().any(|quorum| quorum.signed.contains(&given.by.name))
            });
            return Ok(Authorization { level: None, signatures: counted.cloned().collect() });
        };
        let (given, people) = (&self.proposal(&terms.proposal).approvals, &self.policy().people);
        let digest = terms.digest();
        Err(if given.is_empty() {
            Error::new(Code::BadSignature, "Nobody has signed this.", "Have an owner approve it.")
        } else if given.iter().all(|approval| approval.digest != digest) {
            refusal(Code::DigestMismatch, "The proposal changed after it was signed.")
        } else if given.iter().any(|approval| !people.honours(&approval.signature.by.public_key)) {
            let message = "A key that signed this has been revoked since.";
            Error::new(Code::KeyRevoked, message, "Have another owner sign it.")
        } else if given.iter().any(|approval| now >= approval.expires_at) {
            refusal(Code::Expired, "The approval has expired.")
        } else {
            let Quorum { domain, needed, signed, waiting } = short;
            Error::new(
                Code::QuorumNotMet,
                format!("The domain {domain} has {} of its {needed} signatures.", signed.len()),
                match waiting.is_empty() {
                    true => "Ask an admin to give it more owners.".to_owned(),
                    false => format!("Ask {}.", words::list(waiting)),
                },
            )
        })
    }

    fn by_level(&self, terms: &SignedPayload, needed: Level) -> Option<Authorization> {
        let policy = self.policy();
        let level = policy.level(&terms.assets, Some(&terms.class));
        let backing = |domain: &Domain| policy.autonomy.backing(&domain.name, &terms.class);
        let signatures = policy.domains.of(&terms.assets).into_iter().flat_map(backing);
        (level >= needed && terms.is_countersigns_own()).then(|| Authorization {
            level: Some(level),
            signatures: signatures.cloned().collect(),
        })
    }
}
