//! An approval: an in-toto statement about a diff, signed by an owner and good for one rerun.

use std::collections::BTreeMap;

use countersign_base::{Code, Digest, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Dispatch, Entry, Event, History, Member, Person, Signature, Signed, SignedPayload, SigningKey,
    policy::ensure_owner, receipt,
};

pub const APPROVAL_NAMESPACE: &str = "countersign-approval";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:countersign:approval:v1";

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    predicate_type: String,
    predicate: Predicate,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Subject {
    name: String,
    digest: Hashes,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Hashes {
    sha256: Digest,
}

/// What an owner puts their name to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Predicate {
    pub workspace: String,
    pub is_demo: bool,
    /// The hash of the entry before it, so that it is valid in one place only.
    follows: Option<Digest>,
    approver: Person,
    signed_at: Timestamp,
    expires_at: Timestamp,
    pub terms: SignedPayload,
}

impl Predicate {
    fn statement(&self) -> Statement {
        let digest = Hashes { sha256: self.terms.diff_sha256.clone() };
        Statement {
            kind: STATEMENT_TYPE.to_owned(),
            subject: vec![Subject { name: receipt::DIFF.to_owned(), digest }],
            predicate_type: PREDICATE_TYPE.to_owned(),
            predicate: self.clone(),
        }
    }

    /// Checks the signature alone, and not whether its signer may approve.
    pub fn open(signed: &Signed) -> Result<(Self, Signature)> {
        let (statement, key): (Statement, _) = signed.open(APPROVAL_NAMESPACE)?;
        let predicate = statement.predicate.clone();
        if statement != predicate.statement() || key != predicate.approver.public_key {
            return Err(refusal(Code::BadSignature, "The approval contradicts itself."));
        }
        let (by, at) = (predicate.approver.clone(), predicate.signed_at);
        Ok((predicate, Signature { by, at, signed: signed.clone() }))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub signature: Signature,
    /// Of the terms that it covers.
    pub digest: Digest,
    pub expires_at: Timestamp,
}

/// All that the ledger knows of one proposal.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ProposalHistory {
    pub approvals: Vec<Approval>,
    /// Why it can no longer be signed or run.
    pub ending: Option<Ending>,
    pub dispatch: Option<Dispatch>,
    /// The page of each run that an orchestrator has taken, by the run's id.
    pub links: BTreeMap<String, Option<String>>,
    /// Of the receipts that were issued for it.
    pub seals: Vec<Digest>,
}

impl ProposalHistory {
    pub(crate) const fn without_entries(ending: Option<Ending>) -> Self {
        Self {
            approvals: Vec::new(),
            ending,
            dispatch: None,
            links: BTreeMap::new(),
            seals: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Rejected,
    ChangesRequested,
    Withdrawn,
    Expired,
}

impl History {
    /// The member with this key, provided that they may approve these terms now.
    pub fn approver(
        &self,
        public_key: &str,
        terms: &SignedPayload,
        now: Timestamp,
    ) -> Result<&Member> {
        self.founded()?;
        let policy = self.policy();
        let member = policy.people.signer(public_key, Code::NotAnOwner)?;
        if terms.coauthors.iter().chain([&terms.author]).any(|author| member.is(author)) {
            let message = format!("{} wrote this fix, and so cannot approve it.", member.name);
            return Err(Error::new(Code::SelfApproval, message, "Ask another owner to sign it."));
        }
        ensure_owner(member, &policy.domains.of(&terms.assets))?;
        self.ensure_open(terms, now)?;
        if self.standing_approvals(terms, now).any(|old| old.signature.by.name == member.name) {
            let message = format!("{} has signed {} already.", member.name, terms.proposal);
            return Err(Error::new(Code::WrongState, message, "Ask the other owners to sign."));
        }
        Ok(member)
    }

    /// The entry by which the holder of `key` approves. It is valid only as the very next one.
    pub fn approve(&self, terms: SignedPayload, key: &SigningKey, now: Timestamp) -> Result<Entry> {
        key.ensure_fit(self.is_demo())?;
        let public_key = key.public_key();
        let name = self.approver(&public_key, &terms, now)?.name.clone();
        let (proposal, incident) = (terms.proposal.clone(), terms.incident.clone());
        let predicate = Predicate {
            workspace: self.founded()?.workspace.clone(),
            is_demo: self.is_demo(),
            follows: self.head().cloned(),
            approver: Person { name: name.clone(), public_key },
            signed_at: now,
            expires_at: self.latest_expiry(&terms, now),
            terms,
        };
        let approval = key.sign(APPROVAL_NAMESPACE, &predicate.statement())?;
        Ok(Entry {
            at: now,
            actor: name,
            incident: Some(incident),
            summary: format!("Signed {proposal}"),
            event: Event::Approved { proposal, approval },
        })
    }

    /// The approval that `entry` holds, checked as it was when it was made.
    pub(crate) fn read_approval(&self, entry: &Entry, signed: &Signed) -> Result<Approval> {
        let (predicate, signature) = Predicate::open(signed)?;
        let Predicate { workspace, is_demo, follows, expires_at, terms, .. } = predicate;
        self.ensure_made_here(&workspace, is_demo)?;
        self.ensure_in_place(follows.as_ref(), entry, &signature)?;
        self.policy().member(&signature.by, Code::NotAnOwner)?;
        self.approver(&signature.by.public_key, &terms, signature.at)?;
        if entry.event.proposal() != Some(&terms.proposal)
            || expires_at > self.latest_expiry(&terms, signature.at)
        {
            return Err(refusal(Code::BadSignature, "The approval contradicts itself."));
        }
        Ok(Approval { signature, digest: terms.digest(), expires_at })
    }

    /// The approvals of exactly these terms that have neither expired nor lost their key.
    pub fn standing_approvals(
        &self,
        terms: &SignedPayload,
        now: Timestamp,
    ) -> impl Iterator<Item = &Approval> {
        let digest = terms.digest();
        self.proposal(&terms.proposal).approvals.iter().filter(move |approval| {
            approval.digest == digest
                && now < approval.expires_at
                && self.policy().people.honours(&approval.signature.by.public_key)
        })
    }

    /// Refuses a request that has been run, turned down or left too long.
    pub(crate) fn ensure_open(&self, terms: &SignedPayload, now: Timestamp) -> Result<()> {
        let request = self.proposal(&terms.proposal);
        let (code, state) = match request.ending {
            _ if request.dispatch.is_some() => (Code::AlreadyUsed, "has had its one rerun"),
            Some(Ending::Rejected) => (Code::WrongState, "was rejected"),
            Some(Ending::ChangesRequested) => (Code::WrongState, "was sent back for changes"),
            Some(Ending::Withdrawn) => (Code::WrongState, "was withdrawn"),
            None if now < terms.expires_at => return Ok(()),
            Some(Ending::Expired) | None => (Code::Expired, "has expired"),
        };
        Err(refusal(code, &format!("{} {state}.", terms.proposal)))
    }

    /// Terms are written by anyone, so their expiry can only shorten an approval.
    fn latest_expiry(&self, terms: &SignedPayload, signed_at: Timestamp) -> Timestamp {
        let lifetime = self.policy().domains.lifetime(&terms.assets);
        signed_at.checked_add(lifetime).unwrap_or(signed_at).min(terms.expires_at)
    }
}

pub(crate) fn refusal(code: Code, message: &str) -> Error {
    Error::new(code, message, "Propose the fix again, and have an owner sign the new proposal.")
}
