//! A team with a ledger, for tests to play histories on.

use std::{collections::BTreeMap, rc::Rc};

use countersign_base::{Digest, Result};
use countersign_ledger::{
    Author, Domain, Entry, Event, History, Level, Link, Person, PolicyChange, SignedFile,
    SignedPayload, SignedUndo, SigningKey, Target,
};
use jiff::{SignedDuration, Timestamp};

pub const CLASS: &str = "duplicate_delivery";

/// `Admin` owns the default domain, `Clerk` owns nothing, and `Marketer` owns marketing. Finance
/// takes two of `Treasurer`, `Controller` and `Auditor`. One verified fix proves a class.
#[derive(Clone)]
pub struct Team {
    pub history: History,
    pub links: Vec<Link>,
    pub now: Timestamp,
    keys: BTreeMap<String, Rc<SigningKey>>,
}

impl Team {
    pub fn new() -> Self {
        let mut team = Self::founded();
        for name in ["Clerk", "Marketer", "Treasurer", "Controller", "Auditor"] {
            let person = team.person(name);
            team.sign_change(
                "Admin",
                PolicyChange::Admit { person, is_admin: false, owns: vec![] },
            )
            .unwrap();
        }
        team.set_domain(domain("finance", &["Auditor", "Controller", "Treasurer"], 2)).unwrap();
        team.set_domain(domain("marketing", &["Marketer"], 1)).unwrap();
        team
    }

    fn founded() -> Self {
        let (history, links, keys) = Default::default();
        let mut team = Self { history, links, keys, now: Timestamp::UNIX_EPOCH };
        let key = team.key("Admin");
        team.write(team.history.found("Admin", &key, false, team.now).unwrap()).unwrap();
        team
    }

    /// Another workspace, whose people have the same names and keys.
    pub fn twin(&self) -> Self {
        let mut twin = Self { history: History::default(), links: Vec::new(), ..self.clone() };
        let key = twin.key("Admin");
        twin.write(twin.history.found("Admin", &key, false, twin.now).unwrap()).unwrap();
        twin
    }

    /// Made when it is first asked for.
    pub fn key(&mut self, name: &str) -> Rc<SigningKey> {
        let new = || Rc::new(SigningKey::generate().unwrap());
        self.keys.entry(name.to_owned()).or_insert_with(new).clone()
    }

    pub fn person(&mut self, name: &str) -> Person {
        Person::new(name, &self.key(name).public_key()).unwrap()
    }

    pub fn wait(&mut self, hours: i64) {
        self.now += SignedDuration::from_hours(hours);
    }

    /// Appends an entry with a sound hash, as anyone who can write the store could.
    pub fn write(&mut self, entry: Entry) -> Result<()> {
        let link = Link::after(self.links.last(), &entry)?;
        self.history.push(&link)?;
        self.links.push(link);
        Ok(())
    }

    pub fn log(&mut self, event: Event) -> Result<()> {
        let actor = Author::COUNTERSIGN.to_owned();
        self.write(Entry { at: self.now, actor, incident: None, summary: String::new(), event })
    }

    pub fn sign_change(&mut self, by: &str, change: PolicyChange) -> Result<()> {
        let key = self.key(by);
        self.write(self.history.sign_change(change, &key, self.now)?)
    }

    pub fn set_domain(&mut self, domain: Domain) -> Result<()> {
        self.sign_change("Admin", PolicyChange::SetDomain { domain })
    }

    pub fn revoke(&mut self, name: &str) -> Result<()> {
        self.sign_change("Admin", PolicyChange::Revoke { name: name.to_owned() })
    }

    pub fn approval(&mut self, by: &str, terms: &SignedPayload) -> Result<Entry> {
        let key = self.key(by);
        self.history.approve(terms.clone(), &key, self.now)
    }

    pub fn approve(&mut self, by: &str, terms: &SignedPayload) -> Result<()> {
        let entry = self.approval(by, terms)?;
        self.write(entry)
    }

    /// The conductor's own dispatch.
    pub fn run(&mut self, terms: &SignedPayload) -> Result<()> {
        self.history.authorise(terms, countersign_ledger::Permission::UnaskedRerun, self.now)?;
        self.log(started(terms, false))
    }

    pub fn verify(&mut self, terms: &SignedPayload, passed: bool) -> Result<()> {
        self.log(Event::Verified { proposal: terms.proposal.clone(), passed })
    }

    pub fn raise(&mut self, by: &str, domain: &str, level: Level) -> Result<()> {
        let (domain, class) = (domain.to_owned(), Some(CLASS.to_owned()));
        self.sign_change(by, PolicyChange::Raise { domain, class, level })
    }

    /// Gives marketing a proven record, and raises its class.
    pub fn trust_marketing(&mut self, level: Level) -> Result<()> {
        let first = fix("fix-0", &["marketing"]);
        self.approve("Marketer", &first)?;
        self.run(&first)?;
        self.verify(&first, true)?;
        self.raise("Marketer", "marketing", level)
    }
}

/// It selects the assets that are tagged with its name.
pub fn domain(name: &str, owners: &[&str], quorum: u32) -> Domain {
    Domain {
        selectors: vec![format!("tag:{name}").parse().unwrap()],
        owners: owners.iter().map(|&owner| owner.to_owned()).collect(),
        quorum,
        proven_after: 1,
        ..Domain::new(name)
    }
}

/// Countersign's own fix of one asset for each tag. It expires after two days.
pub fn fix(id: &str, tags: &[&str]) -> SignedPayload {
    let (before, after) = (Some(Digest::of("before")), Some(Digest::of("after")));
    let asset =
        |&tag: &&str| Target { name: tag.into(), tags: vec![tag.into()], ..Target::default() };
    SignedPayload {
        proposal: id.into(),
        incident: "inc-1".into(),
        author: Author::countersign(),
        coauthors: Vec::new(),
        class: CLASS.into(),
        undoes: None,
        assets: tags.iter().map(asset).collect(),
        expires_at: Timestamp::UNIX_EPOCH + SignedDuration::from_hours(48),
        diff_sha256: Digest::of("diff"),
        files: vec![SignedFile { path: "models/a.sql".into(), before, after }],
        rerun: vec![vec!["build".into()]],
        undo: SignedUndo { diff_sha256: Digest::of("undo"), rerun: Vec::new() },
        task: None,
        project: None,
        run: None,
    }
}

pub fn started(terms: &SignedPayload, is_asked_for: bool) -> Event {
    Event::RerunStarted { terms: terms.clone().into(), is_asked_for }
}
