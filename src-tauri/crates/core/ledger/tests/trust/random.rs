//! Random operations, by anyone, against a second and much plainer account of the rules.
//!
//! The account is told only of what the ledger accepted. Whenever the ledger lets a rerun start,
//! the account must find a quorum of signatures for it, or a level.

use std::{
    cell::Cell,
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use countersign_base::Digest;
use countersign_ledger::{Author, Event, History, Level, Permission, PolicyChange, SignedPayload};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::team::{CLASS, Team, domain, fix, started};

type Name = &'static str;

const PEOPLE: [Name; 6] = ["Marketer", "Treasurer", "Auditor", "Controller", "Clerk", "Stranger"];
const DOMAINS: [Name; 2] = ["marketing", "finance"];
const FIXES: usize = 8;

#[derive(Debug, Clone)]
enum Operation {
    Approve(Name, usize),
    /// Signs a copy with another diff.
    ApproveEdited(Name, usize),
    /// Written straight into the ledger, with no question asked first.
    Run(usize, bool),
    Verify(usize, bool),
    Reject(usize),
    Raise(Name, Name, Level),
    Lower(Name, Level),
    Revoke(Name),
    Reassign(Name, Name),
    Stop,
    Resume(Name),
    Wait,
    /// Appends an earlier signed entry again.
    Replay(usize),
}

fn operation() -> impl Strategy<Value = Operation> {
    use Operation::*;
    let (person, domain) = (|| select(&PEOPLE[..]), || select(&DOMAINS[..]));
    let level = || select(&[Level::L1, Level::L2, Level::L3, Level::L4][..]);
    prop_oneof![
        30 => (person(), 0..FIXES).prop_map(|(by, fix)| Approve(by, fix)),
        4 => (person(), 0..FIXES).prop_map(|(by, fix)| ApproveEdited(by, fix)),
        25 => (0..FIXES, any::<bool>()).prop_map(|(fix, is_asked)| Run(fix, is_asked)),
        15 => (0..FIXES, prop::bool::weighted(0.8)).prop_map(|(fix, passed)| Verify(fix, passed)),
        25 => (person(), domain(), level()).prop_map(|(by, domain, level)| Raise(by, domain, level)),
        1 => (0..FIXES).prop_map(Reject),
        2 => (domain(), level()).prop_map(|(domain, level)| Lower(domain, level)),
        1 => person().prop_map(Revoke),
        1 => (domain(), person()).prop_map(|(domain, owner)| Reassign(domain, owner)),
        1 => Just(Stop),
        4 => person().prop_map(Resume),
        1 => Just(Wait),
        4 => any::<usize>().prop_map(Replay),
    ]
}

fn domains_of(fix: usize) -> &'static [Name] {
    [&DOMAINS[..1], &DOMAINS[1..], &DOMAINS[..1], &DOMAINS[..]][fix % 4]
}

fn author_of(fix: usize) -> Option<Name> {
    [None, None, None, None, None, Some("Auditor"), Some("Marketer"), None][fix]
}

fn terms(number: usize) -> SignedPayload {
    let named = |name: Name| Author { name: name.into(), public_key: None };
    let author = author_of(number).map_or(Author::countersign(), named);
    SignedPayload { author, ..fix(&format!("fix-{number}"), domains_of(number)) }
}

#[derive(Default)]
struct Account {
    /// Each domain with each of its owners.
    owners: BTreeSet<(Name, Name)>,
    quorums: [usize; 2],
    signed: BTreeSet<(usize, Name)>,
    /// Each domain with those who have signed for L3 or L4 since it was last lowered or failed.
    raisers: BTreeSet<(Name, Name)>,
    started: BTreeSet<usize>,
    concluded: BTreeSet<usize>,
    rejected: BTreeSet<usize>,
    is_stopped: bool,
    hours: i64,
}

