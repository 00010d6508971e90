//! A ledger that has been checked from its first entry, and what its entries add up to.

use std::collections::{BTreeMap, HashMap};

use countersign_base::{Code, Digest, Error, Result};
use jiff::Timestamp;

use crate::{
    Act, Decree, Dispatch, Ending, Entry, Event, Link, POLICY_NAMESPACE, Person, Policy, Request,
    Signature, Signed, SigningKey, Stop, Terms, autonomy::Outcome, chain::broken,
    decree::Enactment,
};

static UNKNOWN: Request = Request {
    approvals: Vec::new(),
    ending: None,
    dispatch: None,
    links: BTreeMap::new(),
    seals: Vec::new(),
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Charter {
    /// Random, so that a signature made here is worth nothing anywhere else.
    pub workspace: String,
    pub is_demo: bool,
    /// The hash of the founding entry. People compare it to know that they share a ledger.
    pub root: Digest,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    entries: Vec<Entry>,
    pub(crate) hashes: Vec<Digest>,
    /// How many times it has been rewound.
    pub(crate) rewinds: usize,
    last: Option<Link>,
    charter: Option<Charter>,
    policy: Policy,
    /// By the proposal's id.
    requests: HashMap<String, Request>,
}

impl History {
    pub fn verify(links: &[Link]) -> Result<Self> {
        let mut history = Self::default();
        links.iter().try_for_each(|link| history.push(link))?;
        Ok(history)
    }

    /// Takes the next link in, or refuses it and stays as it was.
    pub fn push(&mut self, link: &Link) -> Result<()> {
        link.ensure_follows(self.last.as_ref())?;
        let entry = link.entry()?;
        self.apply(&entry, &link.hash).map_err(|error| {
            broken(format!("Entry {} of the ledger is forged. {}", link.position, error.message))
        })?;
        self.entries.push(entry);
        self.hashes.push(link.hash.clone());
        self.last = Some(link.clone());
        Ok(())
    }

    /// Refuses entries that [`Self::push`] would refuse as the next ones.
    pub fn ensure_takes(&self, entries: &[Entry]) -> Result<()> {
        // The rules read the head and what the entries add up to, so the rest is not copied.
        let mut next = Self {
            entries: Vec::new(),
            hashes: Vec::from_iter(self.head().cloned()),
            rewinds: self.rewinds,
            last: self.last.clone(),
            charter: self.charter.clone(),
            policy: self.policy.clone(),
            requests: self.requests.clone(),
        };
        entries.iter().try_for_each(|entry| next.push(&Link::after(next.last_link(), entry)?))
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Each entry after its position and its hash.
    pub fn chain(&self) -> impl DoubleEndedIterator<Item = (i64, &Digest, &Entry)> {
        let links = self.hashes.iter().zip(&self.entries).enumerate();
        links.map(|(index, (hash, entry))| (index as i64 + 1, hash, entry))
    }

    pub fn last_link(&self) -> Option<&Link> {
        self.last.as_ref()
    }

    pub fn head(&self) -> Option<&Digest> {
        self.hashes.last()
    }

    pub fn charter(&self) -> Option<&Charter> {
        self.charter.as_ref()
    }

    pub fn is_demo(&self) -> bool {
        self.charter.as_ref().is_some_and(|charter| charter.is_demo)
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

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn request(&self, proposal: &str) -> &Request {
        self.requests.get(proposal).unwrap_or(&UNKNOWN)
    }

    /// The entry by which the holder of `key` founds the workspace.
    pub fn found(
        &self,
        name: &str,
        key: &SigningKey,
        is_demo: bool,
        at: Timestamp,
    ) -> Result<Entry> {
        let mut id = [0; 16];
        getrandom::fill(&mut id).map_err(Error::internal)?;
        self.sign(hex::encode(id), is_demo, name, Decree::Found, key, at)
    }

    /// The entry by which a member gives `decree`. It is valid only as the very next one.
    pub fn enact(&self, decree: Decree, key: &SigningKey, at: Timestamp) -> Result<Entry> {
        let holder = self.policy.people.holder(&key.public_key());
        self.enact_as(holder.map_or("A stranger", |(member, _)| &member.name), decree, key, at)
    }

    /// For the keys that are no member's: an applicant's, and the recovery key.
    pub fn enact_as(
        &self,
        name: &str,
        decree: Decree,
        key: &SigningKey,
        at: Timestamp,
    ) -> Result<Entry> {
        let Charter { workspace, is_demo, .. } = self.founded()?.clone();
        self.sign(workspace, is_demo, name, decree, key, at)
    }

    fn sign(
        &self,
        workspace: String,
        is_demo: bool,
        name: &str,
        decree: Decree,
        key: &SigningKey,
        at: Timestamp,
    ) -> Result<Entry> {
        key.ensure_fit(is_demo)?;
        let (signer, follows) = (Person::new(name, &key.public_key())?, self.head().cloned());
        let (actor, summary) = (signer.name.clone(), decree.summary(&signer));
        let enactment = Enactment { workspace, is_demo, follows, signer, signed_at: at, decree };
        let signed = key.sign(POLICY_NAMESPACE, &enactment)?;
        let event = Event::Decreed { decree: signed.clone() };
        let entry = Entry { at, actor, incident: None, summary, event };
        // Whatever a reader would call forged is refused here, with its own reason.
        self.read_decree(&entry, &signed)?;
        Ok(entry)
    }

    fn read_decree(&self, entry: &Entry, signed: &Signed) -> Result<(Enactment, Policy)> {
        let (enactment, signature) = Enactment::open(signed)?;
        if enactment.decree != Decree::Found {
            self.ensure_made_here(&enactment.workspace, enactment.is_demo)?;
        }
        self.ensure_in_place(enactment.follows.as_ref(), entry, &signature)?;
        let policy = self.policy.after(&enactment.decree, signature)?;
        Ok((enactment, policy))
    }

    pub(crate) fn ensure_made_here(&self, workspace: &str, is_demo: bool) -> Result<()> {
        let charter = self.founded()?;
        ensure_signed(
            (workspace, is_demo) == (&charter.workspace, charter.is_demo),
            "It was signed for another workspace.",
        )
    }

    pub(crate) fn ensure_in_place(
        &self,
        follows: Option<&Digest>,
        entry: &Entry,
        signature: &Signature,
    ) -> Result<()> {
        ensure_signed(follows == self.head(), "It was signed for another place in the history.")?;
        ensure_signed(
            (&entry.actor, entry.at) == (&signature.by.name, signature.at),
            "It misnames its signer, or its time.",
        )
    }

    fn apply(&mut self, entry: &Entry, hash: &Digest) -> Result<()> {
        match &entry.event {
            Event::Decreed { decree } => {
                let (Enactment { workspace, is_demo, .. }, policy) =
                    self.read_decree(entry, decree)?;
                self.policy = policy;
                self.charter.get_or_insert(Charter { workspace, is_demo, root: hash.clone() });
            }
            Event::Approved { proposal, approval } => {
                let approval = self.read_approval(entry, approval)?;
                self.request_mut(proposal).approvals.push(approval);
            }
            Event::RerunStarted { terms, is_asked_for } => {
                let act = if *is_asked_for { Act::AskedRerun } else { Act::UnaskedRerun };
                self.dispatch(terms, act, entry.at)?;
            }
            Event::RollbackStarted { proposal } => {
                let dispatch = self.authorise_rollback(proposal)?.clone();
                self.request_mut(proposal).dispatch =
                    Some(Dispatch { is_rolling_back: true, ..dispatch });
            }
            Event::RunQueued { proposal, run, link, .. } => {
                self.request_mut(proposal).links.insert(run.clone(), link.clone());
            }
            Event::RerunFinished { proposal, succeeded: false } => self.conclude(proposal, false),
            Event::Verified { proposal, passed } => self.conclude(proposal, *passed),
            Event::ReceiptIssued { proposal, seal } => {
                self.request_mut(proposal).seals.push(seal.clone());
            }
            Event::Rejected { proposal } => self.end(proposal, Ending::Rejected),
            Event::ChangesRequested { proposal } => self.end(proposal, Ending::ChangesRequested),
            Event::Withdrawn { proposal } => self.end(proposal, Ending::Withdrawn),
            Event::Expired { proposal, .. } => self.end(proposal, Ending::Expired),
            Event::Declined { public_key } => self.policy.people.decline(public_key),
            Event::Lowered { domain, class, level } => {
                self.policy.autonomy.lower(domain, class.as_deref(), *level);
            }
            Event::Stopped { reason } => self.stop(entry, reason),
            Event::Rewound => {
                self.rewinds += 1;
                let unused =
                    self.requests.values_mut().filter(|request| request.dispatch.is_none());
                unused.for_each(|request| request.approvals.clear());
                // A lost entry may be the failure that ended a level.
                let Policy { domains, autonomy, .. } = &mut self.policy;
                domains.all().iter().for_each(|domain| autonomy.curb(&domain.name));
                self.stop(entry, "Part of the history may have been lost.");
            }
            _ => {}
        }
        Ok(())
    }

    fn dispatch(&mut self, terms: &Terms, act: Act, at: Timestamp) -> Result<()> {
        let mandate = self.authorise(terms, act, at)?;
        let domains = self.policy.domains.of(&terms.assets);
        self.request_mut(&terms.proposal).dispatch = Some(Dispatch {
            domains: domains.iter().map(|domain| domain.name.clone()).collect(),
            terms: terms.clone(),
            mandate,
            is_asked_for: act == Act::AskedRerun,
            held: None,
            is_rolling_back: false,
        });
        terms.undoes.iter().for_each(|undone| self.note(undone, Outcome::Undone));
        Ok(())
    }

    /// Only a rerun's first outcome counts, so a record cannot be padded.
    fn conclude(&mut self, proposal: &str, held: bool) {
        let dispatch = self.request_mut(proposal).dispatch.as_mut();
        if let Some(dispatch) = dispatch.filter(|dispatch| dispatch.held.is_none()) {
            dispatch.held = Some(held);
            self.note(proposal, if held { Outcome::Verified } else { Outcome::Failed });
        }
    }

    fn note(&mut self, proposal: &str, outcome: Outcome) {
        let dispatch = self.requests.get(proposal).and_then(|request| request.dispatch.as_ref());
        if let Some(Dispatch { terms, domains, .. }) = dispatch
            && terms.is_countersigns_own()
        {
            domains.iter().for_each(|name| self.policy.autonomy.note(name, &terms.class, outcome));
        }
    }

    fn end(&mut self, proposal: &str, ending: Ending) {
        self.request_mut(proposal).ending.get_or_insert(ending);
    }

    fn stop(&mut self, entry: &Entry, reason: &str) {
        let stop = Stop { by: entry.actor.clone(), at: entry.at, reason: reason.to_owned() };
        self.policy.autonomy.stop = Some(stop);
    }

    fn request_mut(&mut self, proposal: &str) -> &mut Request {
        self.requests.entry(proposal.to_owned()).or_default()
    }
}

fn ensure_signed(holds: bool, otherwise: &str) -> Result<()> {
    holds
        .then_some(())
        .ok_or_else(|| Error::new(Code::BadSignature, otherwise, "Do not act on it."))
}
