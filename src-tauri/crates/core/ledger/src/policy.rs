//! Who may change what, and what each policy change does.

use countersign_base::{Code, Error, Result, words};
use serde::{Deserialize, Serialize};

use crate::{
    Autonomy, Domain, Domains, Level, Member, People, Person, PolicyChange, Rules, Signature,
    Target,
};

/// What the policy changes so far add up to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Policy {
    pub people: People,
    pub domains: Domains,
    pub autonomy: Autonomy,
    pub rules: Rules,
}

/// Why nothing runs unless a person asks for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    Stop,
    Level(Level),
}

impl Policy {
    /// The lowest level among the domains of `targets`. Without a class, that of the domains alone.
    pub fn level(&self, targets: &[Target], class: Option<&str>) -> Level {
        let domains = self.domains.of(targets).into_iter();
        domains.map(|domain| self.autonomy.level(&domain.name, class)).min().unwrap_or(Level::L0)
    }

    /// What keeps even a signed fix of `class` from running by itself.
    pub fn hold(&self, targets: &[Target], class: &str) -> Option<Hold> {
        match self.level(targets, Some(class)) {
            _ if self.autonomy.stop.is_some() => Some(Hold::Stop),
            level => (level < Level::L2).then_some(Hold::Level(level)),
        }
    }

    /// Who hears that a request about `targets` went unanswered.
    pub fn escalation(&self, targets: &[Target]) -> Vec<String> {
        let admins = self.people.active().filter(|member| member.is_admin);
        let admins: Vec<_> = admins.map(|admin| admin.name.clone()).collect();
        let contacts = |domain: &Domain| match domain.escalation.as_str() {
            "" => admins.clone(),
            contact => vec![contact.to_owned()],
        };
        let mut contacts: Vec<_> =
            self.domains.of(targets).into_iter().flat_map(contacts).collect();
        contacts.sort();
        contacts.dedup();
        contacts
    }

    /// The policy after `change`, provided that its signer may give it.
    pub(crate) fn after(&self, change: &PolicyChange, signature: Signature) -> Result<Self> {
        self.ensure_entitled(change, &signature.by)?;
        let mut next = self.clone();
        next.carry_out(change, signature)?;
        next.people.ensure_an_admin()?;
        next.autonomy.settle(&next.people, &next.domains);
        Ok(next)
    }

    fn ensure_entitled(&self, change: &PolicyChange, signer: &Person) -> Result<()> {
        let member = |code| self.member(signer, code);
        match change {
            PolicyChange::Found if !self.people.members.is_empty() => {
                let message = "This workspace has been founded already.";
                Err(Error::new(Code::WrongState, message, "Ask to join it."))
            }
            PolicyChange::Found | PolicyChange::Ask => signer.ensure_plain(),
            PolicyChange::Recover { .. } => match &self.people.recovery_key {
                Some(key) if key.public_key == signer.public_key => Ok(()),
                _ => Err(Error::new(
                    Code::NotAnAdmin,
                    "That is not this workspace's recovery key.",
                    "Give the key whose fingerprint `countersign people` shows, or ask an admin.",
                )),
            },
            PolicyChange::Rotate { .. } | PolicyChange::SetRules { .. } => {
                member(Code::NotAMember).map(drop)
            }
            PolicyChange::Revoke { name } if self.people.named(name)?.name == signer.name => {
                member(Code::NotAMember).map(drop)
            }
            PolicyChange::Raise { domain, .. } => {
                ensure_owner(member(Code::NotAnOwner)?, &[self.domains.named(domain)?])
            }
            PolicyChange::Resume => match member(Code::NotAnOwner)? {
                admin if admin.is_admin => Ok(()),
                other => ensure_owner(other, &Vec::from_iter(self.domains.all())),
            },
            PolicyChange::Restore { revoked } if revoked.contains(&signer.name) => {
                let message = format!("That key of {} was revoked.", signer.name);
                Err(Error::new(Code::KeyRevoked, message, "Ask another admin."))
            }
            PolicyChange::Restore { .. }
            | PolicyChange::Admit { .. }
            | PolicyChange::SetAdmin { .. }
            | PolicyChange::Revoke { .. }
            | PolicyChange::SetRecoveryKey { .. }
            | PolicyChange::SetDomain { .. }
            | PolicyChange::RemoveDomain { .. } => match member(Code::NotAnAdmin)? {
                admin if admin.is_admin => Ok(()),
                other => Err(Error::new(
                    Code::NotAnAdmin,
                    format!("{} is not an admin, and only admins change this.", other.name),
                    "Ask an admin. `countersign people` lists them.",
                )),
            },
        }
    }