impl Account {
    fn new() -> Self {
        let finance = ["Treasurer", "Auditor", "Controller"].map(|owner| ("finance", owner));
        let owners = finance.into_iter().chain([("marketing", "Marketer")]).collect();
        Self { owners, quorums: [1, 2], ..Self::default() }
    }

    fn has_quorum(&self, fix: usize, agrees: impl Fn(Name, Name) -> bool) -> bool {
        domains_of(fix).iter().all(|domain| {
            let owners = self.owners.iter().filter(|(own, _)| own == domain);
            owners.filter(|(_, owner)| agrees(domain, owner)).count()
                >= self.quorums[usize::from(*domain == "finance")]
        })
    }

    fn is_signed(&self, fix: usize) -> bool {
        self.has_quorum(fix, |_, by| self.signed.contains(&(fix, by)) && author_of(fix) != Some(by))
    }

    fn allows(&self, fix: usize, is_asked: bool) -> bool {
        let has_level = author_of(fix).is_none()
            && self.has_quorum(fix, |domain, by| self.raisers.contains(&(domain, by)));
        let is_open =
            !self.started.contains(&fix) && !self.rejected.contains(&fix) && self.hours < 48;
        is_open
            && ((self.is_signed(fix) && (is_asked || !self.is_stopped))
                || (has_level && !self.is_stopped))
    }

    fn note(&mut self, operation: &Operation) {
        match *operation {
            Operation::Approve(by, fix) => drop(self.signed.insert((fix, by))),
            Operation::Run(fix, _) => drop(self.started.insert(fix)),
            Operation::Verify(fix, passed) => {
                let counts = self.started.contains(&fix) && self.concluded.insert(fix);
                if counts && !passed && author_of(fix).is_none() {
                    self.raisers.retain(|(domain, _)| !domains_of(fix).contains(domain));
                }
            }
            Operation::Reject(fix) => drop(self.rejected.insert(fix)),
            Operation::Raise(by, domain, level) if level > Level::L2 => {
                self.raisers.insert((domain, by));
            }
            Operation::Lower(domain, level) if level <= Level::L2 => {
                self.raisers.retain(|(own, _)| *own != domain);
            }
            Operation::Revoke(name) => self.owners.retain(|(_, owner)| *owner != name),
            Operation::Reassign(domain, owner) => {
                self.owners.retain(|(own, _)| *own != domain);
                self.owners.insert((domain, owner));
                self.quorums[usize::from(domain == "finance")] = 1;
            }
            Operation::Stop => self.is_stopped = true,
            Operation::Resume(_) => self.is_stopped = false,
            Operation::Wait => self.hours += 30,
            _ => {}
        }
    }
}

fn is_accepted(team: &mut Team, operation: &Operation) -> bool {
    let outcome = match *operation {
        Operation::Approve(by, fix) => team.approve(by, &terms(fix)),
        Operation::ApproveEdited(by, fix) => {
            team.approve(by, &SignedPayload { diff_sha256: Digest::of("edited"), ..terms(fix) })
        }
        Operation::Run(fix, is_asked) => team.log(started(&terms(fix), is_asked)),
        Operation::Verify(fix, passed) => team.verify(&terms(fix), passed),
        Operation::Reject(fix) => team.log(Event::Rejected { proposal: terms(fix).proposal }),
        Operation::Raise(by, domain, level) => team.raise(by, domain, level),
        Operation::Lower(domain, level) => {
            team.log(Event::Lowered { domain: domain.into(), class: Some(CLASS.into()), level })
        }
        Operation::Revoke(name) => team.revoke(name),
        Operation::Reassign(name, owner) => team.set_domain(domain(name, &[owner], 1)),
        Operation::Stop => team.log(Event::Stopped { reason: "A drill".into() }),
        Operation::Resume(by) => team.sign_change(by, PolicyChange::Resume),
        Operation::Wait => {
            team.wait(30);
            Ok(())
        }
        Operation::Replay(index) => {
            let entries = team.links.iter().map(|link| link.entry().unwrap());
            let signed: Vec<_> = entries.filter(|entry| entry.event.is_signed()).collect();
            assert!(team.write(signed[index % signed.len()].clone()).is_err(), "a replay got in");
            return false;
        }
    };
    outcome.is_ok()
}

