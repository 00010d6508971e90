//! Changes to people, domains and autonomy. The ledger holds the rules.

use countersign_api::{Change, Govern, Lower, PullStop};
use countersign_base::{Code, Error, Result, words};
use countersign_ledger::{Applicant, Domain, Event, People, Person, Policy, PolicyChange};
use countersign_repair::CauseKind;

use super::Governance;
use crate::refusals::{typed_text, wrong_state};

impl Governance {
    pub async fn govern(&self, request: Govern) -> Result<()> {
        let Govern { mut change, key_file, passphrase } = request;
        let history = self.ledger.history().await?;
        history.founded()?;
        if let Change::Resume { stop: unnamed @ None } = &mut change {
            *unnamed = Some(history.policy().autonomy.pause_in_force()?.clone());
        }
        let key =
            self.identity.signing_key(&history, key_file.as_deref(), passphrase.as_ref()).await?;
        self.ledger
            .decide(|history| {
                let change = policy_change(change.clone(), history.policy())?;
                Ok(history.sign_change(change, &key, self.env.now())?.into())
            })
            .await
            .map(drop)
    }

    pub async fn decline(&self, fingerprint: &str) -> Result<()> {
        let (history, actor) = (self.ledger.history().await?, self.identity.actor().await?);
        let Applicant { name, key } = applicant(&history.policy().people, fingerprint)?;
        let event = Event::Declined { public_key: key.public_key.clone() };
        let summary = format!("Turned down the request of {name} to join");
        self.ledger.commit_and_pin(self.env.entry(&actor, None, summary, event).into()).await
    }

    pub async fn lower(&self, Lower { domain, class, level }: Lower) -> Result<()> {
        let (class, actor) = (class.map(class_name).transpose()?, self.identity.actor().await?);
        self.ledger
            .decide(|history| {
                let Policy { domains, autonomy, .. } = history.policy();
                let domain = &domains.named(&domain)?.name;
                if level > autonomy.setting(domain, class) {
                    let message = format!("It is below {level} already.");
                    return Err(wrong_state(message, "Raising a level takes a signature."));
                }
                Ok(self.env.lowering(&actor, None, domain, class, level).into())
            })
            .await
            .map(drop)
    }

    /// Waits for no lock and needs no key, since it must work while a conductor is busy.
    pub async fn stop(&self, request: PullStop) -> Result<()> {
        let reason = request.reason.filter(|reason| !reason.trim().is_empty());
        let reason = reason.map_or(Ok("No reason was given.".to_owned()), |it| typed_text(&it))?;
        // Nothing that is wrong on this machine may keep automation from being paused.
        let actor = self.identity.actor().await.unwrap_or_else(|_| self.env.host.login.clone());
        let summary = format!("Paused automation: {reason}");
        self.store
            .commit(self.env.entry(&actor, None, summary, Event::Stopped { reason }).into())
            .await?;
        self.ledger.history().await.ok();
        Ok(())
    }
}

fn policy_change(
    change: Change,
    Policy { people, domains, autonomy, .. }: &Policy,
) -> Result<PolicyChange> {
    let person = |name: &str| people.named(name).map(|member| member.name.clone());
    let domain_name = |name: &String| domains.named(name).map(|domain| domain.name.clone());
    Ok(match change {
        Change::Admit { fingerprint, is_admin, owns } => {
            let Applicant { name, key } = applicant(people, &fingerprint)?;
            let owns = owns.iter().map(domain_name).collect::<Result<_>>()?;
            PolicyChange::Admit { person: Person::new(name, &key.public_key)?, is_admin, owns }
        }
        Change::AddOwner { name, public_key } => PolicyChange::Admit {
            person: Person::new(&name, &public_key)?,
            is_admin: false,
            owns: vec![Domain::DEFAULT.to_owned()],
        },
        Change::SetAdmin { name, is_admin } => {
            PolicyChange::SetAdmin { name: person(&name)?, is_admin }
        }
        Change::Revoke { name } => PolicyChange::Revoke { name: person(&name)? },
        Change::SetRecoveryKey { public_key } => {
            PolicyChange::SetRecoveryKey { public_key: countersign_ledger::plain_key(&public_key)? }
        }
        Change::SetDomain { domain, replaces } => {
            if domains.named(&domain.name).ok() != replaces.as_ref() {
                let message = format!("The domain {} is not as you last saw it.", domain.name);
                let hint = "Look at it again, and repeat your change if it still applies.";
                return Err(Error::new(Code::Conflict, message, hint));
            }
            PolicyChange::SetDomain { domain: domain.tidied(people)? }
        }
        Change::RemoveDomain { name } => PolicyChange::RemoveDomain { name: domain_name(&name)? },
        Change::Raise { domain, class, level } => {
            let class = class.map(class_name).transpose()?.map(str::to_owned);
            PolicyChange::Raise { domain: domain_name(&domain)?, class, level }
        }
        Change::Resume { stop: seen } => {
            let stop = autonomy.pause_in_force()?;
            if seen.as_ref() != Some(stop) {
                let message = format!("{} has paused automation again: {}", stop.by, stop.reason);
                let hint =
                    "Automation stays paused. Resume it again if that reason has passed too.";
                return Err(Error::new(Code::Conflict, message, hint));
            }
            PolicyChange::Resume
        }
    })
}

/// By fingerprint and never by name, because anyone who can write the store can ask under any name.
fn applicant<'p>(people: &'p People, fingerprint: &str) -> Result<&'p Applicant> {
    let hash = |text: &str| text.trim().rsplit(':').next().unwrap_or_default().to_owned();
    let is_meant = |asking: &&Applicant| hash(&asking.key.fingerprint) == hash(fingerprint);
    people.applicants.iter().find(is_meant).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            "Nobody has asked to join with a key of that fingerprint.",
            "Have them read you the whole fingerprint that `countersign init` printed.",
        )
    })
}

fn class_name(class: CauseKind) -> Result<&'static str> {
    if CauseKind::FIXABLE.contains(&class) {
        return Ok(class.name());
    }
    Err(Error::new(
        Code::BadInput,
        format!("Countersign writes no fix for {}, so it has no level.", class.name()),
        format!("The classes are {}.", words::list(CauseKind::FIXABLE.map(CauseKind::name))),
    ))
}
