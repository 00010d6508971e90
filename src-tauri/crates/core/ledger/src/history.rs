//! A ledger that has been checked from its first entry, and what its entries add up to.

use countersign_base::{Code, Digest, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Dispatch, Ending, Entry, Event, Link, POLICY_NAMESPACE, Permission, Person, Policy,
    PolicyChange, ProposalHistory, Signature, Signed, SignedPayload, SigningKey, Stop,
    autonomy::Outcome, chain::broken, change::SignedPolicyChange, proposals::Proposals,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Genesis {
    /// Random, so that a signature made here is worth nothing anywhere else.
    pub workspace: String,
    pub is_demo: bool,
    /// The hash of the founding entry. People compare it to know that they share a ledger.
    pub root: Digest,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    /// Of the newest entries: all of them, or those from the checkpoint on.
    pub(crate) hashes: Vec<Digest>,
    /// How many times it has been rewound.
    pub(crate) rewinds: usize,
    pub(crate) last: Option<Link>,
    pub(crate) genesis: Option<Genesis>,
    pub(crate) policy: Policy,
    pub(crate) proposals: Proposals,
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

        self.hashes.push(link.hash.clone());
        self.last = Some(link.clone());
        Ok(())
    }

    /// Refuses entries that [`Self::push`] would refuse as the next ones.
    pub fn ensure_takes(&self, entries: &[Entry]) -> Result<()> {
        // The rules read the head and what the entries add up to, so the rest is not copied.
        let mut next = Self {
            hashes: Vec::from_iter(self.head().cloned()),
            rewinds: self.rewinds,
            last: self.last.clone(),
            genesis: self.genesis.clone(),
            policy: self.policy.clone(),
            proposals: self.proposals.clone(),
        };
        entries.iter().try_for_each(|entry| next.push(&Link::after(next.last_link(), entry)?))
    }

    /// How many entries it has.
    pub fn length(&self) -> usize {
        self.last.as_ref().map_or(0, |last| last.position as usize)
    }

    /// The entries of `links`, provided that they are the last ones of this history, unchanged.
    /// Unless it starts the ledger, the first link only serves to check the second, and is left out.
    pub fn newest_entries(&self, links: &[Link]) -> Result<Vec<Entry>> {
        let start = links.first().filter(|first| first.position == 1);
        start.map_or(Ok(()), |first| first.ensure_follows(None))?;
        links.windows(2).try_for_each(|pair| pair[1].ensure_follows(Some(&pair[0])))?;
        if links.last().is_some_and(|last| Some(last) != self.last.as_ref()) {
            return Err(broken("The ledger was changed while it was read.".to_owned()));
        }
        links.iter().skip(usize::from(start.is_none())).map(Link::entry).collect()
    }

    pub fn last_link(&self) -> Option<&Link> {
        self.last.as_ref()
    }

    pub fn head(&self) -> Option<&Digest> {
        self.hashes.last()
    }

    pub fn genesis(&self) -> Option<&Genesis> {
        self.genesis.as_ref()
    }

    pub fn is_demo(&self) -> bool {
        self.genesis.as_ref().is_some_and(|genesis| genesis.is_demo)
    }

    pub fn founded(&self) -> Result<&Genesis> {
        self.genesis.as_ref().ok_or_else(|| {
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

    pub fn proposal(&self, proposal: &str) -> &ProposalHistory {
        self.proposals.get(proposal)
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
        self.sign(hex::encode(id), is_demo, name, PolicyChange::Found, key, at)
    }

    /// The entry by which a member gives `change`. It is valid only as the very next one.
    pub fn sign_change(
        &self,
        change: PolicyChange,
        key: &SigningKey,
        at: Timestamp,
    ) -> Result<Entry> {
        let holder = self.policy.people.holder(&key.public_key());
        self.sign_change_as(
            holder.map_or("A stranger", |(member, _)| &member.name),
            change,
            key,
            at,
        )
    }

    /// For the keys that are no member's: an applicant's, and the recovery key.
    pub fn sign_change_as(
        &self,
        name: &str,
        change: PolicyChange,
        key: &SigningKey,
        at: Timestamp,
    ) -> Result<Entry> {
        let Genesis { workspace, is_demo, .. } = self.founded()?.clone();
        self.sign(workspace, is_demo, name, change, key, at)
    }

    fn sign(
        &self,
        workspace: String,
        is_demo: bool,
        name: &str,
        change: PolicyChange,
        key: &SigningKey,
        at: Timestamp,
    ) -> Result<Entry> {
        key.ensure_fit(is_demo)?;
        let (signer, follows) = (Person::new(name, &key.public_key())?, self.head().cloned());
        let (actor, summary) = (signer.name.clone(), change.summary(&signer));
        let document =
            SignedPolicyChange { workspace, is_demo, follows, signer, signed_at: at, change };
        let signed = key.sign(POLICY_NAMESPACE, &document)?;
        let event = Event::PolicyChanged { change: signed.clone() };
        let entry = Entry { at, actor, incident: None, summary, event };
        // Whatever a reader would call forged is refused here, with its own reason.
        self.read_change(&entry, &signed)?;
        Ok(entry)
    }

    fn read_change(&self, entry: &Entry, signed: &Signed) -> Result<(SignedPolicyChange, Policy)> {
        let (document, signature) = SignedPolicyChange::open(signed)?;
        if document.change != PolicyChange::Found {
            self.ensure_made_here(&document.workspace, document.is_demo)?;
        }
        self.ensure_in_place(document.follows.as_ref(), entry, &signature)?;
        let policy = self.policy.after(&document.change, signature)?;
        Ok((document, policy))
    }

    pub(crate) fn ensure_made_here(&self, workspace: &str, is_demo: bool) -> Result<()> {
        let genesis = self.founded()?;
        ensure_signed(
            (workspace, is_demo) == (&genesis.workspace, genesis.is_demo),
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
            Event::PolicyChanged { change } => {
                let (SignedPolicyChange { workspace, is_demo, .. }, policy) =
                    self.read_change(entry, change)?;
                self.policy = policy;
                self.genesis.get_or_insert(Genesis { workspace, is_demo, root: hash.clone() });
            }
            Event::Approved { proposal, approval } => {
                let approval = self.read_approval(entry, approval)?;
                self.proposals.get_mut(proposal).approvals.push(approval);
            }
            Event::RerunStarted { terms, is_asked_for } => {
                let permission =
                    if *is_asked_for { Permission::AskedRerun } else { Permission::UnaskedRerun };
                self.dispatch(terms, permission, entry.at)?;
            }
            Event::RollbackStarted { proposal } => {
                let dispatch = self.authorise_rollback(proposal)?.clone();
                self.proposals.get_mut(proposal).dispatch =
                    Some(Dispatch { is_rolling_back: true, ..dispatch });
            }
            Event::RunQueued { proposal, run, link, .. } => {
                self.proposals.get_mut(proposal).links.insert(run.clone(), link.clone());
            }
            Event::RerunFinished { proposal, succeeded: false } => self.conclude(proposal, false),
            Event::Verified { proposal, passed } => self.conclude(proposal, *passed),
            Event::ReceiptIssued { proposal, seal } => {
                self.proposals.get_mut(proposal).seals.push(seal.clone());
            }
            Event::Rejected { proposal } => self.end(proposal, Ending::Rejected),
            Event::ChangesRequested { proposal } => self.end(proposal, Ending::ChangesRequested),
            Event::Withdrawn { proposal } => self.end(proposal, Ending::Withdrawn),
            Event::Expired { proposal, .. } => self.end(proposal, Ending::Expired),
            Event::Declined { public_key } => self.policy.people.decline(public_key),
            Event::Lowered { domain, class, level } => {
                self.policy.autonomy.lower(domain, class.as_deref(), *level);
            }
            Event::RulesChanged { changes } => {
                self.policy.rules.change(changes, &entry.actor, entry.at, false)
            }
            Event::Moved => self.policy.rules.was_shared = true,
            Event::Stopped { reason } => self.stop(entry, reason),
            Event::Rewound => {
                self.rewinds += 1;
                let unused = self.proposals.all_mut().filter(|request| request.dispatch.is_none());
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

    fn dispatch(
        &mut self,
        terms: &SignedPayload,
        permission: Permission,
        at: Timestamp,
    ) -> Result<()> {
        let authorization = self.authorise(terms, permission, at)?;
        let domains = self.policy.domains.of(&terms.assets);
        self.proposals.get_mut(&terms.proposal).dispatch = Some(Dispatch {
            domains: domains.iter().map(|domain| domain.name.clone()).collect(),
            terms: terms.clone(),
            authorization,
            is_asked_for: permission == Permission::AskedRerun,
            held: None,
            is_rolling_back: false,
        });
        terms.undoes.iter().for_each(|undone| self.note(undone, Outcome::Undone));
        Ok(())
    }

    /// Only a rerun's first outcome counts, so a record cannot be padded.
    fn conclude(&mut self, proposal: &str, held: bool) {
        let dispatch = self.proposals.get_mut(proposal).dispatch.as_mut();
        if let Some(dispatch) = dispatch.filter(|dispatch| dispatch.held.is_none()) {
            dispatch.held = Some(held);
            self.note(proposal, if held { Outcome::Verified } else { Outcome::Failed });
        }
    }

    fn note(&mut self, proposal: &str, outcome: Outcome) {
        let dispatch = self.proposals.get(proposal).dispatch.as_ref();
        if let Some(Dispatch { terms, domains, .. }) = dispatch
            && terms.is_countersigns_own()
        {
            domains.iter().for_each(|name| self.policy.autonomy.note(name, &terms.class, outcome));
        }
    }

    fn end(&mut self, proposal: &str, ending: Ending) {
        self.proposals.get_mut(proposal).ending.get_or_insert(ending);
    }

    fn stop(&mut self, entry: &Entry, reason: &str) {
        let stop = Stop { by: entry.actor.clone(), at: entry.at, reason: reason.to_owned() };
        self.policy.autonomy.stop = Some(stop);
    }
}

fn ensure_signed(holds: bool, otherwise: &str) -> Result<()> {
    holds
        .then_some(())
        .ok_or_else(|| Error::new(Code::BadSignature, otherwise, "Do not act on it."))
}