#[test]
fn nothing_is_dispatched_without_a_valid_approval_or_level() {
    let (founded, by_signatures, by_level) = (Team::new(), Cell::new(0), Cell::new(0));
    let rng_seed = RngSeed::Fixed(241);
    let config = Config { cases: 64, rng_seed, failure_persistence: None, ..Config::default() };
    // Chance alone seldom earns a level, so half of the histories start with a verified fix.
    let proof =
        [Operation::Approve("Marketer", 0), Operation::Run(0, false), Operation::Verify(0, true)];
    let histories = (any::<bool>(), prop::collection::vec(operation(), 120));
    let outcome = TestRunner::new(config).run(&histories, |(is_proven, steps)| {
        let steps = [if is_proven { &proof[..] } else { &[] }, &steps].concat();
        let (mut team, mut account) = (founded.clone(), Account::new());
        for step in steps.iter().filter(|step| is_accepted(&mut team, step)) {
            if let Operation::Run(fix, is_asked) = *step {
                prop_assert!(account.allows(fix, is_asked), "{step:?} had no authorization");
                let count = if account.is_signed(fix) { &by_signatures } else { &by_level };
                count.set(count.get() + 1);
            }
            account.note(step);
        }
        prop_assert!(History::verify(&team.links).is_ok());
        Ok(())
    });
    outcome.unwrap();
    // A ledger that refused everything would pass too.
    assert!(by_signatures.get() > 50 && by_level.get() > 10, "{by_signatures:?} {by_level:?}");
}

type Disk = Arc<Mutex<HashMap<Digest, String>>>;

fn resumed(history: &History, disk: &Disk) -> History {
    let (checkpoint, pages) = history.checkpoint().unwrap();
    disk.lock().unwrap().extend(pages.into_iter().map(|page| (Digest::of(&page), page)));
    let (text, disk) = (serde_json::to_string(&checkpoint).unwrap(), disk.clone());
    let read = move |digest: &Digest| disk.lock().unwrap().get(digest).cloned();
    History::resume(serde_json::from_str(&text).unwrap(), Arc::new(read))
}

#[test]
fn a_history_that_resumes_from_checkpoints_adds_up_to_what_a_replay_does() {
    let (founded, rng_seed) = (Team::new(), RngSeed::Fixed(97));
    let config = Config { cases: 16, rng_seed, failure_persistence: None, ..Config::default() };
    let histories = (1..20_usize, prop::collection::vec(operation(), 60));
    let outcome = TestRunner::new(config).run(&histories, |(every, steps)| {
        let (mut team, disk) = (founded.clone(), Disk::default());
        for (number, step) in steps.iter().enumerate() {
            is_accepted(&mut team, step);
            if number % every == 0 {
                team.history = resumed(&team.history, &disk);
            }
            if number == 45 {
                team.log(Event::Rewound).unwrap();
            }
        }
        let sum =
            |history: &History| serde_json::to_string(&history.checkpoint().unwrap().0).unwrap();
        prop_assert_eq!(sum(&team.history), sum(&History::verify(&team.links).unwrap()));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_page_that_is_lost_or_edited_lets_nothing_run() {
    let (mut team, disk) = (Team::new(), Disk::default());
    team.approve("Marketer", &terms(0)).unwrap();
    let may_run =
        |history: &History| history.authorise(&terms(0), Permission::AskedRerun, team.now).is_ok();
    assert!(may_run(&resumed(&team.history, &disk)));
    let history = resumed(&team.history, &disk);
    disk.lock().unwrap().values_mut().for_each(|page| page.push(' '));
    assert!(!may_run(&history) && history.has_lost_a_page() && history.checkpoint().is_err());
}
