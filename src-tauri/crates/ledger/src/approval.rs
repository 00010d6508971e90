//! An approval: an in-toto statement about a diff, signed by an owner and good for one rerun.

use countersign_base::{Code, Digest, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Event, History, Person, Signed, SigningKey, Terms, receipt};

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
    predicate: Approved,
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

/// What an owner has put their name to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approved {
    pub workspace: String,
    pub is_demo: bool,
    pub approver: Person,
    pub signed_at: Timestamp,
    pub expires_at: Timestamp,
    pub terms: Terms,
}

impl Approved {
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
    pub(crate) fn open(signed: &Signed) -> Result<Self> {
        let (statement, signer): (Statement, _) = signed.open(APPROVAL_NAMESPACE)?;
        if statement != statement.predicate.statement()
            || signer != statement.predicate.approver.public_key
        {
            return Err(refusal(Code::BadSignature, "The approval contradicts itself."));
        }
        Ok(statement.predicate)
    }
}

impl History {
    /// The owner with this key, provided that they may approve these terms.
    pub fn approver(&self, public_key: &str, terms: &Terms) -> Result<&Person> {
        let owner = self.owner(public_key)?;
        if terms.author.is(owner) {
            let message = format!("{} wrote this proposal, and so cannot approve it.", owner.name);
            return Err(Error::new(Code::SelfApproval, message, "Ask another owner to sign it."));
        }
        Ok(owner)
    }

    pub fn approve(
        &self,
        terms: Terms,
        key: &SigningKey,
        signed_at: Timestamp,
        expires_at: Timestamp,
    ) -> Result<(Approved, Signed)> {
        let approver = self.approver(&self.signer(key)?.public_key, &terms)?.clone();
        let (workspace, is_demo) = (self.founded()?.workspace.clone(), self.is_demo());
        let approved = Approved { workspace, is_demo, approver, signed_at, expires_at, terms };
        let signed = key.sign(APPROVAL_NAMESPACE, &approved.statement())?;
        Ok((approved, signed))
    }

    /// An owner's approval of exactly these terms, whether or not it can still be used.
    pub fn approval(&self, terms: &Terms) -> Result<(Approved, &Signed)> {
        let signed = self.entries.iter().rev().find_map(|entry| match &entry.event {
            Event::Approved { proposal, approval } if *proposal == terms.proposal => Some(approval),
            _ => None,
        });
        let signed =
            signed.ok_or_else(|| refusal(Code::BadSignature, "Nobody has signed this."))?;
        let approved = Approved::open(signed)?;
        if approved.workspace != self.founded()?.workspace {
            return Err(refusal(Code::BadSignature, "The approval is for another workspace."));
        }
        if approved.terms != *terms {
            return Err(refusal(Code::DigestMismatch, "The proposal changed after it was signed."));
        }
        if *self.approver(&approved.approver.public_key, terms)? != approved.approver {
            return Err(refusal(Code::BadSignature, "The approval misnames its signer."));
        }
        Ok((approved, signed))
    }

    /// Called at the moment of acting.
    pub fn authorise(&self, terms: &Terms, now: Timestamp) -> Result<Approved> {
        let (approved, _) = self.approval(terms)?;
        for entry in &self.entries {
            match &entry.event {
                Event::RerunStarted { proposal } if *proposal == terms.proposal => {
                    return Err(refusal(Code::AlreadyUsed, "The approval has been used."));
                }
                Event::Rejected { proposal } | Event::Withdrawn { proposal }
                    if *proposal == terms.proposal =>
                {
                    return Err(refusal(
                        Code::WrongState,
                        "The proposal was rejected or withdrawn.",
                    ));
                }
                _ => {}
            }
        }
        if now >= approved.expires_at {
            return Err(refusal(Code::Expired, "The approval has expired."));
        }
        Ok(approved)
    }
}

fn refusal(code: Code, message: &str) -> Error {
    Error::new(code, message, "Propose the fix again, and have an owner sign the new proposal.")
}