    /// The member whom a signed document names, provided that the key is theirs today.
    pub(crate) fn member(&self, signer: &Person, stranger: Code) -> Result<&Member> {
        let member = self.people.signer(&signer.public_key, stranger)?;
        if member.name != signer.name {
            let hint = "Do not act on it.";
            return Err(Error::new(Code::BadSignature, "It misnames its signer.", hint));
        }
        Ok(member)
    }

    fn carry_out(&mut self, change: &PolicyChange, signature: Signature) -> Result<()> {
        let Self { people, domains, autonomy, rules } = self;
        let (signer, at) = (&signature.by, signature.at);
        let with_key = |key: &str| Person { name: signer.name.clone(), public_key: key.to_owned() };
        match change {
            PolicyChange::Found => {
                people.admit(signer, true, at)?;
                domains.add_owner(Domain::DEFAULT, &signer.name, people)?;
            }
            PolicyChange::Ask => people.ask(signer, at)?,
            PolicyChange::Admit { person, is_admin, owns } => {
                people.admit(person, *is_admin, at)?;
                owns.iter().try_for_each(|name| domains.add_owner(name, &person.name, people))?;
            }
            PolicyChange::SetAdmin { name, is_admin } => people.set_admin(name, *is_admin)?,
            PolicyChange::Rotate { public_key } => people.rotate(&with_key(public_key), at)?,
            PolicyChange::Revoke { name } => {
                domains.remove_owner(&people.named(name)?.name);
                people.revoke(name)?;
            }
            PolicyChange::Restore { revoked } => {
                for name in revoked {
                    domains.remove_owner(&people.named(name)?.name);
                    people.revoke(name)?;
                }
            }
            PolicyChange::SetRecoveryKey { public_key } => {
                people.set_recovery_key(public_key, at)?
            }
            PolicyChange::Recover { public_key } => {
                // The lost key may be in other hands. Its holder keeps their domains.
                if people.named(&signer.name).is_ok() {
                    people.revoke(&signer.name)?;
                }
                people.admit(&with_key(public_key), true, at)?;
            }
            PolicyChange::SetDomain { domain } => {
                let old = domains.set(domain.clone(), people)?;
                // Levels were earned on other assets. What a domain lets go, the default one gets.
                if old.is_some_and(|old| old.selectors != domain.selectors) {
                    autonomy.curb(&domain.name);
                    autonomy.curb(Domain::DEFAULT);
                }
            }
            PolicyChange::RemoveDomain { name } => {
                autonomy.forget(&domains.remove(name)?);
                autonomy.curb(Domain::DEFAULT);
            }
            PolicyChange::Raise { domain, class, level } => {
                autonomy.vote(domains.named(domain)?, class.as_deref(), *level, signature)?;
            }
            PolicyChange::SetRules { changes, .. } => rules.change(changes, &signer.name, at, true),
            PolicyChange::Resume => {
                autonomy.pause_in_force()?;
                autonomy.stop = None;
            }
        }
        Ok(())
    }
}

/// Refuses a member who owns none of `domains`.
pub(crate) fn ensure_owner(member: &Member, domains: &[&Domain]) -> Result<()> {
    if domains.iter().any(|domain| domain.owners.contains(&member.name)) {
        return Ok(());
    }
    let names: Vec<_> = domains.iter().map(|domain| domain.name.as_str()).collect();
    let mut owners: Vec<_> = domains.iter().flat_map(|domain| &domain.owners).collect();
    owners.sort();
    owners.dedup();
    Err(Error::new(
        Code::NotAnOwner,
        format!("{} is not an owner of the domain {}.", member.name, names.join(" or ")),
        match owners.is_empty() {
            true => "Ask an admin to give it an owner.".to_owned(),
            false => format!("Ask {}.", words::list(owners)),
        },
    ))
}
